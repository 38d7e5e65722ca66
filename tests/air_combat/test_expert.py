from collections import Counter

from tests.air_combat.flying import OPERATORS, flown, runs

SEEDS = range(20)


def test_the_expert_flies_whole_missions():
    for seed in SEEDS:
        outcome, _ = flown(seed)
        assert outcome.success, outcome
        assert 450 <= outcome.steps <= 950


def test_every_operator_shows_in_every_mission():
    assert len(OPERATORS) == 22
    for seed in SEEDS:
        assert {name for moment in flown(seed)[1] for name in moment.operators} == set(OPERATORS)


def test_the_intercept_has_eleven_operators_on_four_levels():
    below = {moment.operators[2:] for moment in flown(0)[1] if "intercept" in moment.operators}
    assert len({name for path in below for name in path}) == 11
    assert max(map(len, below)) == 4


def test_missions_differ_in_the_leg_interrupted_and_the_shots_needed():
    legs, shots = Counter(), Counter()
    for seed in SEEDS:
        names = [name for name, _ in runs(flown(seed)[1])]
        legs[names[names.index("identify-contact") - 1]] += 1
        shots[names.count("push-fire-button")] += 1
    assert set(legs) == {"fly-inbound-leg", "fly-outbound-leg"}
    assert set(shots) == {1, 2}
    assert min(legs.values()) >= 4


def test_no_command_spills_into_the_next_operator():
    issued = {
        "init-agent": {"set-avionics"},
        "create-agent": {"check-in.channel", "check-in.state"},
        "wait-to-start-vehicle": set(),
        "init-plane": {"start-engine", "set-flaps"},
        "take-off": {"set-brakes", "set-speed", "set-altitude", "set-gear", "set-flaps"},
        "fly-to-racetrack": {"set-heading", "set-altitude", "set-speed", "set-radar"},
        "fly-outbound-leg": {"set-heading"},
        "fly-inbound-leg": {"set-heading"},
        "identify-contact": {"interrogate"},
        "select-missile": {"set-master-arm", "select-station"},
        "get-missile-lar": {"set-heading", "set-altitude", "set-speed"},
        "lock-radar": {"set-radar"},
        "push-fire-button": {"fire"},
        "support-missile": {"guide-missile", "set-heading", "drop-chaff"},
        "assess-shot": {"set-radar"},
        "disengage": {"set-master-arm", "report"},
    }
    for seed in SEEDS:
        for name, run in runs(flown(seed)[1]):
            assert {action for moment in run for action in moment.actions} == issued[name]


def test_the_outbound_heading_is_set_once_and_the_inbound_one_on_every_step():
    for name, run in runs(flown(0)[1]):
        headings = [moment.actions["set-heading"] for moment in run if "set-heading" in moment.actions]
        if name == "fly-outbound-leg":
            assert headings == [run[0].inputs["racetrack-heading"]]
        elif name == "fly-inbound-leg":
            assert len(headings) == len(run)


def test_each_assessment_lasts_eight_seconds():
    lengths = {len(run) for seed in SEEDS for name, run in runs(flown(seed)[1]) if name == "assess-shot"}
    assert lengths == {4}
