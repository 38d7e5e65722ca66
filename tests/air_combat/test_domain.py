import math
import os
import re
from pathlib import Path
from random import Random

import jsbsim
import pytest

from knomic.interfaces.air_combat import f16
from knomic.interfaces.air_combat.domain import AirCombat
from knomic.interfaces.air_combat.f16 import AirCombatF16
from knomic.interfaces.drawing import Label
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from tests.air_combat.flying import Altered, expert, flown

INPUTS = {signal.name: signal for signal in (*AirCombat.sensors, *AirCombat.params)}
both_models = pytest.mark.parametrize("domain", [AirCombat, AirCombatF16])


def assert_as_declared(steps):
    for inputs in steps:
        for name, value in inputs.items():
            signal = INPUTS[name]
            assert value in signal.choices if signal.choices else signal.low <= value <= signal.high, name


def test_the_scale_is_the_papers():
    assert (len(INPUTS), len(AirCombat.actions)) == (87, 21)


@both_models
def test_what_is_sensed_is_what_is_declared(domain):
    outcome, moments = flown(0, domain)
    assert outcome.success
    assert_as_declared(moment.inputs for moment in moments)
    assert {name for moment in moments for name in moment.inputs} == set(INPUTS)
    for name in INPUTS:
        values = [moment.inputs[name] for moment in moments if name in moment.inputs]
        assert len(set(map(type, values))) == 1, name
        assert (len(set(values)) == 1) == (INPUTS[name] in domain.params), name


def seen(world, policy, seed, steps):
    """The inputs of a mission's first steps. The F-16 takes several seconds to fly a whole one."""
    policy.reset(seed)
    inputs = [world.reset(seed)]
    while (
        len(inputs) < steps
        and not (step := world.step(policy.step(inputs[-1], inputs[-1]["mission-time"]))).done
    ):
        inputs.append(step.inputs)
    return inputs


@pytest.mark.parametrize(("domain", "steps"), [(AirCombat, 2000), (AirCombatF16, 300)])
def test_wild_flying_stays_within_the_declared_ranges(domain, steps):
    rng = Random(0)

    def alter(commands, stack, step):
        if "execute-mission" not in stack:
            return commands
        wild = [action for action in domain.actions if action.unit]
        return {action.name: rng.uniform(action.low, action.high) for action in wild if step % 25 == 0}

    inputs = seen(domain(), Altered(expert(), alter), 1, steps)
    assert len({each["autopilot.heading"] for each in inputs}) > 5
    assert_as_declared(inputs)


@both_models
def test_a_seed_is_one_mission_whatever_was_flown_before(domain):
    world = domain()
    seen(world, expert(), 5, 60)
    assert seen(world, expert(), 0, 90) == [moment.inputs for moment in flown(0, domain)[1][:90]]


def test_both_models_fly_the_same_briefing_and_every_parameter_varies():
    first, second = AirCombat().reset(3), AirCombatF16().reset(3)
    for param in AirCombat.params:
        assert first[param.name] == second[param.name]
        assert len({AirCombat().reset(seed)[param.name] for seed in range(20)}) >= 5


def test_the_f16_prints_nothing_and_opens_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    descriptors = Path("/dev/fd")
    before = set(descriptors.iterdir()) if os.name == "posix" else set()
    world = open_domain("air-combat-f16")
    assert not seen(world, expert(), 1, 60)[-1]["on-ground"]
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
    assert os.name != "posix" or set(descriptors.iterdir()) <= before


def test_every_jsbsim_property_exists():
    """JSBSim creates a misspelt property without a word."""
    model = jsbsim.FGFDMExec(None)
    model.load_model("f16")
    used = set(re.findall(r'fdm\["(.+?)"\]', Path(f16.__file__).read_text()))
    assert used
    assert used <= {entry.split()[0] for entry in model.get_property_catalog()}


def test_contact_sensors_are_absent_without_a_contact():
    moments = flown(0)[1]
    counts = [sum(name.startswith("contact.") for name in moment.inputs) for moment in moments]
    assert counts[0] == counts[-1] == 0
    assert set(counts) == {0, 10}


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ({"set-headng": 90}, "Did you mean 'set-heading'"),
        ({"set-heading": "north"}, "set-heading takes a finite number"),
        ({"set-speed": math.inf}, "set-speed takes a finite number"),
        ({"set-gear": "sideways"}, "set-gear takes 'up' or 'down'"),
    ],
)
def test_a_bad_command_is_named(commands, message):
    world = AirCombat()
    world.reset(0)
    with pytest.raises(KnomicError, match=message):
        world.step(commands)


def test_numbers_wrap_or_clip_and_absent_commands_do_nothing():
    world = AirCombat()
    world.reset(0)
    world.step({"set-heading": 370, "set-speed": 9000, "set-altitude": 5000})
    step = world.step(
        {"set-heading": math.nan, "set-speed": None, "nudge.altitude": 500, "start-engine": False}
    )
    assert [step.inputs[f"autopilot.{name}"] for name in ("heading", "speed", "altitude")] == [10, 600, 5500]
    assert not step.done


def test_a_mission_can_be_flown_with_the_keys_alone():
    def press_keys(commands, inputs):
        """The keys nearest to the expert's commands, with its headings and so on reached by nudges."""
        wanted.update(commands)
        pressed = {}
        for key, given in AirCombat.keys.items():
            name, value = list(given.items())[-1 if key in "zxcv" else 0]
            if name.startswith("nudge."):
                axis = name.removeprefix("nudge.")
                gap = wanted.get(f"set-{axis}", inputs[f"autopilot.{axis}"]) - inputs[f"autopilot.{axis}"]
                gap = (gap + 180) % 360 - 180 if axis == "heading" else gap
                if gap / value > 0.5 and not inputs["on-ground"]:
                    pressed |= given
            elif commands.get(name) == value:
                pressed |= given
        return pressed

    wanted, world, agent = {}, AirCombat(), expert()
    agent.reset()
    inputs, done = world.reset(2), False
    while not done:
        commands = agent.step(inputs, inputs["mission-time"])
        inputs, _, done, success, reason = world.step(press_keys(commands, inputs))
    assert success, reason


def test_the_map_shows_the_enemy_only_while_the_radar_does():
    world = AirCombat()
    world.reset(0)
    for moment in flown(0)[1]:
        labels = {shape.text for shape in world.draw().shapes if isinstance(shape, Label)}
        assert labels & {"unknown", "pending", "hostile"} == {moment.inputs.get("contact.iff")} - {None}
        world.step(moment.actions)
