import pytest

from benchmarks.generator import Blueprint, agreement, random_task, shadow
from benchmarks.harness import demonstrations
from benchmarks.random_agents.hierarchy import leaves

SEEDS = range(30)


def twin(kind):
    """The generating agent as a policy, with a memory of its own."""
    other = kind(0)

    def act(inputs, time):
        other.time = time
        return other.expert(inputs)[1]

    return act


def test_an_agent_agrees_with_itself():
    for kind in map(random_task, SEEDS):
        assert shadow(kind(5), twin(kind)) == 1


def test_doing_nothing_never_agrees():
    assert agreement(0, lambda tables: lambda: lambda inputs, time: {}) == 0


def test_stalling_in_the_first_operator_agrees_little():
    for kind in map(random_task, SEEDS):
        task = kind(5)
        first = twin(kind)(task.inputs(), 0.0)
        assert shadow(task, lambda inputs, time, first=first: first) < 0.5


@pytest.mark.parametrize("sloppy", [False, True])
def test_a_seed_fixes_the_demonstrations(sloppy):
    first, second = (demonstrations(random_task(3), 2, sloppy=sloppy) for _ in range(2))
    assert first == second
    assert first[0] != first[1]


def test_four_demonstrations_show_every_operator():
    for kind in map(random_task, SEEDS):
        tables = demonstrations(kind, 4)
        paths = {path for table in tables for path in table["operator"].to_pylist()}
        assert {leaf.name for leaf in leaves(kind.blueprint.top)} <= {path.split("/")[-1] for path in paths}
        assert max(path.count("/") for path in paths) + 1 == kind.blueprint.depth
        assert all(100 <= len(table) <= 300 for table in tables)


def test_the_agents_vary():
    text = "\n".join(str(Blueprint(seed)) for seed in SEEDS)
    for feature in ("restart", "resume", "else", " or ", " and ", "have passed", "at entry", "issued once"):
        assert feature in text
