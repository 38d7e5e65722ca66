"""What the learner gives with no options, on inputs beyond those that were demonstrated."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import knomic
from knomic.commands.learn import command as learn_command

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
UNIX, NANOSECONDS, LARGEST = 1_700_000_000, 1_700_000_000_123_456_789, 2**63 - 1


def frame(**columns):
    """`s_x` is the sensor x, `p_x` the parameter and `a_x` the action."""
    roles = {"s_": "sensor.", "p_": "param.", "a_": "action."}
    return pd.DataFrame({roles[k[:2]] + k[2:] if k[:2] in roles else k: v for k, v in columns.items()})


def last_commands(learned, *steps):
    with learned.agent() as agent:
        return [agent.step(inputs) for inputs in steps][-1]


def assert_generalises(demo, count=4):
    learned = knomic.learn([demo(np.random.default_rng(seed)) for seed in range(count)])
    with learned.agent() as agent:
        fresh = knomic.check(agent, [demo(np.random.default_rng(seed)) for seed in range(10, 18)])
    assert fresh.action_agreement == 1, learned
    return learned


def record(path, rows, **metadata):
    with knomic.Recorder(path, metadata=metadata) as recorder:
        for row in rows.to_dict("records"):
            sensors, actions = (
                {title.removeprefix(role): value for title, value in row.items() if title.startswith(role)}
                for role in ("sensor.", "action.")
            )
            recorder.add(sensors=sensors, actions=actions, operator=row.get("operator"))
    return path


# Tests


def thermostat(seed):
    rng, rows = np.random.default_rng(seed), []
    temp, on, rate = rng.uniform(4, 12), False, 0.0
    for _ in range(400):
        on = temp <= 2 or (on and temp < 8)
        rows.append((temp, on, "heat" if on else "wait"))
        rate += 0.05 * ((0.5 if on else -0.5) - rate)
        temp += rate + 0.01 * rng.normal()
    return pd.DataFrame(rows, columns=["sensor.temp", "action.heater", "operator"])


def test_a_threshold_that_was_crossed_from_one_side_has_one_side():
    learned = knomic.learn([thermostat(seed) for seed in range(4)])
    assert last_commands(learned, {"temp": 6.0}, {"temp": -10.0}, {"temp": -10.0}) == {"heater": True}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("lowest", "far_side"), [(-1.5, True), (-9, False)])
def test_a_band_needs_both_sides_shown(sign, lowest, far_side):
    x = np.random.default_rng(0).uniform(lowest, 9, 300)
    learned = knomic.learn(frame(s_x=sign * x, a_on=abs(x) <= 2))
    assert last_commands(learned, {"x": sign * -8.0}) == {"on": far_side}


def test_a_count_that_skips_its_threshold_has_still_reached_it():
    def demo(wait):
        queue = np.minimum(np.arange(40) // wait, 4)
        return frame(s_queue=queue, operator=np.where(queue == 4, "serve", "wait"), a_open=queue == 4)

    learned = knomic.learn([demo(wait) for wait in (3, 5, 7, 8)])
    assert last_commands(learned, {"queue": 0}, {"queue": 3}, {"queue": 6}) == {"open": True}


@pytest.mark.parametrize("annotated", [False, True])
@pytest.mark.parametrize("seen_absent", [False, True])
def test_absence_differs_from_a_symbol_only_where_it_was_seen_to(annotated, seen_absent):
    others = ["smoke", "heat", "gas", None if seen_absent else "flood"]

    def demo(k):
        status = ["ok"] * (5 + 3 * k) + [others[k % 4]] * 6
        alarm = [each != "ok" for each in status]
        doing = ["alert" if each else "watch" for each in alarm] if annotated else None
        return frame(s_status=status, a_alarm=alarm, operator=doing)

    learned = knomic.learn([demo(k) for k in range(8)])
    assert last_commands(learned, {"status": "ok"}, {"status": "quake"}) == {"alarm": True}
    assert last_commands(learned, {"status": "ok"}, {}).get("alarm", False) == seen_absent


@pytest.fixture(scope="module")
def potter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiln")
    tutorial = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
    (kiln := folder / "kiln.py").write_text(re.search(r"# kiln\.py\n(.*?)```", tutorial, re.DOTALL)[1])
    knomic.record(kiln, f"{kiln}:Potter", folder / "runs", range(4))
    return knomic.learn(folder / "runs")


def firing(*temperatures):
    return [{"temperature": float(each), "peak": 900, "soak-time": 30} for each in temperatures]


def test_the_kiln_stops_heating_after_an_overshoot(potter):
    with potter.agent() as agent:
        for inputs in firing(20, 800, 990):
            agent.step(inputs)
        assert agent.operators == ("fire", "soak")


# Commands


@pytest.mark.parametrize(("temperature", "power"), [(500, 100), (880, 40), (990, 0)])
def test_the_kiln_keeps_to_its_declared_power(potter, temperature, power):
    assert last_commands(potter, *firing(20, 875, temperature))["power"] == power


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"low": 0, "high": 100}, [0, 100]),
        ({"high": 100}, [-50, 100]),
        ({"low": 0, "high": 360, "cyclic": True}, [310, 40]),
        ({"low": 0, "high": 30}, [0, 400]),  # the expert itself went higher
    ],
)
def test_a_declared_range_holds_where_it_was_never_reached(tmp_path, classic, declared, expected):
    x = np.random.default_rng(0).uniform(20, 60, 50)
    trace = record(tmp_path / "a.parquet", frame(s_x=x, a_u=x), ranges={"u": declared})
    learned = knomic.learn(trace, classic=classic)
    assert [last_commands(learned, {"x": x})["u"] for x in (-50.0, 400.0)] == expected


@pytest.mark.parametrize("ranges", ["wide", {"u": [0, 1]}, {"u": {"low": "a"}}, {"u": {"low": 2, "high": 1}}])
def test_a_malformed_range_is_refused(tmp_path, ranges):
    with pytest.raises(knomic.KnomicError, match=r'a\.parquet: the metadata "ranges"'):
        knomic.learn(record(tmp_path / "a.parquet", frame(s_x=[1.0], a_u=[1.0]), ranges=ranges))


@pytest.mark.parametrize("limit", [2.0, 1.23456789])
def test_an_approximated_law_keeps_to_its_saturation(limit):
    angle, spin = np.random.default_rng(0).uniform(-3, 3, (2, 1000))
    swing = -0.2 * spin * (0.5 * spin**2 + 15 * (np.cos(angle) - 1))
    torque = np.clip(np.where(abs(angle) < 0.5, -10 * angle - 2 * spin, swing), -limit, limit)
    with knomic.learn(frame(s_angle=angle, s_spin=spin, a_torque=torque)).agent() as agent:
        points = np.random.default_rng(1).uniform(-9, 9, (500, 2)).tolist()
        assert max(abs(agent.step({"angle": a, "spin": s})["torque"]) for a, s in points) == limit


@pytest.mark.parametrize("tops", [(40.0,) * 4, (30.0, 35.0, 45.0, 50.0)])
def test_a_limit_that_one_operator_shows_holds_in_another(tops):
    def demo(k, top):
        gap, far = np.geomspace(200 + 17 * k, 1, 60), np.arange(60) < 24 + k
        gap = np.where(far, gap + 30, gap / 3)
        speed = np.minimum(3 * gap, top)
        return frame(s_gap=gap, s_far=far, p_top=top, a_speed=speed, operator=np.where(far, "rush", "dock"))

    learned = knomic.learn([demo(k, top) for k, top in enumerate(tops)])
    assert last_commands(learned, *({"gap": 90.0, "far": far, "top": 40.0} for far in (True, False))) == {
        "speed": 40
    }


def test_the_furthest_that_a_command_went_is_no_limit():
    x = np.random.default_rng(0).integers(1, 20, 200)
    assert last_commands(knomic.learn(frame(s_x=x, a_u=2 * x)), {"x": 500}) == {"u": 1000}


# Large values


def clock(rng, origin, second):
    """A hundred seconds of some day in a year."""
    return origin + (int(rng.integers(3 * 10**7)) + np.arange(100)) * second


CLOCKS = pytest.mark.parametrize(
    ("origin", "second"), [(UNIX, 1), (UNIX + 0.25, 1.0), (UNIX * 1000, 1000), (NANOSECONDS, 10**9)]
)


@CLOCKS
@pytest.mark.parametrize("early", [0, 10])
def test_a_deadline_is_compared_with_the_time(origin, second, early):
    def demo(rng):
        now = clock(rng, origin, second)
        deadline = now[rng.integers(20, 80)] + rng.integers(2)
        return frame(s_now=now, p_deadline=deadline, a_go=now >= deadline - early * second)

    learned = assert_generalises(demo, 6)
    assert "deadline" in str(learned)


@CLOCKS
@pytest.mark.parametrize("law", ["offset", "tiny offset", "delay", "time left"])
def test_a_law_on_a_large_value_is_exact(origin, second, law):
    def demo(rng):
        now, delay = clock(rng, origin, second), rng.integers(1, 60, 100)
        due = now + delay * second
        if law == "time left":
            return frame(s_now=now, s_due=due, a_u=due - now)
        return frame(
            s_now=now, s_delay=delay, a_u={"offset": now + 30 * second, "delay": due}.get(law, now + 1)
        )

    learned, unseen = assert_generalises(demo), demo(np.random.default_rng(99)).to_dict("records")[7]
    inputs = {title.partition(".")[2]: value for title, value in unseen.items()}
    assert last_commands(learned, inputs) == {"u": unseen["action.u"]}


@pytest.mark.parametrize("places", [6, 15])
@pytest.mark.parametrize("gain", [0, 2e-6])
def test_a_small_step_on_a_coordinate_is_kept(places, gain):
    rng = np.random.default_rng(0)
    lat, speed = (47.6 + rng.uniform(0, 1e-3, 300)).round(places), rng.integers(0, 9, 300)
    learned = knomic.learn(frame(s_lat=lat, s_speed=speed, a_goto=(lat + 1e-5 + gain * speed).round(places)))
    sent = last_commands(learned, {"lat": -33.9, "speed": 5})["goto"]
    assert sent == pytest.approx(-33.9 + 1e-5 + 5 * gain, abs=1e-9)


def test_an_approximated_law_on_a_large_value_stays_near():
    x = np.random.default_rng(0).uniform(0, 3, 400)
    learned = knomic.learn(frame(s_x=x, a_u=1_712_345_678 + 10 * np.sin(x)))
    assert last_commands(learned, {"x": 1.0})["u"] == pytest.approx(1_712_345_686.4, abs=0.5)


@pytest.mark.parametrize("largest", [LARGEST, -LARGEST, 2**64 - 1, 2**32 - 1, 1.7e308])
def test_one_cell_at_the_largest_number_changes_nothing(largest):
    distance = [random.Random(k).randrange(200) for k in range(300)]
    distance[17] = largest
    speed = [min(max(2 * each + 1, 0), 300) for each in distance]
    learned = knomic.learn(frame(s_range=distance, a_brake=[each < 50 for each in distance], a_speed=speed))
    assert learned.agreement.action_agreement > 0.99
    for distance in set(range(30, 70)) - {49, 50}:
        assert last_commands(learned, {"range": distance}) == {
            "brake": distance < 50,
            "speed": 2 * distance + 1,
        }


def test_a_vast_identifier_is_passed_on_unrounded():
    ids = 2**62 + np.random.default_rng(0).integers(0, 100, (2, 60))
    learned = knomic.learn(frame(s_friend=ids[0], s_foe=ids[1], a_aim=ids[1]))
    assert last_commands(learned, {"friend": 2**62, "foe": 2**62 + 501}) == {"aim": 2**62 + 501}


@pytest.mark.parametrize(("origin", "tick"), [(UNIX, 0.1), (NANOSECONDS, 10**8)])
@pytest.mark.parametrize("steps", [7, 23])
def test_a_timer_runs_on_a_large_clock(origin, tick, steps):
    def demo(rng):
        start = rng.integers(3, 30)
        doing = np.array(["wait"] * start + ["heat"] * steps + ["rest"] * (100 - start - steps))
        return frame(
            time=clock(rng, origin, tick), s_go=doing != "wait", operator=doing, a_on=doing == "heat"
        )

    assert_generalises(demo)


@pytest.mark.parametrize(
    ("origin", "second", "error"), [(UNIX, 1.0, 1), (NANOSECONDS, 10**9, 1), (47.6, 1e-9, 1e-6)]
)
@pytest.mark.parametrize("rows", [1, 100])
def test_check_sees_a_small_error_in_a_large_value(origin, second, error, rows):
    times = [clock(np.random.default_rng(seed), origin, second)[:rows] for seed in range(8)]
    with knomic.learn([frame(s_now=now, a_u=now) for now in times]).agent() as agent:
        rates = [
            knomic.check(agent, [frame(s_now=now, a_u=now + off) for now in times]).action_agreement
            for off in (0, error)
        ]
    assert rates == [1, 0]


# Failed episodes


def landing(seed, crash=False):
    """Descend to 50 and stop. A crash goes on down."""
    rng = np.random.default_rng(seed)
    height = np.arange(rng.uniform(200, 400), -60, -rng.uniform(4, 7))
    stopped = (height <= 50) & (not crash)
    height[stopped] = height[stopped.argmax()]
    return frame(s_height=height, operator=np.where(stopped, "stop", "descend"), a_brake=stopped)


def landings(folder, succeeded, failed, crash=True):
    outcomes = [True] * succeeded + [False] * failed
    return [
        record(folder / f"{k}.parquet", landing(k, crash and not success), outcome={"success": success})
        for k, success in enumerate(outcomes)
    ]


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize(("succeeded", "failed"), [(3, 1), (1, 1), (3, 5), (2, 5)])
def test_failures_are_named_and_bend_no_rule(tmp_path, succeeded, failed, classic):
    files = landings(tmp_path, succeeded, failed)
    learned = knomic.learn(files, classic=classic)
    assert [file.name in str(learned) for file in files] == [False] * succeeded + [True] * failed
    if not classic or succeeded > 2:
        alone = knomic.learn(files[:succeeded], classic=classic)
        assert str(learned).startswith(str(alone).partition("\n\n")[0])


@pytest.mark.parametrize("succeeded", [0, 1])
def test_an_expert_that_loses_by_chance_is_still_learned(tmp_path, succeeded):
    learned = knomic.learn(landings(tmp_path, succeeded, 5, crash=False))
    assert f"Failed: 5 of {5 + succeeded} demonstrations" in str(learned)
    assert [last_commands(learned, {"height": 99.0}, {"height": h})["brake"] for h in (55.0, 45.0)] == [
        False,
        True,
    ]


def gusty_landing(seed, gust, named=True):
    """A gust of over 30 holds the descent up, in an operator of its own if it is `named`."""
    rng, rows = np.random.default_rng(seed), []
    height, rate, onset = rng.uniform(200, 400), rng.uniform(4, 7), rng.integers(5, 20)
    while sum(row[0] == "stop" for row in rows) < 5:
        wind = rng.uniform(35, 50) if gust and 0 <= len(rows) - onset < 4 + seed % 5 else rng.uniform(0, 25)
        doing = "stop" if height <= 50 else "hover" if wind > 30 else "descend"
        rows.append((doing if named or doing == "stop" else "descend", height, wind, doing != "descend"))
        height -= rate * (doing == "descend")
    operator, height, wind, brake = map(np.array, zip(*rows, strict=True))
    return frame(s_height=height, s_wind=wind, operator=operator, a_brake=brake)


@pytest.mark.parametrize(
    ("succeeded", "gusty", "crashed", "named"),
    [(2, 6, 0, True), (2, 6, 0, False), (3, 5, 0, False), (4, 3, 0, True), (3, 2, 1, True)],
)
def test_what_only_failures_show_is_learned(tmp_path, succeeded, gusty, crashed, named):
    flights = [gusty_landing(k, k >= succeeded, named) for k in range(succeeded + gusty)]
    flights += [landing(20, crash=True).assign(**{"sensor.wind": 5.0})] * crashed
    files = [
        record(tmp_path / f"{k}.parquet", each, outcome={"success": k < succeeded})
        for k, each in enumerate(flights)
    ]
    learned = knomic.learn(files)
    assert learned.failures_used
    assert learned.failures_left_out == tuple(map(str, files[succeeded + gusty :]))
    calm = {"height": 150.0, "wind": 5.0}
    brakes = [
        last_commands(learned, calm, calm | each)["brake"] for each in ({}, {"wind": 45.0}, {"height": 45.0})
    ]
    assert brakes == [False, True, True]


@pytest.mark.parametrize(("succeeded", "failed", "wreck"), [(2, 5, False), (2, 5, True), (4, 2, True)])
def test_a_coincidence_does_not_reconcile_failures_with_the_rest(tmp_path, succeeded, failed, wreck):
    files = []
    for k in range(succeeded + failed):
        flight = landing(k, crash=k >= succeeded).assign(**{"param.tail": k})
        flight.loc[wreck & (flight["sensor.height"] < 0), "operator"] = "tumble"
        files.append(record(tmp_path / f"{k}.parquet", flight, outcome={"success": k < succeeded}))
    learned = knomic.learn(files)
    assert not learned.failures_used
    assert last_commands(learned, {"height": 99.0, "tail": 5}, {"height": 45.0, "tail": 5})["brake"]


def test_failures_are_in_the_json(tmp_path):
    files = landings(tmp_path, 3, 1)
    result = CliRunner().invoke(learn_command, [*map(str, files), "-o", str(tmp_path / "a.soar"), "--json"])
    facts = json.loads(result.stdout)
    assert (facts["failed"], facts["failures_used"], facts["action_agreement"]) == ([str(files[3])], False, 1)


def test_the_online_learner_leaves_failures_out(tmp_path):
    files, learner = landings(tmp_path, 3, 1), knomic.Learner()
    reports = [str(learner.add_episode(file)) for file in reversed(files)]
    assert ["3.parquet ended in failure" in each for each in reports] == [True, False, False, False]
    assert learner.learned().text == knomic.learn(files).text
    learner.add(sensors={"height": 0.0}, actions={"brake": False}, operator="dive")
    learner.end_episode(success=False)
    assert "Failed: episode 5" in str(learner.learned())
    assert "dive" not in learner.learned().text
