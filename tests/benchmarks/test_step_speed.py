import pytest

from benchmarks.processes import air_combat, read_episode
from knomic.interfaces.domain import AGENTS

pytest.importorskip("pysoarlib")


def test_both_hosts_issue_the_same_commands(tmp_path):
    from benchmarks.step_speed import HOSTS, replay, same_commands

    episodes = [read_episode(file) for file in air_combat(tmp_path, episodes=1)]
    ours, plain = (replay(host, AGENTS / "air-combat.soar", episodes)[1] for host in HOSTS)
    assert any(ours)
    assert all(map(same_commands, ours, plain))
    assert not all(map(same_commands, ours[1:], plain))
