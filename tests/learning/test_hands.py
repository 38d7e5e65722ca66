"""Demonstrations by a model of a person, with sticks and keys."""

import math
from functools import cache

import numpy as np
import pyarrow as pa
import pytest

import knomic
from benchmarks.batches.piloted import Inspection, Lander, PickPlace, Piloted
from benchmarks.batches.piloted_1 import RotaryDrilling
from benchmarks.batches.piloted_2 import Angler
from benchmarks.batches.piloted_3 import DatabaseSwitchover
from benchmarks.batches.piloted_5 import FusedCoupler, PigLaunch, SnowploughRoute
from benchmarks.harness import clip, demonstrations, success_rate
from benchmarks.learners import in_soar
from knomic.learning.hints import Hints
from knomic.learning.people.drives import trailing
from knomic.learning.people.recognition import is_by_hand
from knomic.learning.people.thinning import thinned
from knomic.learning.preparing.timeline import Timeline
from knomic.program.parsing import parse_program
from knomic.targets.python import python_agent
from knomic.verdict.faults import fault_finder


class Cart(Piloted):
    """Drive to a mark, sound the horn once it stands, and reverse off."""

    dt, horizon, axes = 0.05, 600, ("drive",)
    units = {"x": "m", "mark": "m"}  # noqa: RUF012

    def setup(self):
        self.params = {"mark": self.rng.uniform(8, 16)}
        self.x, self.honks, self.down, self.heat = self.rng.uniform(0, 2), 0, False, self.rng.uniform(20, 30)
        self.enter("go")

    def sense(self):
        return {"x": self.noisy(self.x, 0.01), "honks": self.honks, "heat": self.noisy(self.heat, 0.1)}

    def advance(self):
        self.x += 3 * self.stick("drive") * self.dt
        if self.pressed("horn") and not self.down:
            self.honks += 1
            if abs(self.x - self.params["mark"]) > 0.8:
                return False
        self.down = self.pressed("horn")
        return self.honks == 1 if self.honks and self.x < 3 else None

    def expert(self, s):
        if self.mode == "go" and s["mark"] - s["x"] < self.eye(0.6):
            self.enter("signal")
        elif self.mode == "signal" and s["honks"]:
            self.enter("leave")
        drive = {"go": clip(0.2 * (s["mark"] - s["x"]), -0.8, 0.8), "leave": -0.7}.get(self.mode, 0.0)
        return self.mode, {"drive": drive, "horn": self.mode == "signal" and self.elapsed > 1.5}


class RadioCart(Cart):
    """The stick is a pulse width that rests at 1500, and moves at a limited rate. The key is 0 or 1."""

    sent = 0.0

    def person(self, s):
        stage, commands = super().person(s)
        self.sent += clip(commands["drive"] - self.sent, -1.5 * self.dt, 1.5 * self.dt)
        return stage, {"drive": round(1500 + 400 * self.sent), "horn": int(commands["horn"])}

    def stick(self, axis):
        return (self.command.get(axis, 1500) - 1500) / 400


class Whim(Cart):
    """It goes to a mark that is not recorded."""

    def setup(self):
        super().setup()
        self.unseen, self.params = self.params, {}

    def advance(self):
        self.params = self.unseen
        outcome, self.params = super().advance(), {}
        return outcome

    def expert(self, s):
        return super().expert({**s, **self.unseen})


shown = cache(lambda kind: demonstrations(kind, 8))
taught = cache(lambda kind: knomic.learn(shown(kind)))


def wins(kind, program, missions=5):
    agent = python_agent(program)

    def fresh():
        agent.reset()
        return agent.step

    return success_rate(kind, fresh, missions)


def lines(learned):
    return [each for line in str(learned.program).splitlines() if (each := line.partition("#")[0].strip())]


@pytest.mark.parametrize("kind", [PickPlace, Inspection, Lander])
def test_a_short_program_flies_new_missions(kind):
    assert wins(kind, taught(kind).program, 3) == 1
    assert len(lines(taught(kind))) < 60


@pytest.mark.parametrize("kind", [Cart, RadioCart])
def test_the_agent_runs_in_soar_and_its_verdict_holds(kind):
    assert success_rate(kind, in_soar(taught(kind)), 3) == 1
    assert taught(kind).verdict == "holds"


def test_the_law_is_the_one_that_was_meant():
    agent, still = python_agent(taught(Cart).program), {"mark": 12.0, "honks": 0, "heat": 25.0}
    assert agent.step({**still, "x": 0.0}, 0.0)["drive"] == pytest.approx(0.8, abs=0.08)
    assert agent.step({**still, "x": 10.0}, 0.1)["drive"] == pytest.approx(0.4, abs=0.1)
    assert not any("heat" in each for each in lines(taught(Cart)) if not each.startswith("sensor"))


def test_the_person_is_measured_and_reported():
    assert taught(Cart).knowledge.person.reaction == pytest.approx(0.55, abs=0.12)
    assert taught(RadioCart).knowledge.person.reaction > taught(Cart).knowledge.person.reaction + 0.05
    assert "Shown by hand: the person reacts in about" in str(taught(Cart))


def test_an_agent_that_lacks_what_the_person_went_by_does_not_hold():
    assert wins(Whim, taught(Whim).program) < 0.7
    assert taught(Whim).verdict != "holds"


@pytest.mark.parametrize(
    ("line", "wrong", "at"),
    [("drive = -", "drive = -0.2", "drive"), ("horn = time", "horn = false", "horn")],
)
def test_a_wrong_stick_and_a_missing_tap_are_faults(line, wrong, at):
    learned = taught(Cart)
    text = [
        each[: -len(each.lstrip())] + wrong if each.lstrip().startswith(line) else each
        for each in str(learned.program).splitlines()
    ]
    faults = fault_finder(learned.knowledge, learned.trace)
    assert len(faults(learned.program, range(8))) < 2
    assert sum(each.at == at for each in faults(parse_program("\n".join(text)), range(8))) > 5


def test_a_flag_is_an_echo_though_only_one_of_its_values_follows_the_key():
    learned = knomic.learn(demonstrations(Angler, 8, 50))
    assert "ends when float_dip >=" in str(learned).partition("watch_float:")[2].partition("strike:")[0]


def test_a_sensor_that_trails_the_stick_is_an_effect_and_one_that_leads_it_is_not():
    stick, rows = np.sin(np.arange(200) / 5), np.arange(10, 190)
    assert trailing(
        stick, np.array([stick[rows - 4], -stick[rows - 4], stick[rows + 4]]), rows, 4
    ).tolist() == [1, -1, 0]


def by_hand(tables):
    return is_by_hand(Hints.of(None).read(tables)[0])


@pytest.mark.parametrize("kind", [Cart, Lander])
@pytest.mark.parametrize("sloppy", [False, True])
def test_a_script_at_the_same_rate_is_not_taken_for_a_person(kind, sloppy):
    tables = demonstrations(type("Script", (kind,), {"person": kind.expert}), 3, sloppy=sloppy)
    assert not by_hand(tables)
    assert not by_hand([each.drop_columns("operator") for each in tables])


def test_hands_are_known_at_any_rate_and_without_annotation():
    assert by_hand(demonstrations(type("Fast", (Cart,), {"dt": 0.004, "horizon": 7500}), 2))
    assert by_hand([each.drop_columns("operator") for each in shown(Cart)])


def changed(name, values):
    def change(table):
        column = pa.array(values(table))
        return (table.drop_columns(name) if name in table.column_names else table).append_column(name, column)

    return change


def column(table, name):
    return table[name].to_pylist()


ODD = {
    "dropouts": changed(
        "sensor.x", lambda t: [None if k % 97 == 50 else x for k, x in enumerate(column(t, "sensor.x"))]
    ),
    "infinite": changed("sensor.heat", lambda t: [math.inf if k % 3 else 1e300 for k in range(len(t))]),
    "nanoseconds": changed("sensor.stamp", lambda t: 2**62 + 50_000_001 * np.arange(len(t))),
    "nested": changed(
        "operator", lambda t: [f"job/{e}" if e != "leave" else "job" for e in column(t, "operator")]
    ),
    "history": changed(
        "operator", lambda t: ["-" if k < 20 else e for k, e in enumerate(column(t, "operator"))]
    ),
    "lever": changed("action.lamp", lambda t: ["red" if e else "off" for e in column(t, "action.horn")]),
    "order": changed("action.say", lambda t: [None if k != 7 else 1.5 for k in range(len(t))]),
    "objects": changed("sensor.post", lambda t: [[{"id": 1, "gap": 3.0}]] * len(t)),
    "uneven": changed(
        "time", lambda t: [1.7e9 + e + 0.02 * (k % 2) for k, e in enumerate(column(t, "time"))]
    ),
}


@pytest.mark.parametrize("odd", ODD)
def test_odd_columns_do_not_spoil_the_agent(odd):
    learned = knomic.learn([ODD[odd](each) for each in shown(Cart)[:5]])
    assert learned.knowledge.person
    assert wins(Cart, learned.program, 2) == 1


@pytest.mark.parametrize("dropped", [(), ("sensor.x", "sensor.honks", "sensor.heat", "param.mark")])
def test_one_demonstration_gives_an_agent_that_is_not_said_to_hold(dropped):
    assert knomic.learn([shown(Cart)[0].drop_columns(list(dropped))]).verdict != "holds"


def test_a_wait_for_a_sensor_to_run_out_ends_at_its_limit_and_the_next_key_waits_too():
    learned = knomic.learn(demonstrations(DatabaseSwitchover, 8))
    assert "ends when replica_lag <= 0" in str(learned)
    assert str(learned).count("promote = ") == 2


class Warehouse(Cart):
    """The mark is the one bay among some posts, and only a list shows it."""

    units = {"x": "m", "thing.at": "m"}  # noqa: RUF012

    def setup(self):
        super().setup()
        self.things = [{"kind": "post", "at": self.rng.uniform(2, 20)} for _ in range(3)]

    def sense(self):
        return {**super().sense(), "thing": [*self.things, {"kind": "bay", "at": self.params["mark"]}]}


def test_a_person_steers_by_the_one_object_of_a_kind():
    learned = knomic.learn([each.drop_columns("param.mark") for each in shown(Warehouse)])
    assert "where kind = bay" in str(learned.program)
    assert wins(Warehouse, parse_program(str(learned.program))) == 1


class Scanner(Cart):
    """Drive on until the signal has fallen from its peak, which differs in place and height."""

    units = {"x": "m", "signal": "dB"}  # noqa: RUF012

    def setup(self):
        super().setup()
        self.params, self.top, self.peak, self.best = {}, self.rng.uniform(5, 14), self.rng.uniform(20, 60), 0

    def sense(self):
        return {
            "x": self.noisy(self.x, 0.01),
            "signal": self.noisy(self.peak - 4 * abs(self.x - self.top), 0.02),
        }

    def advance(self):
        self.x += 3 * self.stick("drive") * self.dt
        return 0.5 < self.x - self.top < 3.5 if self.pressed("horn") else None

    def expert(self, s):
        self.best = max(self.best, s["signal"]) if self.t else s["signal"]
        if self.mode == "go" and s["signal"] < self.best - self.eye(5):
            self.enter("stop")
        return self.mode, {
            "drive": 0.6 * (self.mode == "go"),
            "horn": self.mode == "stop" and self.elapsed > 1.5,
        }


def test_a_stage_may_end_by_an_earlier_peak():
    assert "highest signal" in str(taught(Scanner).program)
    assert wins(Scanner, taught(Scanner).program) == 1


def test_a_short_way_is_judged_finely_though_the_sensor_has_a_wide_range():
    learned = knomic.learn(demonstrations(RotaryDrilling, 8, 810))
    assert "ends when bit_depth <= target_depth - 0.2" in str(learned.program)


class SidedCart(Cart):
    """It flashes a lamp as it leaves, unless it is running empty."""

    def setup(self):
        super().setup()
        self.params["load"] = "empty" if self.params["mark"] < 10.5 else "full"

    def expert(self, s):
        stage, commands = super().expert(s)
        return stage, {**commands, "lamp": stage == "leave" and s["load"] == "full"}


def test_a_key_that_a_few_runs_go_without_depends_on_what_sets_them_apart():
    tables = sorted(demonstrations(SidedCart, 16), key=lambda each: each["param.load"][0].as_py())
    assert any(each.startswith("lamp = load") for each in lines(knomic.learn(tables[:2] + tables[-6:])))


def test_a_key_that_began_a_short_stage_does_not_place_its_end():
    assert "ends when replica_lag <= 0" in str(knomic.learn(demonstrations(DatabaseSwitchover, 8, 820)))


def test_thinning_keeps_the_command_that_ended_an_episode():
    tables = [
        pa.table(
            {
                "time": np.arange(n) / 50,
                "sensor.x": np.ones(n),
                "action.gas": np.r_[np.zeros(9), np.ones(n - 10), 0] > 0,
            }
        )
        for n in (100, 103)
    ]
    thin = thinned(Timeline.of(Hints.of(None).read(tables)[0]))[0]
    gas = thin.trace.actions["gas"]
    assert [gas.decode(each) for each in gas.data[thin.episodes.stop - 1]] == [False, False]


def test_a_timer_that_only_stands_in_for_a_cause_is_called_a_guess():
    learned = knomic.learn(demonstrations(FusedCoupler, 8, 820))
    assert "creep: no input explains when it ends" in str(learned)
    assert learned.verdict != "holds"


@pytest.mark.parametrize("draw", [0, 820])
def test_what_follows_the_hands_is_no_cause_and_a_flag_that_came_first_is(draw):
    text = str(knomic.learn(demonstrations(PigLaunch, 8, draw)).program)
    assert "ends when water_at_vent = true, then equalise" in text
    assert "line_pressure" in text.partition("equalise:")[2].partition("line-up:")[0]
    assert "water_at_vent" not in text.partition("isolate:")[2].partition("blow-down:")[0]


def test_each_way_out_of_a_busy_stage_has_its_own_cause():
    text = str(knomic.learn(demonstrations(SnowploughRoute, 8)).program)
    assert text.partition("clear:")[2].partition("\nbridge:")[0].count("ends when") == 4


class Caller(Cart):
    """It says goodbye once, as it sets off home, and names a ticket throughout."""

    said = False

    def setup(self):
        super().setup()
        self.params["ticket"] = self.rng.randint(100, 999)

    def person(self, s):
        stage, commands = super().person(s)
        say = "bye" if self.wish["drive"] < 0 and not self.said else None
        self.said |= bool(say)
        return stage, {**commands, "say": say, "show": s["ticket"]}


def test_orders_are_learned_beside_the_sticks_and_keys():
    assert [each for each in lines(taught(Caller)) if each.startswith(("say =", "show ="))] == [
        "show = ticket",
        "say = bye, once",
    ]
    assert wins(Caller, taught(Caller).program) == 1
    assert sum("drive =" in each for each in lines(taught(Caller))) == 3
