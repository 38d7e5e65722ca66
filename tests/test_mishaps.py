"""Slips and accidents that any command can meet."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st

import knomic
from knomic.commands import main as knomic_command
from knomic.interfaces.paths import join_path, split_path
from samuel.commands import main as samuel_command

TABLE = pa.table({"operator": ["взлёт"], "sensor.x": [1.0], "action.u": [2]})
LIFT = str(Path(__file__).parent / "traces/lift.py")
PROGRAM = [sys.executable, "-c", "from knomic.commands import main; main()"]


@pytest.fixture(autouse=True)
def folder_with_a_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(TABLE, "run.parquet")


@settings(derandomize=True, database=None)
@given(st.lists(st.text("a\\/ ", min_size=1), max_size=4))
@example(["a\\", "b"])
def test_any_path_reads_back(names):
    assert split_path(join_path(names)) == tuple(names)


def test_a_backslash_is_plain_except_before_a_slash():
    assert split_path(r"c:\x/in\/out/a\\/b") == (r"c:\x", "in/out", "a\\", "b")


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (knomic_command, ["learn", "~$log.csv"], "There is no trace ~$log.csv"),
        (knomic_command, ["import", "~$log.csv"], "~$log.csv"),
        (knomic_command, ["run", "evasion", ""], "name is empty"),
        (knomic_command, ["learn", "run.parquet", "-o", "run.parquet"], "was not written by KnoMic"),
        (samuel_command, ["compile", "evasion", "-o", "run.parquet"], "Name another file"),
    ],
)
def test_a_slip_is_named_and_loses_nothing(command, arguments, message):
    result = CliRunner().invoke(command, arguments)
    assert result.exit_code == 2
    assert message in result.output
    assert pq.read_table("run.parquet") == TABLE


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("learn run.parquet --hints file", "ignore = {}", "not valid TOML"),
        (
            "show file",
            "# KnoMic agent, format {}\nsp {{a (state <s> ^b c) --> (<s> ^d e)}}",
            "agent format 99",
        ),
    ],
)
def test_a_number_too_long_for_python(command, text, message):
    Path("file").write_text(text.format("9" * 5000))
    result = CliRunner().invoke(knomic_command, command)
    assert result.exit_code == 2
    assert message in result.output


def test_a_simulator_that_exits_is_no_success():
    Path("quitter.py").write_text(
        Path(LIFT).read_text().replace('RuntimeError("the cable broke")', "SystemExit")
    )
    result = CliRunner().invoke(knomic_command, "record quitter.py --set breaks-at=2")
    assert result.exit_code == 2
    assert "quitter.py, line" in result.output
    assert len(knomic.read_traces("traces")) == 2


def test_an_unfinished_recording_beside_the_named_files_is_mentioned(caplog):
    with pa.ipc.new_stream("killed.parquet.arrows", TABLE.schema) as stream:
        stream.write_table(TABLE)
    for everything in (".", "*.parquet", ["run.parquet", "killed.parquet.arrows"]):
        assert len(knomic.read_traces(everything)) == 2
    assert not caplog.text
    assert len(knomic.read_traces("run.parquet")) == 1
    assert "killed.parquet.arrows" in caplog.text


def test_names_print_where_the_output_cannot_encode_them():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run([*PROGRAM, "learn", "run.parquet"], env=environment, capture_output=True)
    assert result.returncode == 0
    assert "взлёт".encode("unicode_escape") in result.stdout


def test_ctrl_c_has_its_own_status_and_keeps_the_recordings():
    with subprocess.Popen(
        [*PROGRAM, "record", LIFT, "--episodes", "100000"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == b"Interrupted."
    assert process.returncode == 130
    assert len(knomic.read_traces("traces")) >= 4


def on_a_terminal(line):
    """All that a command writes to a pseudo-terminal."""
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([*PROGRAM, *line.split()], stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # the command has ended
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    return shown.decode()


@pytest.mark.parametrize(
    "line",
    [
        "check a.soar odd.parquet",
        "explain a.soar odd.parquet --at 1",
        "diff a.soar b.soar --traces odd.parquet",
        "show odd.parquet",
        "import odd.parquet",
        "import odd.parquet --action none",
        "learn odd.parquet -o c.soar",
        "run odd.py",
    ],
)
def test_escape_codes_in_names_never_reach_the_terminal(line):
    odd = "\x1b]0;title\x07\x1b[8m\x9b2J"
    columns = {"operator": [odd, "b"], f"sensor.{odd}": [1, 2], f"action.u{odd}": [odd, "b"]}
    pq.write_table(pa.table(columns | {f"sensor_x{odd}": [1, 2]}), "odd.parquet")
    knomic.learn("odd.parquet").save("a.soar")
    knomic.learn(pa.table(columns | {"operator": ["b", odd]})).save("b.soar")
    Path("odd.py").write_text(f"raise ValueError({odd!r})")
    shown = on_a_terminal(line)
    assert r"\x1b]0;" in shown
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x1b[8m", "\x9b"))


def test_commands_print_only_where_names_are_escaped():
    modules = [*Path(knomic.__file__).parents[1].glob("*/commands/*.py")]
    printing = [each.name for each in modules if re.search(r"click\.s?echo|\bprint\(", each.read_text())]
    assert printing == ["_terminal.py"]


def test_a_users_own_output_is_left_alone():
    talk = r"""import sys; print("\r50%\x1b[0m", flush=True); sys.stdout.buffer.write(b"\xff\n")"""
    Path("loud.py").write_text(f"{Path(LIFT).read_text()}\n{talk}")
    result = subprocess.run([*PROGRAM, "run", "loud.py"], capture_output=True, timeout=60)
    assert result.returncode == 0
    assert result.stdout.startswith(b"\r50%\x1b[0m\n\xff\n")


def test_colour_and_progress_do_reach_the_terminal():
    knomic.learn("run.parquet").save("a.soar")
    for line in ("show a.soar", f"run {LIFT}"):
        shown = on_a_terminal(line)
        assert "\x1b[" in shown
        assert r"\x1b" not in shown


@pytest.mark.parametrize(
    "greedy", ["bytearray(2**60)", "numpy.zeros(2**56)", "pyarrow.allocate_buffer(2**60)"]
)
def test_running_out_of_memory_is_one_message(greedy):
    world = Path(LIFT).read_text().replace('raise RuntimeError("the cable broke")', greedy)
    Path("greedy.py").write_text(f"import numpy, pyarrow\n{world}")
    result = CliRunner().invoke(knomic_command, "run greedy.py --set breaks-at=2")
    assert result.exit_code == 2
    assert "not enough memory" in result.output


@pytest.mark.parametrize("child", ["pass", "recorder.discard()", "recorder.close()", "add()"])
def test_a_forked_child_leaves_the_recording_to_its_parent(child):
    script = f"""
import knomic, os
recorder = knomic.Recorder("a.parquet")
add = lambda: recorder.add(sensors={{"x": 1}})
add()
if os.fork():
    os.wait()
    add()
else:
    {child}
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert ("a Recorder of its own" in result.stderr) == (child == "add()")
    assert pq.read_table("a.parquet").num_rows == 2


def test_a_reader_that_stops_early_causes_no_complaint():
    with subprocess.Popen(
        [*PROGRAM, "learn", "run.parquet"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
