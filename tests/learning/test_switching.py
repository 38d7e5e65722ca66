"""When operators start and end. Each agent is checked in Soar on episodes that it has not seen."""

import pytest

import knomic
from tests.learning.scripts import Expert, learn_from


def two_modes(goal, back=lambda self, s: self.elapsed >= 9, **members):
    """An expert that works until `goal`, and rests until `back`."""

    def act(self, s):
        if not self.mode or (self.mode == "rest" and back(self, s)):
            self.enter("work")
        elif self.mode == "work" and goal(self, s):
            self.enter("rest")

    return type("TwoModes", (Expert,), {"act": act, "steps": 500, **members})


def limit(self, uniform):
    return {"limit": round(uniform(55, 75)), "band": round(uniform(4, 12))}


def angles(self):
    return {"heading": self.wave("heading", 0, 1500, 0.1) % 360, "x": self.wave("x")}


def comes_and_goes(self):
    return {"x": self.wave("x"), "contact": self.wave("y") if self.wave("z") > 60 else None}


def turned(self, s):
    if self.elapsed == 1:
        self.origin = self.last
    return abs(s["x"] - self.origin) > 20


def remembering(self):
    self.last, self.x = getattr(self, "x", 0), self.wave("x")
    return {"x": self.x, "y": self.wave("y")}


GOALS = {
    "disjunction": (two_modes(lambda _, s: s["x"] > 80 or s["y"] < 20), "ends when x >= 80 or y <= 20"),
    "conjunction": (two_modes(lambda _, s: s["x"] > 60 and s["y"] < 40), "y <= 40"),
    "constant timer": (two_modes(lambda _, s: s["x"] > 70), "time in rest >= 9"),
    "parameter timer": (
        two_modes(lambda self, s: self.elapsed >= s["band"], lambda _, s: s["x"] > 60, brief=limit),
        "time in work >= band",
    ),
    "hysteresis": (two_modes(lambda _, s: s["x"] > 70, lambda _, s: s["x"] < 30), "x <= 30"),
    "sensor against sensor": (two_modes(lambda _, s: s["x"] > s["y"]), "x >= y"),
    "offset from a parameter": (
        two_modes(lambda _, s: s["x"] > s["limit"] + 10, brief=limit),
        "x >= limit + 10",
    ),
    "share of a parameter": (
        two_modes(lambda _, s: s["x"] < s["limit"] / 2, brief=limit),
        "x <= 0.5 * limit",
    ),
    "band": (two_modes(lambda _, s: abs(s["x"] - s["y"]) < 10), "abs(x - y) <= 10"),
    "band set by a parameter": (
        two_modes(lambda _, s: abs(s["x"] - s["limit"]) < s["band"], brief=limit),
        "abs(x - limit) <= band",
    ),
    "angle with no unit": (
        two_modes(
            lambda _, s: abs((s["heading"] - s["course"] + 180) % 360 - 180) < 20,
            sense=angles,
            brief=lambda _, uniform: {"course": round(uniform(-25, 25)) % 360},
        ),
        "abs(wrap(heading - course)) <= 20",
    ),
    "absence": (two_modes(lambda _, s: s["contact"] is None, sense=comes_and_goes), "contact is absent"),
    "linear combination": (two_modes(lambda _, s: s["x"] + 0.5 * s["y"] > 90), "x + 0.5 * y >= 90"),
    "change since entry": (two_modes(turned, sense=remembering), "abs(x - x at the start of work) >= 20"),
}


@pytest.mark.parametrize(("expert", "words"), GOALS.values(), ids=GOALS)
def test_goal(expert, words):
    assert words in str(learn_from(expert, at_least=0.97))


class Priorities(Expert):
    steps = 500

    def act(self, s):
        self.enter(
            "flee" if s["x"] > 75 else "feed" if s["y"] > 65 else "play" if s["z"] > s["y"] else "idle"
        )


def test_priorities_and_a_default_operator():
    learned = learn_from(Priorities)
    assert str(learned).startswith("select flee if x > 75\nselect feed if y > 65\n")
    assert learned.knowledge.operators["flee",].goal_class == "maintain"


class Errands(Expert):
    """Three timed steps, which an alarm interrupts."""

    steps, resumes, pauses = 600, True, False
    NEXT = {"job/fetch": "job/mix", "job/mix": "job/pour", "job/pour": "job/fetch"}  # noqa: RUF012

    def act(self, s):
        if not self.mode:
            self.enter("job/fetch")
        elif self.mode != "alarm" and s["x"] > 80:
            self.put_off, self.spent = self.mode, self.elapsed
            self.enter("alarm")
        elif self.mode == "alarm" and s["x"] < 70:
            self.enter(self.put_off if self.resumes else "job/fetch")
            self.since -= self.spent * self.pauses
        elif self.mode != "alarm" and self.elapsed >= 3 * len(self.mode) - 10:
            self.enter(self.NEXT[self.mode])


@pytest.mark.parametrize(("resumes", "pauses"), [(True, False), (False, False), (True, True)])
def test_an_interrupt_restarts_or_resumes_and_may_pause_a_timer(resumes, pauses):
    learned = learn_from(type("Variant", (Errands,), {"resumes": resumes, "pauses": pauses}), at_least=0.95)
    assert ("resume " in str(learned)) == resumes
    assert ("total time in" in str(learned)) == pauses


class Laps(Expert):
    def brief(self, uniform):
        self.done = 0
        return {"laps": round(uniform(2, 6))}

    def act(self, s):
        if not self.mode or (self.mode == "rest" and self.elapsed >= 12):
            self.done = 0
            self.enter("train/out")
        elif self.mode == "train/out" and s["x"] > 50 and self.elapsed:
            self.enter("train/back")
        elif self.mode == "train/back" and self.elapsed >= 5:
            self.done += 1
            self.enter("train/out" if self.done < s["laps"] else "rest")


def test_repetitions_are_counted_against_a_parameter():
    assert "since train started >= laps" in str(learn_from(Laps))


class Rounds(Expert):
    steps, last = 500, 0

    def act(self, s):
        if self.mode == "check" and self.elapsed < 4:
            return
        if self.mode == "check":
            self.last = self.t
        self.enter("check" if self.t - self.last >= 50 else "high" if s["x"] > 50 else "low")


def test_a_periodic_duty_is_timed_from_its_last_run():
    assert "time since check" in str(learn_from(Rounds, at_least=0.97))


class Alternates(Expert):
    side = "right"

    def act(self, s):
        if self.mode != "wait" and (not self.mode or self.elapsed >= 6):
            self.enter("wait")
        elif self.mode == "wait" and s["x"] > 55:
            self.side = {"left": "right", "right": "left"}[self.side]
            self.enter(self.side)


def test_memory_of_which_operator_ran_last():
    assert "ran last" in str(learn_from(Alternates))


class TwoParents(Expert):
    """`settle` serves under both parents and at the top, and a parent spends time with no sub-operator."""

    steps = 500
    ORDER = ("load", "load/settle", "load/lift", "settle", "top/settle", "top/drop")

    def act(self, s):
        ready = s["x"] < 40 if self.mode.endswith("settle") else self.elapsed >= 5
        if not self.mode or ready:
            self.enter(self.ORDER[(self.ORDER.index(self.mode) + 1) % 6] if self.mode else "load")


def test_one_operator_under_several_parents():
    text = str(learn_from(TwoParents))
    assert "let x-threshold = 40" in text
    assert text.count("ends when x <= x-threshold") == 3


def test_a_level_goes_by_the_inputs_alone_though_an_operator_below_it_also_leaves(tmp_path):
    knomic.record("navigation", None, tmp_path, range(8))
    with knomic.learn(tmp_path).agent() as agent:
        assert knomic.run("navigation", agent, seed=1000, episodes=100).success_rate > 0.75


class AlwaysLate(Expert):
    """It goes by the inputs of the step before."""

    steps, seen = 250, None

    def act(self, s):
        s, self.seen = self.seen or s, s
        if not self.mode or (self.mode == "rest" and s["y"] < 30):
            self.enter("work")
        elif self.mode == "work" and s["x"] > 70:
            self.enter("rest")
        return {"do": self.mode}

    def sense(self):
        return {name: self.rng.uniform(0, 100) if self.rng.random() < 0.2 else 50.0 for name in "xyz"}


class AlwaysLateWithLaw(AlwaysLate):
    def act(self, s):
        before = self.seen or s
        return super().act(s) | {"u": 3 * before["z"] + 10}

    sense = Expert.sense


class AlwaysLateOnWaves(AlwaysLate):
    sense = Expert.sense


def test_an_expert_who_is_always_a_step_late_keeps_its_products_and_its_timers():
    class Dosing(AlwaysLate):
        sense = Expert.sense

        def act(self, s):
            before = self.seen or s
            super().act(s)
            return {"u": before["z"] * before["x"], "purge": self.mode == "rest" and self.elapsed < 5}

    text = str(knomic.learn(Dosing.demonstrations(4)))
    assert "u = x * z\n" in text
    assert "time in rest >= 5" in text


def test_an_interrupt_that_had_to_wait_is_chosen_at_once():
    class Ranked(Expert):
        def act(self, s):
            if s["x"] > (50 if self.mode == "first" else 70):
                self.enter("first")
            elif s["y"] > (40 if self.mode == "second" else 65):
                self.enter("second")
            elif self.mode != "work" and self.mode != "rest":
                self.enter("rest")
            elif self.elapsed >= 4:
                self.enter("work" if self.mode == "rest" else "rest")

    assert "then second if y >= y-threshold" in str(learn_from(Ranked))


@pytest.mark.parametrize("expert", [AlwaysLate, AlwaysLateOnWaves, AlwaysLateWithLaw])
def test_an_expert_who_is_always_a_step_late_is_learned_as_if_on_time(expert):
    learned = knomic.learn(expert.demonstrations(4))
    lines = {line.strip() for line in str(learned).splitlines()}
    assert {"ends when x >= 70, then rest", "ends when y <= 30, then work"} <= lines
    assert ("u = 3 * z + 10" in lines) == (expert is AlwaysLateWithLaw)
    assert learned.verdict == "holds"


def test_a_command_that_alternates_by_the_episodes_clock_does_so_in_every_operator():
    class Fanned(Expert):
        def act(self, s):
            self.enter("high" if s["x"] > 50 else "low")
            return {"do": self.mode, "fan": "back" if self.t // 12 % 2 else "forth"}

    assert "wrap(time in the episode, 0, 24)" in str(learn_from(Fanned))


def test_operators_that_any_of_several_sensors_calls_for_are_a_chain_of_single_tests(tmp_path):
    knomic.record("nomad", folder=tmp_path, seeds=range(7000, 7008))
    lines = {each for each in str(knomic.learn(tmp_path)).splitlines() if each.startswith("select")}
    assert {f"select turn-away if infrared{number} <= 20" for number in (0, 1, 15)} <= lines


def test_a_bearing_is_tested_to_either_side_of_ahead():
    class Lookout(Expert):
        units = {"bearing": "deg"}  # noqa: RUF012

        def sense(self):
            return {"bearing": self.wave("bearing", -200, 200) % 360, "range": self.wave("range")}

        def act(self, s):
            self.enter("avoid" if s["range"] <= 60 and not 30 < s["bearing"] < 330 else "cruise")

    assert "abs(wrap(bearing)) <= 30" in str(learn_from(Lookout)).replace("> 30", "<= 30")
