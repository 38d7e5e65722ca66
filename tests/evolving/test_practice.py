"""`evolve` and `refine` by practice: the budget, the structure, and what must be left alone."""

import math
import multiprocessing
import random
import re
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import knomic
import samuel
from knomic import Domain, Signal, Step
from knomic.interfaces.registry import open_domain
from knomic.program.fingerprints import fingerprinted
from knomic.program.parsing import parse_program
from samuel.plan_file import parse_plan, plan_text
from samuel.practice.laws import founding_lines
from samuel.practice.lines import numbered
from samuel.practice.players import Template, Version
from samuel.practice.practice import Pace
from samuel.practice.restructuring import ProgramPractice
from samuel.practice.scores import with_last_scores_zero, without_scores, without_zero_scores
from samuel.practice.survival import Survival
from samuel.practice.tidying import without_dead_rules
from samuel.practice.trials import Trials
from samuel.practice.tuning import Tuning
from samuel.workers import processes

DECLARED = "\nsensor x: number\nsensor y: number\naction u: number\naction k: text (low, high)\n"


class Quiz(Domain):
    """The right `u` is a weighted sum, and the right `k` goes by another. It counts what it is sent."""

    name = "quiz"
    sensors: ClassVar = [Signal("x", None, -9, 9), Signal("y", None, -9, 9), Signal("noise", None, -9, 9)]
    actions: ClassVar = [Signal("u", None, -20, 20), Signal("k", choices=("low", "high"))]

    def __init__(self):
        super().__init__()
        self.sent = []

    def reset(self, seed):
        self.random = random.Random(seed)
        self.left = self.random.choice((3, 3, 24))
        return self.sense()

    def sense(self):
        self.now = {name: self.random.uniform(-5, 5) for name in ("x", "y", "noise")}
        return self.now

    def step(self, actions):
        x, y, self.left = self.now["x"], self.now["y"], self.left - 1
        self.sent.append((x, actions))
        miss = abs(actions.get("u", 0) - 2 * x + y) / 5 + (
            actions.get("k") != ("high" if x + y > 1 else "low")
        )
        return Step(self.sense(), -miss, not self.left)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evolved(world, start, **settings):
    return samuel.evolve(world, start, samuel.Settings(**settings), workers=1)


def written(name, text):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize("steps", [1, 30, 700])
def test_no_step_is_taken_beyond_the_budget(steps):
    agent, worlds = written("a.knomic", f"u = 0.5 * x\nk = low{DECLARED}"), (Quiz(), Quiz())
    counted = (
        evolved(worlds[0], "random", steps=steps).steps,
        samuel.refine(worlds[1], agent, steps=steps).steps,
    )
    assert counted == tuple(len(each.sent) for each in worlds) and max(counted) <= steps


def test_from_random_it_finds_a_law_and_a_linear_test_and_drops_the_rest():
    result = evolved(Quiz(), "random", steps=25_000, max_rules=4, seed=1)
    text = plan_text(result.plan)
    assert result.mean_reward > -3 > -10 > result.history[0].mean_reward
    assert len(result.plan.rules) <= 4 and parse_plan(text) == result.plan
    shares = [int(each) for each in re.findall(r"  k = .*# (\d+)% of steps", text)]
    assert sum(shares) == pytest.approx(100, abs=1)
    assert samuel.PlanPolicy(result.plan).step({"x": 2, "y": 1, "noise": 0}) == {
        "u": pytest.approx(3, abs=1),
        "k": "high",
    }


def test_idle_rules_and_tests_go_however_the_steps_fall():
    advice = written("a.advice", "IF x > 90 THEN u = 3. IF y < 90 THEN u = 0.1 * x. k = low.")
    text = plan_text(evolved(Quiz(), advice, steps=9000, seed=2).plan)
    assert "% of steps" in text and "under 1%" not in text and not re.search(r"  u = .* if y < \d\d", text)


def test_a_choice_loses_the_scores_that_never_win():
    lets = "let a = 2 * x + 1\nlet b = y - 90\nlet c = x + y\n"
    program = numbered(parse_program(f"{lets}u = 1 if a >= max(b, c)\nu = 2 if b >= c\nu = 3{DECLARED}"))
    fewer = without_dead_rules(without_scores(program, ["b"]))
    text = str(without_zero_scores(with_last_scores_zero(fewer)))
    assert text.startswith("let a = x - y + 1\n\nalways:\n  u = 1 if a >= 0\n  u = 3 otherwise\n")


class Kiln(Domain):
    """Half of the jobs need a second firing, from the next shelf, for which the kiln has to cool first."""

    name = "kiln"
    sensors: ClassVar = [Signal("heat", None, 0, 99), Signal("shelf", None, 1, 3), Signal("left", None, 0, 3)]
    actions: ClassVar = [Signal("load", None, 1, 3, choices=(1, 2, 3))]

    def reset(self, seed):
        rng = random.Random(seed)
        self.now, self.time = {"heat": rng.uniform(4, 6), "shelf": 1, "left": rng.choice((1, 2))}, 0
        return self.now

    def step(self, actions):
        heat, shelf, left = self.now.values()
        fired, self.time = actions.get("load") == shelf, self.time + 1
        self.now = {"heat": 90 if fired else heat / 2, "shelf": shelf + fired, "left": left - fired}
        won = fired and heat < 20 and left == 1
        return Step(self.now, float(won), won or (fired and heat >= 20) or self.time == 12, won)


def test_refine_finds_two_changes_of_which_neither_pays_alone():
    stages = "start with wait\nwait:\n  ends when left is present, then fire\n"
    stages += (
        "fire:\n  load = 1\n  ends after one step, then rest\nrest:\n  ends when left is present, then wait\n"
    )
    declared = "sensor left: number\naction load: integer\n"
    refined = samuel.refine(Kiln(), written("a.knomic", stages + declared), steps=8000)
    assert refined.success_before < 0.7 and refined.success_after == 1
    assert "load = shelf" in str(refined.program) and "heat <" in str(refined.program)


def test_a_change_that_pays_only_in_rare_episodes_is_not_taken_for_idle():
    class Rare(Quiz):
        def step(self, actions):
            return Step(self.now, float(self.now["x"] < 4 or actions["k"] == "high"), True)

    start = numbered(parse_program(f"k = low{DECLARED}"))
    practice = ProgramPractice(start, Trials(Rare(), 0, math.inf), Pace(40_000), 0)
    assert practice.holds_its_gains(start)
    assert any(practice.race() for _ in range(5))
    assert practice.holds_its_gains(practice.best) and not practice.holds_its_gains(start)


def test_advice_that_has_no_effect_is_named_when_it_starts_a_plan(caplog):
    samuel.open_start(Quiz(), written("a.advice", "k = low.\nIF x > 1 THEN high."))
    assert caplog.messages == ["a.advice, line 2: no advice made use of this nonop rule."]


class Plateau(Domain):
    """It pays only for a value that is far from the start's."""

    sensors, actions = (Signal("load"),), (Signal("power", "W"),)

    def reset(self, seed):
        return {"load": 1.0}

    def step(self, actions):
        return Step({"load": 1.0}, float(actions["power"] > 45), True)


def test_moves_widen_while_all_versions_tie():
    trials = Trials(Plateau(), 0, math.inf)
    start = numbered(parse_program("always:\n  power = 10.5\n\naction power: number\n"))
    tuning = Tuning(ProgramPractice(start, trials, Pace(1000), 0).draft(), 0.5, 10, 0)
    tops = [max(each.payoff for each in tuning.generation(trials, 1)) for _ in range(10)]
    assert tops[0] == 0 and tops[-1] == 1


class Lock(Domain):
    """It pays only if every key follows the sign of one input among thirty."""

    sensors = tuple(Signal(f"pin-{place}", None, -2, 2) for place in range(30))
    actions = (Signal("key", choices=("down", "up")),)

    def reset(self, seed):
        self.random, self.left = random.Random(seed), 20
        return self.sense()

    def sense(self):
        self.now = {each.name: self.random.choice((-1.0, 1.0)) for each in self.sensors}
        return self.now

    def step(self, actions):
        right, self.left = (actions.get("key") == "up") == (self.now["pin-3"] > 0), self.left - 1
        won = right and not self.left
        return Step(self.sense(), float(won), won or not right, won)


def test_a_choice_from_random_leaves_a_plateau_that_one_input_leads_off():
    assert evolved(Lock(), "random", steps=8000).success_rate == 1


@pytest.mark.parametrize(("episodes", "cases"), [(100, 2), (10**6, 4)])
def test_a_law_starts_with_as_many_exceptions_as_the_budget_can_tune(episodes, cases):
    practice = ProgramPractice(
        numbered(parse_program(f"k = low{DECLARED}")), Trials(Quiz(), 0, math.inf), Pace(20_000), 0
    )
    rng = np.random.default_rng(0)
    assert len([*founding_lines(Quiz.actions[:1], practice.sample(), 12, episodes, rng)]) == cases


def work_in_processes():
    with processes(2) as spread:
        assert spread(abs, [-1, -2]) == [1, 2]
    assert not multiprocessing.active_children()


def test_a_child_process_leaves_no_workers_for_its_exit_to_wait_for():
    child = multiprocessing.get_context("spawn").Process(target=work_in_processes)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_luck_does_not_replace_the_start():
    class Lottery(Quiz):
        def step(self, actions):
            step = super().step(actions)
            return Step(step.inputs, random.Random(str((self.now, actions))).gauss(0, 1), step.done)

    start = samuel.open_start(Lottery(), written("a.advice", "u = 0.5 * x. IF y > 0 THEN k = high."))
    for seed in range(3):
        result = evolved(Lottery(), start, steps=2000, seed=seed)
        assert not result.improved
        assert samuel.run(Lottery(), result.plan, 5).outcomes == samuel.run(Lottery(), start, 5).outcomes


class Unpaid(Quiz):
    def step(self, actions):
        return super().step(actions)._replace(reward=0.0)


@pytest.mark.parametrize(("steps", "number"), [(250, 4), (3000, 4.001)])
def test_a_start_that_cannot_be_improved_is_tidied(steps, number):
    unreached, idle, duplicate = "u = 2 if x > 3", "u = 3 if y > 9", f"u = {number} if y < 0"
    lines = f"u = 1 if x > 2\n{unreached}\n{idle}\nu = 5 if y > 4\n{duplicate}\nu = 4"
    result = evolved(Unpaid(), samuel.OrderedPlan(parse_program(lines + DECLARED), "quiz"), steps=steps)
    rules = re.findall(r"  (u = [\d.]+).*# .*% of steps", plan_text(result.plan))
    assert not result.improved and rules == ["u = 1", "u = 5", "u = 4"]


def test_a_start_keeps_its_rules_and_tests_for_readings_that_play_did_not_show():
    start = samuel.OrderedPlan(parse_program(f"u = 3 if y > 8\nu = 2 if x > 0 and y > -8{DECLARED}"), "quiz")
    text = plan_text(evolved(Unpaid(), start, steps=1000).plan)
    assert "u = 3 if y > 8  # under 1% of steps" in text and "u = 2 if x > 0 and y > -8" in text


def test_advice_for_a_rare_reading_outlasts_the_pruning_of_an_improved_plan():
    class Alarm(Quiz):
        sensors: ClassVar = [*Quiz.sensors, Signal("smoke", choices=(False, True))]

        def sense(self):
            return super().sense() | {"smoke": False}

        def step(self, actions):
            return super().step(actions)._replace(reward=-abs(actions.get("u", 0) - 5))

    advice = written("a.advice", "IF smoke THEN k = high. OTHERWISE k = low AND u = 15.")
    result = evolved(Alarm(), advice, steps=2000)
    assert result.improved and "\n  k = high if smoke" in plan_text(result.plan)


def test_a_start_keeps_a_near_duplicate_that_pays():
    class Radio(Quiz):
        def step(self, actions):
            right = 433.5 if self.now["x"] < 0 else 434.25
            return super().step(actions)._replace(reward=-abs(actions.get("u", 0) - right))

    start = samuel.OrderedPlan(parse_program(f"u = 433.5 if x < 0\nu = 434.25{DECLARED}"), "quiz")
    assert evolved(Radio(), start, steps=3000).mean_reward == 0


def test_a_start_keeps_its_rules_if_too_little_play_was_seen():
    start = samuel.OrderedPlan(parse_program(f"u = 3 if y > 9\nu = 4{DECLARED}"), "quiz")
    assert len(evolved(Unpaid(), start, steps=30).plan.rules) == 2


def test_a_start_that_stays_on_its_grid_loses_its_idle_rules():
    advice = written("a.advice", "IF y > 9 THEN k = high. IF y < 0 THEN k = low.")
    start = samuel.open_start(Unpaid(), advice, on_grid=True)
    plan = evolved(Unpaid(), start, steps=400).plan
    assert len(start.rules) == 2 and isinstance(plan, samuel.Plan) and "y < 0" in plan.rules[0].note
    assert len(plan.rules) == 1


class Tightrope(Domain):
    """It pays for each step. A `lean` below 1 falls at once on every fifth seed, and above 2 falls late."""

    sensors, actions = (Signal("gust"),), (Signal("lean", "deg"),)

    def reset(self, seed):
        self.time, self.gust = 0, float(seed % 5 == 0)
        return {"gust": self.gust}

    def step(self, actions):
        self.time, lean = self.time + 1, actions["lean"]
        fallen = (self.time == 2 and lean < self.gust) or (self.time == 100 and lean > 2)
        return Step({"gust": self.gust}, 1.0, fallen or self.time == 300)


def leaning(degrees):
    return Version(Template(parse_program(f"lean = {degrees}\n\naction lean: number\n")))


def test_where_lasting_pays_episodes_are_cut_and_hard_starts_come_again():
    survival = Survival(trials := Trials(Tightrope(), 0, math.inf))
    survival.watch(leaning(0.5), 2000)
    assert trials.horizon == 40
    for _ in range(3):
        before = trials.steps
        weak, sound = survival.play(leaning(0.5), [leaning(0.5), leaning(1.5)], 1)
        assert sound.payoff > weak.payoff and trials.steps - before < 300
    assert survival.lasts(leaning(1.5), 1) and trials.horizon == 40
    assert not survival.lasts(leaning(3), 1) and trials.horizon > 100


def test_refine_scores_whole_episodes_though_it_practised_on_cut_ones(tmp_path):
    class Gusty(Tightrope):
        def reset(self, seed):
            return super().reset(0)

    (agent := tmp_path / "weak.knomic").write_text("lean = 0.9\n\naction lean: number\n")
    refined = samuel.refine(Gusty(), agent, steps=20_000)
    assert (refined.before, refined.after) == (2, 300)


@pytest.mark.parametrize("ending", [{"reward": -500.0}, {"success": False}])
def test_a_cost_or_a_failure_on_a_fixed_late_step_is_not_cut_off(ending):
    class Doomed(Tightrope):
        def step(self, actions):
            step = super().step(actions)
            return step._replace(**ending) if self.time == 300 else step

    Survival(trials := Trials(Doomed(), 0, math.inf)).watch(leaning(0.5), 2000)
    assert trials.horizon > 300


class Jackpot(Tightrope):
    """Some gusts throw anyone. A `reach` above 6 wins a prize on the last step, and nothing before."""

    actions = (Signal("lean", "deg"), Signal("reach", "m", 0, 10))

    def step(self, actions):
        self.time += 1
        fallen = self.time == 2 and (self.gust or actions.get("lean", 0) < 0.5)
        prize = 500 * (self.time == 100 and actions.get("reach", 0) > 6)
        return Step({"gust": self.gust}, 1.0 + prize, fallen or self.time == 100)


def test_a_prize_beyond_the_horizon_is_found():
    agent = written("a.knomic", "lean = 0.4\nreach = 4\n\naction lean: number\naction reach: number\n")
    plan = samuel.OrderedPlan(samuel.refine(Jackpot(), agent, steps=30_000).program)
    assert samuel.run(Jackpot(), plan, 1, 1).mean_reward == 600


def test_a_result_that_lasts_far_longer_than_its_start_is_proven():
    start = parse_program("lean = 0.4\naction lean: number\n")
    result = evolved(Jackpot(), samuel.OrderedPlan(start), steps=10_000)
    assert result.improved and result.mean_reward > 50


def test_a_round_is_cut_only_while_versions_fail_and_never_the_third_in_a_row():
    survival, horizons = Survival(trials := Trials(Tightrope(), 0, math.inf)), []
    survival.watch(leaning(0.5), 2000)
    for weakest in (0.5, 0.5, 0.5, 1.5, 1.5, 1.5):
        survival.play(leaning(1.5), [leaning(weakest), leaning(1.5)], 5)
        survival.begin_tuning()
        horizons.append(trials.horizon)
    assert horizons == [40, math.inf, 40, math.inf, math.inf, math.inf]


class Gauge(Plateau):
    def step(self, actions):
        return Step({"load": 1.0}, -abs(actions["power"] - 45), True)


def test_refine_gains_from_twenty_episodes_and_says_when_it_could_try_nothing():
    agent = written("a.knomic", "power = 10.5\n\naction power: number\n")
    refined = samuel.refine(Gauge(), agent, steps=20)
    assert refined.kept and refined.after > refined.before == -34.5
    assert samuel.refine(Gauge(), agent, steps=3).tried == 0


def test_episodes_stay_whole_where_pay_is_for_something_else():
    Survival(trials := Trials(Quiz(), 0, math.inf)).watch(
        Version(Template(parse_program(f"u = 1{DECLARED}"))), 50
    )
    assert trials.horizon == math.inf


def test_a_test_after_one_short_episode_still_has_a_result():
    trials = Trials(Tightrope(), 0, 12_000)
    while trials.play([leaning(0.5)], 1)[0].payoff > 2:
        pass
    assert trials.test([leaning(1.5)], 2000)[0].payoff == 300


class Quadrants(Domain):
    """The right side goes by the sign of a product, which no weighted sum of the inputs can follow."""

    sensors = (Signal("x", None, -1, 1), Signal("y", None, -1, 1))
    actions = (Signal("side", choices=("left", "right")),)

    def reset(self, seed):
        rng = random.Random(seed)
        self.now = {"x": rng.uniform(-1, 1), "y": rng.uniform(-1, 1)}
        return self.now

    def step(self, actions):
        right = (actions.get("side") == "left") == (self.now["x"] * (self.now["y"] + 0.5) > 0)
        return Step(self.now, float(right), True, right)


def test_on_an_ample_budget_a_choice_gains_products_of_inputs():
    result = evolved(Quadrants(), "random", steps=6000, max_rules=2)
    assert "x * y" in plan_text(result.plan)


@pytest.mark.parametrize("classic", [False, True])
def test_no_plan_that_is_tried_breaks_a_veto(classic):
    advice = written("a.advice", "u = 1. k = high. IF x > 2 THEN NEVER k = high AND u > 1.5.")
    start, world = samuel.open_start(Quiz(), advice, on_grid=classic), Quiz()
    result = evolved(world, start, generations=8, population=10, episodes=2, classic=classic)
    samuel.run(world, parse_plan(plan_text(result.plan)), 20, workers=1)
    sent = [actions for x, actions in world.sent if x > 2]
    assert len(sent) > 200 and all(each.get("k") != "high" and each.get("u", 0) <= 1.5 for each in sent)
    assert classic or "NEVER k = high AND u > 1.5" in plan_text(result.plan)


def test_refine_adds_what_no_number_can_and_leaves_advice_and_edits_alone():
    learned = str(fingerprinted(parse_program(f"u = 0.5 * x\nk = high if x > 3\nk = low{DECLARED}")))
    edited = learned.replace("x > 3", "x > 4").replace(
        "always:", "always:\n  advice override u = 0 if y > 4.9"
    )
    agent = written("a.knomic", edited)
    refined = samuel.refine(Quiz(), agent, steps=60_000)
    assert refined.after > refined.before + 3 and any(" y" in each.after for each in refined.rewrites)
    assert "  advice override u = 0 if y > 4.9\n" in (text := str(refined.program))
    assert "  k = high if x > 4\n  k = low otherwise\n" in text
    refined.save("b.knomic")
    assert samuel.refine(Quiz(), "b.knomic", steps=500).knobs >= 1


def test_a_stopped_run_resumes_to_the_same_plan_without_playing_again(tmp_path, monkeypatch):
    def stop(record):
        if record.generation == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(
        "samuel.ga.checkpoint.Saver.save_if_due", lambda saver: saver._path and saver._save(saver._path)
    )
    settings, options = samuel.Settings(steps=3000), {"checkpoint": tmp_path / "run", "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        samuel.evolve(Quiz(), "random", settings, on_generation=stop, **options)
    with pytest.raises(knomic.KnomicError, match="other steps"):
        samuel.evolve(Quiz(), "random", samuel.Settings(steps=9), **options)
    resumed = samuel.evolve(world := Quiz(), "random", settings, **options)
    whole = samuel.evolve(Quiz(), "random", settings, workers=3, map=map)
    assert (resumed.plan, resumed.steps, resumed.resumed_at) == (whole.plan, whole.steps, 6)
    assert len(world.sent) < resumed.steps - 300


def test_outcomes_that_were_stored_for_other_trials_are_not_believed():
    one, other = (Version(Template(parse_program(f"u = {e} * x{DECLARED}"))) for e in (2, -2))
    earlier = Trials(Quiz(), 0, math.inf)
    earlier.play([one], 3)
    right = Trials(Quiz(), 0, math.inf).play([other], 3)[0].payoff
    for log in (earlier.log, [each[:-1] for each in earlier.log]):  # the second has no checksums
        resumed = Trials(Quiz(), 0, math.inf)
        resumed.log = [*log]
        assert resumed.play([other], 3)[0].payoff == right


def test_a_fault_in_the_domain_is_reported_however_late_it_comes():
    class Brittle(Quiz):
        def reset(self, seed):
            return super().reset(seed) if len(self.sent) < 500 else 1 / 0

    with pytest.raises(knomic.KnomicError, match="ZeroDivisionError"):
        evolved(Brittle(), "random", steps=2000)


def test_side_by_side_play_is_that_of_the_export():
    world = open_domain("navigation")
    advice = written(
        "a.advice",
        f"LET off = wrap(30 * target-bearing). speed = 50 / sqrt(1 + abs(off) / {math.pi}).\n"
        "IF obstacle-range < 40 AND NOT obstacle-bearing = [4..8] THEN turn = -45.\n"
        "turn = clip(off / 2, -60, 60).\n"
        "IF time != 3 THEN NEVER turn > 50.",
    )
    samuel.export(plan := samuel.open_start(world, advice), "a.soar")
    ours, theirs = samuel.run(world, plan, 12).outcomes, knomic.run(world, "a.soar", episodes=12).outcomes
    assert [(e.steps, pytest.approx(e.reward)) for e in ours] == [(e.steps, e.reward) for e in theirs]


def test_rules_that_cannot_act_and_tests_that_say_nothing_go():
    lines = "let idle = 3\nu = 1 if x > 2\nu = 2 if x > 5\nu = 3 if y > 1 and y < 0\nu = 4 if x > 2 or y > 0"
    tidy = without_dead_rules(numbered(parse_program(lines + DECLARED)))
    assert str(tidy).startswith("always:\n  u = 1 if x > 2\n  u = 4 if y > 0\n\n")


class Trek(Domain):
    """Its 40 steps pay for a `u` near `2 * x`. The last, where `x` is 1, adds a `prize` for its `u`."""

    sensors, actions = tuple(Signal(each, None, -1, 1) for each in "xyz"), (Signal("u", None, -4, 4),)

    def __init__(self, prize=lambda u: 0.0):
        super().__init__()
        self.prize, self.lengths = prize, []

    def reset(self, seed):
        self.lengths.append(0)
        return self.sense()

    def sense(self):
        turn = self.lengths[-1] * math.tau / 13
        self.x = math.cos(turn)
        return {"x": self.x, "y": math.sin(turn), "z": math.sin(2 * turn)}

    def step(self, actions):
        self.lengths[-1] += 1
        x, u, last = self.x, actions.get("u", 0), self.lengths[-1] == 40
        return Step(self.sense(), last * self.prize(u) - abs(u - 2 * x), last)


def test_few_episodes_go_to_generations_and_a_prize_at_the_end_is_still_won():
    plain = evolved(Trek(), "random", steps=5340, max_rules=1, seed=0)
    assert len(plain.history) >= 12 and plain.mean_reward > -10
    assert (
        evolved(Trek(lambda u: 300 * (u > 3.5)), "random", steps=5340, max_rules=1, seed=0).mean_reward > 200
    )
