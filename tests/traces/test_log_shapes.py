"""The shapes that logs come in, and what is implausible in them."""

import json
import random
from datetime import UTC, datetime, timedelta
from math import sin
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from knomic import KnomicError, annotate, learn, read_traces
from knomic.traces.logs.formats import text as text_format
from tests.traces.helpers import contents, operators, values

TEMP = [round(20 + 4 * sin(k / 3 + 1), 1) for k in range(40)]
HEATER = [int(each < 20) for each in TEMP]
ROWS = list(zip(range(40), TEMP, HEATER, strict=True))


def table(header, rows):
    return "".join(",".join("" if c is None else str(c) for c in row) + "\n" for row in [[header], *rows])


def on_change(cells):
    return [cell if k == 0 or cell != cells[k - 1] else None for k, cell in enumerate(cells)]


def lengths(trace):
    return sorted(each.stop - each.start for each in trace.episodes)


def is_the_thermostat(trace):
    return (list(trace.inputs), values(trace, "temp"), values(trace, "heater")) == (["temp"], TEMP, HEATER)


STATE = table("time,temp", [(t, x) for t, x, _ in ROWS])
COMMAND = table("time,heater", [(t + 0.1, u) for t, _, u in ROWS])
CHANGES = [(t + 0.1, u) for t, u in enumerate(on_change(HEATER)) if u is not None]
TAGS = [row for t, x, u in ROWS for row in ((t, "temp", x), (t, "heater", u))]
SCANS = [row for t, x, u in ROWS for row in ((t, x, None), (t + 0.1, None, u))]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (table("time,temp,heater", ROWS[::-1]), ""),
        (table("time,temp,heater", [*ROWS[:9], ROWS[10], ROWS[9], *ROWS[11:]]), ""),
        (table("time,temp,heater", [ROWS[1], ROWS[0], *ROWS[2:]]), ""),
        (table("time,temp,heater", ROWS[20:] + ROWS[:20]), ""),
        (table("time,temp,heater", random.Random(0).sample(ROWS, 40)), ""),
        (table("time,temp,temp,heater", [(t, x, x, u) for t, x, u in ROWS]), ""),
        (table("", ROWS)[1:], "--names time,temp,heater"),
        (table("Boiler 3", ROWS), "--names time,temp,heater"),
        (table("a,b,c", ROWS), "--names time,temp,heater"),
        (table("time,temp,heater", ROWS).replace(",", "  "), ""),
        (table("seq,timestamp,temp,heater", [(t + 7, 1.7e12 + 1000 * t, x, u) for t, x, u in ROWS]), ""),
        (table("stamp.sec,stamp.nanosec,temp,heater", [(t, 0, x, u) for t, x, u in ROWS]), ""),
        (table("time,tag,value", TAGS), ""),
        (table("time,tag,value", TAGS[::-1]), ""),
        (table("time,tag,value", sorted(TAGS, key=lambda row: row[1])), ""),
        (
            table("entity_id,state,last_changed", [(n, v, f"2024-01-01T00:00:{t:02}Z") for t, n, v in TAGS]),
            "",
        ),
        (table("time,tag,value", [(0, "TEMP", TEMP[0]), *TAGS[1:]]), ""),
        (table(",temp,heater", [(f"2024-01-01 00:00:{t:02}", x, u) for t, x, u in ROWS]), ""),
        (table("time,temp,heater", [(f"0 days 00:00:{t:02}", x, u) for t, x, u in ROWS]), ""),
        (table("wann,was,wert", TAGS), "--time wann --tag was --value wert"),
        (table("time,TagName,Value,Quality", [(*row, "Good") for row in TAGS]), ""),
        (table("time,tag,value", [*TAGS[::2], *((t, "heater", u) for t, u in CHANGES)]), ""),
        (table("time,temp,time,heater", [(t, x, t + 0.1, u) for t, x, u in ROWS]), ""),
        (
            table("time,temp,heater", zip(range(40), on_change(TEMP), on_change(HEATER), strict=True)),
            "--hold",
        ),
        (table("time,temp,heater", SCANS), "--hold"),
        (table("time,temp,heater", sorted([*SCANS[::2], *((t, None, u) for t, u in CHANGES)])), "--hold"),
        ({"state.csv": STATE, "command.csv": COMMAND}, "--join"),
        ({"state.csv": STATE, "command.csv": table("time,heater", CHANGES)}, "--join --hold"),
        (
            {"state.csv": STATE, "command.csv": table("t_ms,heater", [(1000 * t, u) for t, _, u in ROWS])},
            "--join",
        ),
    ],
    ids=lambda each: each[:28] if isinstance(each, str) else "files",
)
def test_each_shape_gives_the_same_steps(imported, text, options):
    trace = imported(text, f"--action heater {options}")
    assert is_the_thermostat(trace)
    assert [round(each) for each in trace.time] == list(range(40))


def test_a_sparse_export_learns_the_rule_of_the_dense_one(imported):
    dense = learn(imported(table("time,temp,heater", ROWS), "--action heater")).program
    sparse = table("time,temp,heater", zip(range(40), on_change(TEMP), on_change(HEATER), strict=True))
    assert learn(imported(sparse, "--action heater --hold")).program == dense


def test_hold_leaves_a_command_that_is_issued_now_and_then(imported):
    fire = [True if k % 5 == 0 else None for k in range(40)]
    text = table("time,temp,fire", zip(range(40), on_change(TEMP), fire, strict=True))
    assert values(imported(text, "--action fire --hold"), "fire") == fire


@pytest.mark.parametrize("seed", range(3))
def test_a_joined_row_has_the_last_reading_before_its_command(imported, seed):
    draw = random.Random(seed)
    readings, commands = (sorted(draw.sample(range(1000), count)) for count in (45, 30))
    logs = {
        "a.csv": table("t_ms,at", zip(readings, readings, strict=True)),
        "b.csv": table("t_ms,u", zip(commands, commands, strict=True)),
    }
    trace = imported(logs, "--join --action u")
    assert values(trace, "u") == commands
    assert values(trace, "at") == [max((r for r in readings if r <= c), default=None) for c in commands]


def test_a_silent_topic_is_absent_but_a_mode_stands(imported):
    logs = {
        "state.csv": table("time,temp", [(t, x) for t, x, _ in ROWS if not 10 < t < 30]),
        "mode.csv": "time,mode\n0,auto\n35,manual\n",
        "command.csv": COMMAND,
    }
    trace = imported(logs, "--join --action heater")
    assert values(trace, "temp") == TEMP[:11] + TEMP[10:11] * 3 + [None] * 16 + TEMP[30:]
    assert values(trace, "mode") == ["auto"] * 35 + ["manual"] * 5
    assert "silent: 'state'" in imported.output
    assert values(imported(logs, "--join --action heater --max-age 0.5"), "temp").count(None) == 19
    assert None not in values(imported(logs, "--join --action heater --hold"), "temp")


def test_joining_keeps_episodes_and_shared_names_apart(imported):
    logs = {
        "left.csv": "episode,time,x\na,0,1\na,1,2\nb,0.5,3\n",
        "right.csv": "episode,time,x,u\na,0,5,1\na,1,6,2\nb,0,7,3\nb,1,8,4\n",
    }
    trace = imported(logs, "--join --action u")
    seen = sorted(zip(values(trace, "u"), values(trace, "left.x"), values(trace, "right.x"), strict=True))
    assert seen == [(1, 1, 5), (2, 2, 6), (3, None, 7), (4, 3, 8)]


def test_commands_that_come_together_share_a_row(imported):
    fan = table("time,fan", [(t + 0.11, 1 - u) for t, _, u in ROWS])
    trace = imported(
        {"state.csv": STATE, "a.csv": COMMAND, "b.csv": fan}, "--join --action heater --action fan"
    )
    assert is_the_thermostat(trace)
    assert values(trace, "fan") == [1 - each for each in HEATER]


def test_a_rare_command_gets_the_steps_without_it(imported):
    logs = {"state.csv": STATE, "gun.csv": "time,fire\n3.1,true\n20.1,true\n"}
    assert (len(imported(logs, "--join --action fire")), "--rate" in imported.output) == (2, True)
    fire = values(imported(logs, "--join --action fire --rate 1"), "fire")
    assert (len(fire), [k for k, each in enumerate(fire) if each]) == (40, [3, 20])


def test_tags_have_their_own_types_units_and_quality(imported):
    rows = [(0, "level", 1.5, "m", "Good"), (0, "mode", "auto", "", "Good"), (0, "pump", "true", "", "Good")]
    rows += [(1, "level", 0, "m", "Bad"), (1, "pump", "false", "", "Good")]
    trace = imported(table("time,tag,value,unit,quality", rows), "--action pump")
    assert [values(trace, each) for each in ("level", "mode", "pump")] == [
        [1.5, None],
        ["auto"] * 2,
        [True, False],
    ]
    assert trace.inputs["level"].column.unit == "m"


def test_thinning_keeps_rare_commands_and_all_the_reward(imported, tmp_path):
    rows = [(k / 100, k % 7, k, "true" if k == 55 else None, 1) for k in range(100)]
    trace = imported(table("time,x,u,fire,reward", rows), "--action u --action fire --rate 10")
    assert values(trace, "u") == sorted([*range(0, 100, 10), 55])
    assert sum(pq.read_table(tmp_path / "out.parquet")["reward"].to_pylist()) == 100


@pytest.mark.parametrize(
    ("name", "cells", "options"),
    [
        ("done", [False] * 4 + [True], ""),
        ("done", [False] * 4 + [True], "--episode done"),
        ("fin", [0] * 4 + [1], "--episode fin"),
        ("fin", [None] * 3 + [1, 1], "--episode-end fin"),
        ("is_first", [True] + [False] * 4, ""),
        ("reset", [1] + [0] * 4, "--episode-start reset"),
    ],
)
def test_a_flag_splits_the_episodes(imported, name, cells, options):
    trace = imported(
        table(f"temp,heater,{name}", zip(TEMP, HEATER, cells * 8, strict=True)), f"--action heater {options}"
    )
    assert (lengths(trace), list(trace.inputs)) == ([5] * 8, ["temp"])


@pytest.mark.parametrize("minutes", [10, 60])
@pytest.mark.parametrize("day", [(3, 30), (10, 26)])
@pytest.mark.parametrize("direction", [1, -1])
def test_local_time_across_a_clock_change(imported, minutes, day, direction):
    start, zone = datetime(2024, *day, 22, tzinfo=UTC), ZoneInfo("Europe/Berlin")
    rows = [
        (f"{(start + timedelta(minutes=minutes * t)).astimezone(zone):%d.%m.%Y %H:%M}", x, u)
        for t, x, u in ROWS
    ]
    text = table("time,temp,heater", rows[::direction])
    trace = imported(text, "--action heater --time-zone Europe/Berlin")
    assert is_the_thermostat(trace)
    assert trace.time.tolist() == [60 * minutes * t for t in range(40)]
    if minutes == 10:
        assert "--time-zone" in f"{imported(text, '--action heater')} {imported.output}"


@pytest.mark.parametrize(
    "cell",
    ["[1.5, -2]", "[ 1.5 -2. ]", "(1.5, -2)", "array([1.5, -2.], dtype=float32)", "array('d', [1.5, -2.0])"],
)
def test_a_vector_in_a_cell(imported, cell):
    trace = imported(f'at,action\n"{cell}","{cell}"\n,"{cell}"\n')
    assert (values(trace, "at.1"), values(trace, "action.0")) == ([-2, None], [1.5, 1.5])


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_json_in_a_cell(imported, write):
    text = f"state;note;u\n{write({'pose': {'x': 1}, 'lit': True})};[warn] hot;1\n"
    trace = imported(text, "--action u")
    assert [values(trace, each) for each in trace.inputs] == [["[warn] hot"], [True], [1]]
    assert list(imported(text, "--action u --text state").inputs) == ["note", "state"]


@pytest.mark.parametrize(
    ("text", "options", "remark"),
    [
        (table("time,temp,u", [(5, x, u) for _, x, u in ROWS]), "", "never moves"),
        (table("time,temp,u", [(t // 4, x, u) for t, x, u in ROWS]), "", "the time of the row above"),
        (table("time,temp,u", [(t + 900 * (t > 9), x, u) for t, x, u in ROWS]), "", "--split-on-gap"),
        (table("frame,temp,u", ROWS), "", "Left 'frame' out"),
        (table("nr,temp,u", ROWS), "", "rises by one from row to row"),
        (table("armed,u", [(t > 9, u) for t, _, u in ROWS]), "--episode armed", "wherever it changes"),
        (table("run,temp,u", ROWS), "--episode run", "about a row each"),
        (table("echo,u", zip(HEATER, HEATER, strict=True)), "", "equals the command"),
        ("a [Pa],b [PA],u\n1,2,3\n", "", "--unit 'b=Pa'"),
        ("caf\u00e9,cafe\u0301,u\n1,1,3\n", "", "two Unicode forms"),
        ("x,u\n1,\n,2\n", "", "No row has both"),
        ("gear,u\nUP,1\nUP.,2\n", "", "look alike"),
        ("x,x,u\n1,2,3\n", "", "'x_2'"),
    ],
    ids=lambda each: each[:20],
)
def test_the_implausible_is_remarked_on(imported, text, options, remark):
    imported(text, f"--action u {options}")
    assert remark in imported.output


def test_the_cures_work(imported):
    assert list(imported(table("frame,temp,u", ROWS), "--action u --sensor '*' --sensor frame").inputs) == [
        "frame",
        "temp",
    ]
    assert lengths(imported(table("time,temp,u", ROWS[:9] + ROWS[20:]), "--action u --split-on-gap 5")) == [
        9,
        20,
    ]
    twice = table("time,temp,u", ROWS[:30] + ROWS[10:])
    assert [lengths(imported(twice, f"--action u {e}")) for e in ("--split-on-restart", "--sort")] == [
        [30, 30],
        [60],
    ]
    assert imported(table("time,temp,u", [(5, x, u) for _, x, u in ROWS]), "--action u").time[-1] == 39
    assert values(imported(table("time,temp,u", ROWS[::-1]), "--action u --sensor time"), "time")[0] == 39


def test_a_delay_is_not_taken_for_the_time(imported):
    assert (
        values(imported(table("time_ms,u", zip(TEMP, HEATER, strict=True)), "--action u"), "time_ms") == TEMP
    )


@pytest.mark.parametrize(
    ("logs", "options", "message"),
    [
        ({"a.csv": STATE, "b.csv": COMMAND}, "--join", "Likely commands: --action heater"),
        ({"a.csv": STATE, "b.csv": COMMAND}, "--action heater", "add --join"),
        ({"a.csv": "temp\n1\n", "b.csv": COMMAND}, "--join --action heater", "has no time"),
        (
            {"a.csv": "time,x\n1700000000,1\n1700000001,2\n", "b.csv": COMMAND},
            "--join --action heater",
            "one clock",
        ),
        ({"a.csv": "time,x\n0,1\n1,2\n2,ERR\n", "b.csv": COMMAND}, "--join --action heater", "a.csv, row 4"),
        ("time,u\n2024-03-31 02:30,1\n", "--action u --time-zone Europe/Berlin", "skipped"),
        ("time,u\n2024-03-31 02:30,1\n", "--action u --time-zone Mars", "no zone 'Mars'"),
        (COMMAND, "--action heater --rate 0", "above zero"),
        ("x,u\n1,2\n", "--action u --rate 5", "needs a time"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "files",
)
def test_mistakes_are_named(imported, logs, options, message):
    assert message in imported(logs, options)


def test_operators_in_two_unicode_forms_are_one(tmp_path):
    names = ["caf\u00e9", "cafe\u0301", "caf\u00e9"]
    (tmp_path / "a.csv").write_text(
        table("operator,sensor.x", zip(names, range(3), strict=True)), encoding="utf-8"
    )
    for source in (tmp_path / "a.csv", pa.table({"operator": names, "sensor.x": range(3)})):
        assert operators(read_traces(source)) == ["caf\u00e9"] * 3


@pytest.mark.parametrize("first", ["start", "s", "O"])
def test_a_bad_first_mark_is_no_unit(tmp_path, first):
    (tmp_path / "a.csv").write_text(table("time,sensor.temp,action.heater", ROWS))
    (tmp_path / "marks.csv").write_text(f"time,operator\n{first},warm\n5,cool\n")
    with pytest.raises(KnomicError, match="line 2"):
        annotate(tmp_path / "a.csv", tmp_path / "marks.csv", tmp_path / "out")


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_a_long_log_reads_as_a_short_one_does(imported, monkeypatch, name):
    """Arrow parses the regular blocks of a long one."""
    rows = [
        {
            "time": t / 8,
            "x": t * 0.25,
            "n": t % 5,
            "late": t % 3 + (t > 1500) / 2,
            "day": "2024-01-02",
            "u": t % 2,
        }
        for t in range(2000)
    ]
    rows[1200]["x"], rows[1300]["day"], rows[1400]["n"] = None, "a b", "NA"
    lines = table(",".join(rows[0]), [each.values() for each in rows]).splitlines(keepends=True)
    lines[1250:1250] = ["# a remark\n", ",,,,,\n", lines[0], '156.1,1,1,1,"two\nlines",1\n']
    if name == "log.jsonl":
        lines = [json.dumps(each) + "\n" for each in rows]
        lines[1250:1250] = ["# a remark\n", "\n"]
    text = "".join(lines) + lines[-1][:9]
    monkeypatch.setattr(text_format, "BLOCK_SIZE", 500)
    long, report = imported(text, "--action u", name), imported.output
    bad = "".join([*lines[:1700], lines[1700].replace(",", ",,,"), *lines[1701:]])
    assert f"row {1701 + (name == 'log.csv')}" in imported(bad, "--action u", name)
    monkeypatch.setattr(text_format, "islice", lambda file, _: file)
    assert (contents(imported(text, "--action u", name)), imported.output) == (contents(long), report)


@pytest.mark.parametrize(
    ("first", "summary"),
    [
        ("2024-03-14 08:00:{:02}", [("Total", 800, 20)]),
        ("{}", [("Average", 20.1, 0.5), ("Max:", 24, 1)]),
        ("run", [("Total", None, sum(HEATER))]),
    ],
)
def test_a_summary_below_the_rows_is_no_data(imported, first, summary):
    rows = [(first.format(time), *rest) for time, *rest in ROWS]
    trace = imported(table("stamp,temp,heater", [*rows, *summary]), "--action heater")
    assert values(trace, "heater") == HEATER and "as a summary" in imported.output


def test_a_last_mode_called_max_is_data(imported):
    trace = imported("mode,temp,heater\nlow,1,1\nlow,2,1\nlow,3,1\nmax,4,0\n", "--action heater")
    assert values(trace, "mode")[-1] == "max"


def test_a_word_among_times_is_told_to_be_skipped(imported):
    assert "--skip-row 4`" in imported("time,x,u\n0,1,1\n1,2,0\npause,3,1\n3,4,0\n", "--action u")


def test_words_that_differ_only_in_unseen_characters_are_one(imported):
    trace = imported("mode,u\nwarm\xa0up,1\nwarm up,1\nwarm\xa0up,0\nwarm up\0,0\n", "--action u")
    assert values(trace, "mode") == ["warm up"] * 4


def test_a_code_for_no_reading_and_a_counter_that_wraps_are_remarked_on(imported):
    log = table("nr,temp,u", [((240 + k) % 256, -999 if k == 5 else temp, u) for k, temp, u in ROWS])
    imported(log, "--action u")
    assert "`--missing=-999`" in imported.output and "if it is a counter" in imported.output
    assert values(imported(log, "--action u --missing=-999"), "temp")[5] is None


def test_a_log_that_begins_in_the_repeated_hour_is_not_two_episodes(imported):
    rows = [(f"2024-10-27 02:{minute:02}:00", minute, 1) for minute in (0, 20, 40, 0, 20, 40)]
    assert "--time-zone" in imported(table("time,x,u", rows), "--action u")


@pytest.mark.parametrize(("last", "levels"), [("max,2", [1, 9, 4, 2]), ("Max,9", [1, 9, 4])])
def test_a_last_setting_of_max_is_told_from_a_summary(imported, last, levels):
    assert (
        values(imported(f"fan,level\n1,1\n2,9\n3,4\n{last}\n", "--action fan --text fan"), "level") == levels
    )


@pytest.mark.parametrize(("header", "between"), [("Datum;Uhrzeit", ";"), ("Zeitpunkt", " ")])
def test_dates_and_clocks_are_the_time_by_any_name(imported, header, between):
    moments = [("26.03.2024", "00:00:10"), ("26.03.2024", "00:00:00")]
    moments += [("25.03.2024", f"23:59:{second:02}") for second in range(50, -1, -10)]
    rows = (f"{between.join(each)};{row * row};{row % 2}\n" for row, each in enumerate(moments))
    text = f"{header};Stand;Pumpe\n{''.join(rows)}"
    assert imported(text).endswith("Likely commands: --action Pumpe\n")
    trace = imported(text, "--action Pumpe")
    assert (trace.time.tolist(), list(trace.inputs)) == (list(range(0, 80, 10)), ["Stand"])
    assert values(trace, "Stand")[0] == 49
