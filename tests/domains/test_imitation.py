import knomic
from benchmarks import imitation


def test_both_agents_play_the_same_unseen_seeds(tmp_path, monkeypatch):
    monkeypatch.setitem(imitation.EPISODES, "evasion", 40)
    [row] = imitation.rows(["evasion"], keep=tmp_path)
    assert len(list(tmp_path.glob("evasion/*.parquet"))) == 8
    expert, learned = (
        knomic.run("evasion", agent, seed=imitation.FIRST_UNSEEN, episodes=40).success_rate
        for agent in (None, tmp_path / "evasion" / "learned.soar")
    )
    assert row.share == learned / expert
