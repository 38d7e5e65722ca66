import random

import numpy as np
import pyarrow as pa
import pytest

import knomic
from benchmarks.batches.objects import AirDefence, Marina, NodePatch, Triage
from benchmarks.batches.objects_1 import Lift
from benchmarks.harness import clip, demonstrations, success_rate
from knomic.learning.objects.clearances import clearance
from knomic.learning.objects.perception import perceived
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.tracks import track_tests
from knomic.learning.preparing.timeline import Timeline
from knomic.program.logic import all_of, conjuncts
from knomic.program.objects import Field
from knomic.program.parsing import parse_program
from knomic.program.terms import Compare, Const, call, parts_of
from knomic.program.words import words
from knomic.targets.python import python_agent
from tests.learning import crowds

SAID = {
    "nearest_with_no_id": "the thing with least distance(x - own_x, y - own_y), where kind = foe",
    "two_picks_at_once": "the thing with most hp, where kind = foe",
    "ordered_texts": "with least table of level {high: 1, middle: 2, low: 3, otherwise: 4}, then most hp",
    "weighted_score": "with least 3 * load - hp",
    "kept_while_ready": "where ready = true, kept while ready = true",
    "held_with_no_id": "chosen when fetch starts, known by y",
    "following": "the thing with least x, where ",
    "gap_beside": "lane = own lane + 1",
    "kind_of_the_nearest": ".kind = foe",
    "sum_and_mean": "sum over thing of load where ready = true",
    "either_reason": "with most load, where ready = false or x >= reach",
    "towards_the_middle": "atan2(mean over thing of y - own_y, mean over thing of x - own_x)",
    "steering": "nearest-thing-bearing",
    "worst_gap": "most over thing of (full_hp - hp) where ready = true",
    "quorum": "count of thing where hp <",
}
STEPS = {"gap_beside": 150, "weighted_score": 150}  # their constants take more to pin down


@pytest.mark.parametrize("name", SAID)
def test_each_way_of_going_by_objects_carries_over_to_larger_crowds(name):
    expert = crowds.EXPERTS[name]
    program = knomic.learn(crowds.demonstrations(expert, steps=STEPS.get(name, 90))).program
    assert SAID[name] in str(program)
    assert crowds.agreement(expert, python_agent(parse_program(str(program), name)), seeds=[100]) > 0.98


def test_a_held_pick_wins_in_soar_and_says_what_is_open():
    learned = knomic.learn(demonstrations(AirDefence, 4))
    pick = "the contact with least range, where engaged = false and iff = hostile, chosen when engage starts"
    assert f"let target = {pick}" in str(learned)
    assert "target stays with its contact, but choosing afresh on each step fits as well" in str(learned)
    assert "ends when target is absent, then search" in str(learned)
    with learned.agent() as agent:
        assert success_rate(AirDefence, lambda: agent.reset() or agent.step, 2) == 1


def test_a_sloppy_experts_brief_operator_lasts_until_it_has_acted():
    agent = python_agent(knomic.learn(demonstrations(AirDefence, 8, sloppy=True)).program)
    assert success_rate(AirDefence, lambda: agent.reset() or agent.step, 3) == 1


def test_values_that_mostly_keep_to_a_few_are_tracks():
    rng = random.Random(0)
    between = [rng.uniform(-4, 4) for _ in range(30)]
    tests = track_tests(Field("y"), np.array([-4.0, 0.0, 4.0] * 60 + between))
    assert [words(each) for each in tests] == ["abs(y + 4) < 2", "abs(y) < 2", "abs(y - 4) < 2"]
    assert not track_tests(Field("y"), np.array(between))


def test_a_filter_that_only_the_refusals_show_is_the_picks_too():
    pick = knomic.learn(demonstrations(Marina, 4)).program.lets["target"]
    assert {"length", "depth", "free", "price"} == {e.name for e in parts_of(pick) if isinstance(e, Field)}


def test_an_object_that_is_closed_in_on_was_chosen_for_what_it_was_at_the_start():
    def approach(seed):
        rng = random.Random(seed)
        places = [rng.uniform(-150, 150) for _ in range(4)]
        glows, at = rng.sample(range(10, 90), 4), 0.0
        for _ in range(45):
            move = clip(0.3 * (places[glows.index(max(glows))] - at), -4.0, 4.0)
            things = [{"dx": x - at, "glow": glow} for x, glow in zip(places, glows, strict=True)]
            yield {"sensor.thing": things, "action.move": move}
            at += move

    learned = knomic.learn([pa.Table.from_pylist(list(approach(seed))) for seed in range(4)])
    assert "= the thing with most glow\n" in str(learned)


def choices(*episodes, order=1):
    """Each step has things as (a, b), and the place of the one that is taken."""
    return [
        pa.table(
            {
                "sensor.thing": [
                    [{"id": 100 * step + 7 * k + n, "a": a, "b": b} for k, (a, b) in enumerate(things)][
                        ::order
                    ]
                    for step, (things, _) in enumerate(steps, 1)
                ],
                "action.take": [100 * step + 7 * k + n for step, (_, k) in enumerate(steps, 1)],
            }
        )
        for n, steps in enumerate(episodes)
    ]


ALIKE = [([(9, 8), (2 + k, 1 + k), (7, 9)], 1) for k in range(4)]


def test_two_keys_that_both_fit_are_a_doubt_whatever_the_order_of_the_lists():
    first, second = (knomic.learn(choices(ALIKE, ALIKE[::-1], order=order)) for order in (1, -1))
    assert 'target is "the thing with least a", but "the thing with least b" fits as well' in str(first)
    assert first.text == second.text
    assert first.verdict == "unsure"


def test_the_verdict_covers_the_choice_of_object():
    by_b = [([(9, 8), (2, 5 + k), (7, 1)], 2) for k in range(3)]
    assert knomic.learn(choices(ALIKE + by_b, by_b + ALIKE)).verdict == "holds"
    assert knomic.learn(choices(ALIKE + by_b, ALIKE)).verdict == "unsure"


def test_a_derived_field_may_use_ignored_ones():
    steps = [([(k, 9), (3 + k % 2, 4), (9, k)], 1) for k in range(3)] + [([(6, 7), (1, 6), (5, 5)], 1)]
    hints = knomic.Hints(["thing.a", "thing.b"], derived={"thing.size": "max(thing.a, thing.b) + thing.a"})
    learned = knomic.learn(choices(steps, steps[::-1]), hints=hints)
    assert "let target = the thing with least max(a, b) + a" in str(learned)
    assert learned.agreement.action_agreement == 1


@pytest.mark.parametrize("things", [[], [{"id": 1}], [{"id": None, "a": None}], [{"tag": "x"}, {"tag": "x"}]])
def test_lists_that_tell_nothing_are_declared_and_left_alone(things):
    table = pa.table({"sensor.thing": [things] * 20, "sensor.x": range(20), "action.u": range(0, 40, 2)})
    with knomic.learn(table).agent() as agent:
        assert agent.step({"thing": things, "x": 30}) == {"u": 60}


def test_a_product_whose_rounding_often_ties_is_exact():
    assert "dose = round(target.weight * mg_per_kg, 0.1)" in str(knomic.learn(demonstrations(Triage, 4, 10)))


def test_a_pick_that_later_ones_leave_no_choice_to_is_dropped(monkeypatch):
    monkeypatch.setattr("knomic.learning.objects.perception.Survey.run", lambda _: [])  # only to save time
    picks = perceived(knomic.read_traces(demonstrations(Lift, 4, 3))).picks.values()
    assert picks
    assert "the calls with most abs(floor - mean over calls of floor)" not in map(words, picks)


def test_keys_of_few_values_are_unsure_until_a_tie_is_shown():
    apart = [([(k % 3, 5), (3, 4 + 2 * (k % 2))][:: 1 - 2 * (k > 1)], int(k > 1)) for k in range(4)]
    learned = knomic.learn(choices(apart, apart[::-1]))
    assert '"the thing with least a". Two are likely to tie' in str(learned)
    assert learned.verdict == "unsure"
    tied = [([(k % 3, 4 + 2 * k), (k % 3, 2 + 2 * k), (3, 1)], 1) for k in range(4)]
    learned = knomic.learn(choices(apart + tied, tied + apart))
    assert "the thing with least a, then least b\n" in str(learned)
    assert "likely to tie" not in str(learned)


ODDITIES = {
    "ids of 64 bits": lambda things, _: [each | {"id": 2**60 + each["id"]} for each in things],
    "ids that are text": lambda things, _: [each | {"id": f"c{each['id'] % 97}"} for each in things],
    "ids that repeat": lambda things, _: [each | {"id": 20 + each["id"] % 3} for each in things],
    "some ids absent": lambda things, _: [things[0] | {"id": None}, *things[1:]],
    "each listed twice": lambda things, _: things * 2,
    "a field always absent": lambda things, _: [each | {"b": None} for each in things],
    "often empty": lambda things, step: things * (step % 3 > 0),
}


@pytest.mark.parametrize("steps", [1, 12])
@pytest.mark.parametrize("oddity", ODDITIES)
def test_odd_lists_give_the_same_pick_in_any_order(oddity, steps):
    def tables(order):
        rng, rows = random.Random(0), []
        for step in range(24):
            things = [{"id": k, "a": rng.random(), "b": rng.random()} for k in rng.sample(range(10, 99), 4)]
            things = ODDITIES[oddity](things, step)
            taken = min(things, key=lambda each: each["a"], default={"id": None})
            rows.append({"sensor.thing": things[::order], "action.take": taken["id"]})
        return [pa.Table.from_pylist(rows[start : start + steps]) for start in range(0, 24, steps)]

    first, second = (knomic.learn(tables(order)) for order in (1, -1))
    assert "let target = the thing with least a\n" in str(first)
    assert "take = target.id" in str(first)
    assert str(first) == str(second)


def test_a_check_that_often_passes_at_once_is_still_what_a_sloppy_expert_waits_for():
    learned = knomic.learn(demonstrations(NodePatch, 8, 12, sloppy=True))
    assert "ends when no node where healthy = false\n" in str(learned)


def test_a_held_pick_is_recorded_and_learned_though_ids_repeat(tmp_path):
    def demonstrate(seed, count, act):
        rng = random.Random(seed)
        for _ in range(6):
            things = [
                {"id": k, "a": rng.random(), "at": rng.random()} for k in rng.sample(range(9, 99), count)
            ]
            job = min(things, key=lambda each: each["a"])
            things.append({"id": job["id"], "a": 1 + rng.random(), "at": rng.random()})
            for step in range(4):
                act({"thing": things, "ready": step < 3}, job if step < 3 else None)
                things = [*things, {"id": 100 + step, "a": -rng.random(), "at": rng.random()}]

    with knomic.Recorder(tmp_path / "run.parquet") as recorder:
        demonstrate(
            0,
            4,
            lambda seen, job: recorder.add(
                sensors=seen,
                actions={"take": job and job["id"], "go": job and job["at"]},
                operator="fetch" if job else "rest",
            ),
        )
    sent, wanted = [], []
    with knomic.learn(tmp_path / "run.parquet").agent() as agent:

        def step(seen, job):
            sent.append(agent.step(seen))
            wanted.append({"take": job["id"], "go": job["at"]} if job else {})

        demonstrate(1, 9, step)
    assert sent == wanted


def test_a_dearer_key_that_fits_is_a_doubt_only_if_it_differs_in_a_larger_crowd():
    def learned(shift):
        steps = [([(10 * k + n, 99 - shift * k - 2 * n) for n in (2, 0, 5)], 1) for k in range(4)]
        return knomic.learn(choices(steps, steps[::-1]))

    apart, together = learned(-20), learned(20)
    assert 'is "the thing with least a", but "the thing with most b" fits as well' in str(apart)
    assert apart.verdict == "unsure"
    assert "fits as well" not in str(together)
    assert together.verdict == "holds"


def test_of_two_keys_that_fit_the_one_with_no_other_use_is_taken():
    for used, other in ("ab", "ba"):
        tables = choices(ALIKE, ALIKE[::-1])
        for k, table in enumerate(tables):
            rows = zip(table["sensor.thing"].to_pylist(), table["action.take"].to_pylist(), strict=True)
            copied = [each[used] for things, taken in rows for each in things if each["id"] == taken]
            tables[k] = table.append_column("action.size", pa.array(copied))
        assert f"let target = the thing with least {other}\n" in str(knomic.learn(tables))


def test_an_object_that_was_always_on_one_side_is_closed_in_on_from_the_other_too():
    rng = random.Random(0)

    def demonstrate(gap, act):
        for _ in range(25):
            near = abs(gap) < 0.1
            things = [{"gap": e, "ripe": e == gap} for e in (gap, rng.uniform(-9, 9), rng.uniform(-9, 9))]
            act(things, "grip" if near else "align", {"move": 0.0 if near else 0.3 * gap, "grip": near})
            gap *= 1 if near else 0.7

    tables = []
    for gap in (3.0, 4.4, 1.9, 5.3):
        tables.append(rows := [])
        demonstrate(
            gap,
            lambda things, stage, sent, rows=rows: rows.append(
                {"sensor.thing": things, "operator": stage} | {f"action.{k}": v for k, v in sent.items()}
            ),
        )
    stages = []
    with knomic.learn([pa.Table.from_pylist(each) for each in tables]).agent() as agent:
        demonstrate(-3.0, lambda things, stage, _: stages.append(agent.step({"thing": things})["grip"]))
    assert stages[:9] == [False] * 9
    assert stages[-1]


def test_a_test_that_stood_in_for_being_done_gives_way_to_the_flag():
    picks = perceived(knomic.read_traces(demonstrations(AirDefence, 4, 1))).picks
    assert set(map(words, conjuncts(picks["target"].where))) == {"iff = hostile", "engaged = false"}


def test_a_count_that_every_operator_goes_by_is_shared_though_a_late_expert_seems_to_hold_its_command():
    program = str(knomic.learn(demonstrations(Triage, 8, draw=500, sloppy=True)).program)
    assert "last divert" not in program and "divert = exam_done" not in program


@pytest.mark.parametrize(
    ("made", "expected"),
    [([True, False, False], "abs(y + 4) < 2 and x > -10 and x <= 40"), ([True, False, True], None)],
)
def test_a_rare_move_waits_for_as_much_room_on_the_next_track_as_it_was_seen_to(made, expected):
    cars = [[{"x": x, "y": -4.0}, {"x": 5.0, "y": 0.0}] for x in (-13.0, -6.0, 20.0)]
    table = pa.table({"time": [0.0, 1.0, 2.0], "sensor.car": cars, "action.left": made})
    scene = Scene(Timeline.of(knomic.read_traces(table)), "car")
    track = Compare(call("abs", call("+", Field("y"), Const(4))), "<", Const(2))
    where = all_of(track, Compare(Field("x"), ">=", Const(0)), Compare(Field("x"), "<=", Const(40)))
    clear = clearance(scene, np.array(made), where, track)
    assert (clear and words(clear)) == expected
