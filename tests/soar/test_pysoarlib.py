import random

import pytest

import knomic
from tests.soar.agents import MISSION, PATROL, echo

pysoarlib = pytest.importorskip("pysoarlib")

from knomic.soar.connector import KnomicConnector  # noqa: E402

RNG = random.Random(1)
FLIGHT = [
    {
        **MISSION,
        "altitude": 20.0 * step,
        "range": RNG.uniform(0, 120),
        "bearing": RNG.choice([RNG.random(), None]),
    }
    for step in range(300)
]


def fly(policy):
    return [(policy.step(inputs), policy.operators) for inputs in FLIGHT]


@pytest.fixture
def client():
    config = pysoarlib.Config.Config(agent_name="mine", agent_source=PATROL, kernel_port=0, watch_level=0)
    client = pysoarlib.SoarClient(config, print_handler=lambda _: None)
    yield client
    client.kill()


def connected(client, **callbacks):
    connector = KnomicConnector(client, **callbacks)
    client.add_connector("knomic", connector)
    client.connect()
    return connector


def test_a_whole_mission_is_the_same_in_both_runtimes():
    assert knomic.run("air-combat", via="pysoarlib") == knomic.run("air-combat")


def test_nested_text_arrives_unchanged_or_is_refused():
    agent = knomic.Agent.from_source(echo('s1.a "b"\\'), via="pysoarlib")
    for text in ["007", "", "s1", "*", "-x", "<x>", 'a\\"; excise --all', "{\n"]:
        assert agent.step({'s1.a "b"\\': text}) == {"y": text}
    with pytest.raises(knomic.KnomicError, match="pipe"):
        agent.step({'s1.a "b"\\': "a|b"})


def test_a_users_client_is_stepped_initialised_and_reset(client):
    connector, expected = connected(client), fly(knomic.Agent.load(PATROL))
    assert fly(connector) == expected
    client.execute_command("init-soar")
    assert fly(connector) == expected
    client.reset()
    assert fly(connector) == expected


def test_a_running_client_senses_and_acts(client):
    steps, done = iter(FLIGHT), []
    connector = connected(
        client,
        sense=lambda: next(steps, None),
        act=lambda actions: done.append((actions, connector.operators)),
    )
    client.execute_command("run 5000")
    connector.raise_error()
    assert done == fly(knomic.Agent.load(PATROL))


def test_an_error_stops_a_running_client_and_is_kept(client):
    connector = connected(client, sense=lambda: {"altitude": 1 / 0})
    client.execute_command("run 5000")
    assert client.agent.GetDecisionCycleCounter() < 5
    with pytest.raises(ZeroDivisionError):
        connector.raise_error()
