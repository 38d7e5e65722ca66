"""The judge has teeth: nothing short of the whole mission passes."""

import pytest

from knomic import Agent
from knomic.interfaces.air_combat.domain import AirCombat
from knomic.interfaces.episode import play
from knomic.interfaces.policy import Script
from tests.air_combat.flying import OPERATORS, RULES, Altered, expert, flown, without

SEEDS = (0, 2)


def assert_fails(policy, reason="", seeds=SEEDS):
    for seed in seeds:
        assert flown(seed)[0].success
        outcome = play(AirCombat(), policy, seed)
        assert outcome.success is False
        assert outcome.reason
        assert reason in outcome.reason
        assert outcome.reward < flown(seed)[0].reward


def load(rules, folder):
    file = folder / "impaired.soar"
    file.write_text(rules)
    return Agent.load(file)


def skipping(operator):
    """The expert, but that it goes on to what follows the operator at once."""
    if operator == "intercept":
        return without(RULES, "elaborate*committed")
    if operator == "fly-inbound-leg":
        return without(RULES, "fly-outbound-leg*goal")
    goal = f"(state <s> ^operator.name {operator} ^top-state <top>) --> (<top> ^achieved {operator})"
    rules = without(RULES, f"{operator}*apply") if f"{operator}*apply" in RULES else RULES
    if operator == "fly-outbound-leg":  # so that the inbound leg is all that is left
        rules = without(rules, "fly-inbound-leg*goal")
    return f"{without(rules, f'{operator}*goal')}\nsp {{skip {goal}}}\n"


def test_doing_nothing_fails():
    assert_fails(Script(lambda inputs: {}), "never took off")


@pytest.mark.parametrize("operator", OPERATORS)
def test_removing_an_operator_fails(operator, tmp_path):
    assert_fails(load(without(RULES, f"{operator}*"), tmp_path), seeds=SEEDS[:1])


# Nothing follows these three, so to skip one is to remove it.
@pytest.mark.parametrize("operator", sorted({*OPERATORS} - {"execute-mission", "racetrack", "disengage"}))
def test_skipping_an_operator_fails(operator, tmp_path):
    assert_fails(load(skipping(operator), tmp_path))


@pytest.mark.parametrize("operator", sorted({*OPERATORS} - {"wait-to-start-vehicle"}))  # which has none
def test_dropping_an_operators_commands_fails(operator):
    assert_fails(
        Altered(expert(), lambda commands, stack, _: {} if operator in stack else commands), seeds=SEEDS[1:]
    )


@pytest.mark.parametrize(
    ("operator", "action", "error", "reason"),
    [
        ("fly-outbound-leg", "set-heading", 20, "degrees off the racetrack heading"),
        ("fly-to-racetrack", "set-altitude", 800, "ft off the patrol altitude"),
        ("fly-to-racetrack", "set-speed", 30, "kt off the patrol speed"),
        ("fly-inbound-leg", "set-heading", 180, "overshot the far end"),
        ("get-missile-lar", "set-speed", -120, "too slow for a launch"),
        ("fly-to-racetrack", "set-altitude", -30000, "flew into the ground"),
        ("support-missile", "set-heading", -40, "shot down"),
        ("take-off", "set-speed", -150, "ran off the runway"),
    ],
)
def test_flying_out_of_tolerance_fails_with_its_reason(operator, action, error, reason):
    def alter(commands, stack, _):
        if operator in stack and action in commands:
            return {**commands, action: commands[action] + error}
        return commands

    assert_fails(Altered(expert(), alter), reason)


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("set-gear", "gear or flaps down"),
        ("drop-chaff", "shot down"),
        ("fire", "the enemy reached the waypoint"),
        ("report", "never reported"),
    ],
)
def test_leaving_out_a_command_fails(action, reason):
    assert_fails(Altered(expert(), lambda commands, *_: {**commands, action: None}), reason)


def test_an_unguided_missile_is_lost_on_the_way():
    moments = []
    unguided = Altered(expert(), lambda commands, *_: {**commands, "guide-missile": None})
    play(AirCombat(), unguided, 0, [moments.append])
    first = [moment.inputs for moment in moments if moment.inputs["weapon.missiles"] == 3]
    assert min(inputs["missile.range"] for inputs in first if "missile.range" in inputs) > 10
    assert first[-1]["contact.speed"] == first[0]["contact.speed"]


def replaying(moments, first):
    """Another mission's commands, from the step on which each of the two selects `first`."""
    start = next(step for step, moment in enumerate(moments) if first in moment.operators)
    recorded = iter([moment.actions for moment in moments[start:]])
    taken_over = False

    def alter(commands, stack, _):
        nonlocal taken_over
        taken_over = taken_over or first in stack
        return next(recorded, {}) if taken_over else commands

    return Altered(expert(), alter)


# The later starts show that it is the flying that differs, and not just the radio channel.
@pytest.mark.parametrize("first", ["init-agent", "take-off", "intercept"])
def test_replayed_commands_pass_only_their_own_mission(first):
    for recorded in range(3):
        for seed in (recorded, (recorded + 1) % 3):
            outcome = play(AirCombat(), replaying(flown(recorded)[1], first), seed)
            assert outcome.success is (seed == recorded)
