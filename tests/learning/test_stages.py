"""The learner's stages, each on its own."""

import numpy as np
import pytest

import knomic
from benchmarks.harness import demonstrations
from benchmarks.tasks import TASKS
from knomic.learning.formulas.fitting import Fitter
from knomic.learning.formulas.growing import Grower
from knomic.learning.formulas.noise import INDEPENDENT, Noise
from knomic.learning.formulas.shapes import Formula
from knomic.learning.laws.curves import Curves
from knomic.learning.laws.regressors import Regressors
from knomic.learning.laws.targets import Target
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.timeline import FLAT, Timeline
from knomic.learning.search.delays import Delays
from knomic.learning.search.estimates import estimates
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.promptness import is_prompt
from knomic.learning.terms.algebra import OWN
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.kin import kinds, namesakes
from knomic.program.memory import Elapsed
from knomic.program.terms import Compare, Const, Input, inputs_of
from tests.learning.scripts import table_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def timeline_of(*episodes):
    return Timeline.of(knomic.read_traces([table_of(rows) for rows in episodes]))


def frame_of(episodes, steps):
    return Frame.over(timeline_of(*[[{"sensor.x": 0, "action.u": 0}] * steps] * episodes), FLAT)


def test_an_offset_that_a_demonstration_keeps_is_one_observation():
    noise, rng = Noise(frame_of(4, 20), floor=0.01), np.random.default_rng(0)
    scattered, offsets = rng.normal(size=80), np.repeat(rng.normal(size=4), 20)
    assert noise.judged(scattered)[1] == INDEPENDENT
    assert noise.judged(offsets)[0] < noise.judged(scattered)[0] / 10


def test_a_formula_is_grown_to_its_round_numbers():
    atoms = np.vstack([np.ones(60), np.random.default_rng(1).uniform(1, 20, (4, 60))])
    wanted = 30 * atoms[1] / (atoms[2] + 5) + 2 * atoms[4]
    fitter = Fitter(atoms, np.r_[0, np.full(4, 3.0)], wanted.round(2), Noise(frame_of(3, 20), floor=0.003))
    best = min(Grower(fitter, np.ones(5, bool)).grown([Formula()], 3, 8), key=lambda each: each.cost)
    assert best.exact
    assert sorted(fitter.rounded(best).formula.numbers) == [0, 2, 5, 30]


def test_an_approximation_does_not_follow_a_sensor_that_follows_it():
    def episode(seed):
        rng, flow, rows = np.random.default_rng(seed), 0.0, []
        for step in range(80):
            demand = 5 + 3 * np.sin(step / 9 + seed)
            valve = 10 * demand + 8 * np.sin(step / 5 + 2 * seed)  # the second part goes by nothing recorded
            rows.append({"sensor.demand": demand, "sensor.flow": flow, "action.valve": valve})
            flow = 40 * valve + rng.normal(0, 0.1)
        return rows

    timeline = timeline_of(*map(episode, range(4)))
    frame, series = Frame.over(timeline, FLAT), timeline.commands["valve"]
    target = Target(Regressors(frame, Catalogue(timeline.trace), series, [OWN], 0, FLAT), series, frame.rows)
    assert inputs_of(Curves(target).best(np.arange(len(frame))).term) == {"demand"}


@pytest.mark.parametrize("sloppy", [False, True])
def test_lateness_is_told_from_the_plain_switches(sloppy):
    trace = knomic.read_traces(demonstrations(TASKS["washer"], 4, sloppy=sloppy))
    assert is_prompt(Timeline.of(trace), Catalogue(trace)) != sloppy
    assert bool(aligned(Timeline.of(trace)).drift) == sloppy


def test_what_follows_a_sharp_switch_is_no_cause_of_it_though_the_run_began_blurred():
    rows = [
        {
            "operator": "abc"[step // 20],
            "sensor.effect": int(step > 40),
            "sensor.cause": int(step > 38),
            "action.u": 0,
        }
        for step in range(60)
    ]
    timeline = timeline_of(rows)
    timeline.blurred[20] = True
    onsets = Onsets(timeline, timeline.runs["b",], np.array([True]), Delays(2, 2), np.array([False]))
    cause, effect = (onsets.judge((Compare(Input(e), "=", Const(1)),))[1][0] for e in ("cause", "effect"))
    assert effect < 1 < 4 < cause


def test_inputs_belong_together_by_their_units_and_the_shape_of_their_names():
    units = {"zone1_temp": "K", "zone2_temp": "K", "zone2_load": "W", "x": "m", "y": "m"}
    assert sorted(sorted(each.values()) for each in kinds(units)) == [
        ["x", "y"],
        ["zone1_temp", "zone2_temp"],
    ]


def test_scattered_annotations_go_back_to_where_a_ramp_begins():
    rng, episodes = np.random.default_rng(0), []
    for _ in range(8):
        begins = int(rng.integers(15, 30))
        noted = begins + rng.integers(-2, 3)
        episodes.append(
            [(begins, "b" if k >= noted else "a", 3.0 * max(k - begins + 1, 0)) for k in range(45)]
        )
    timeline = aligned(timeline_of(*([{"operator": o, "action.u": u} for _, o, u in e] for e in episodes)))
    rows = np.flatnonzero(timeline.switch)
    assert sorted(rows % 45) == sorted(each[0][0] for each in episodes) and not timeline.blurred.any()


def test_a_cause_that_is_not_recorded_is_estimated_by_the_sensor_that_comes_nearest():
    def episode(seed):
        rng = np.random.default_rng(seed)
        pace, enough = rng.uniform(0.5, 2), rng.uniform(57, 63)
        levels = np.arange(0, 80, pace)
        return [
            {"operator": "fill" if e < enough else "stop", "sensor.level": e, "action.u": 0} for e in levels
        ]

    timeline = timeline_of(*map(episode, range(5)))
    every = np.ones(5, bool)
    onsets = Onsets(timeline, timeline.runs["fill",], every, Delays(), ~every)
    best = estimates(onsets, Catalogue(timeline.trace), Context([(Elapsed(OWN), 0.0)]))[0]
    [test] = best.conditions
    assert (test.left, test.relation) == (Input("level"), ">=") and 57 < test.right.value < 63
    assert best.explained.all()


def test_inputs_are_namesakes_by_a_word_that_few_others_have():
    names = ["foe-strength", "strength", "zone1_temp", "zone2_temp", "zone3_temp", "zone4_temp"]
    assert namesakes(names) == {"foe": {"foe-strength"}, "stre": {"foe-strength", "strength"}}
