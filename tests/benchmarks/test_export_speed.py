import knomic
from benchmarks.export_speed import GOALS, step_rows
from benchmarks.processes import read_episode
from tests.bridges.brake import Brake, too_late


def test_the_three_forms_are_compared_and_timed(tmp_path):
    knomic.record(Brake(), too_late, tmp_path / "runs", range(4))
    knomic.learn(tmp_path / "runs").save(tmp_path / "learned.knomic")
    episodes = [read_episode(file) for file in (tmp_path / "runs").iterdir()]
    rows = step_rows(tmp_path / "learned.knomic", episodes, runs=1)
    assert [row[0] for row in rows] == list(GOALS)
    assert float(rows[0][1]) > float(rows[2][1]) > 0
