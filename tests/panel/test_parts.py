"""What needs no display: hierarchies, keys, pictures and films."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from PIL import Image

import knomic
from knomic import KnomicError, Signal
from knomic.commands import main
from knomic.interfaces.domain import AGENTS
from knomic.interfaces.drawing import Circle, Drawing, Raster
from knomic.interfaces.episode import Moment
from knomic.interfaces.registry import open_domain
from knomic.panel import film, instruments
from knomic.panel.controls import Controls
from knomic.panel.hierarchy import Hierarchy, read_outline
from knomic.panel.replay import Replays
from knomic.panel.scene import Scene
from knomic.running.episode_recorder import EpisodeRecorder
from tests.panel.tank import Tank


class Rover(Tank):
    actions = (
        Signal("turn", "deg", 0, 360, cyclic=True),
        Signal("drive", None, -1, 1),
        Signal("horn", choices=(True,)),
        Signal("gear", choices=tuple("abcdefg")),
        "say",
    )


@pytest.mark.parametrize(
    "text",
    [
        "top\n  a/b\n  c [X]\nend\n",
        "\ufeff# plan\r\ntop\r\n\ta\r\n\t\tb  # leaf\r\n\r\n\tc [x]\r\nend",
        "- top\n    - a\n        - b\n    - c [x]\n- end\n",
        "top/a/b\nend\ntop / c [x]\n",
    ],
)
def test_a_hierarchy_reads_the_same_however_it_is_laid_out(tmp_path, text):
    (tmp_path / "list.txt").write_text(text, encoding="utf-8")
    hierarchy = Hierarchy(tmp_path / "list.txt", ())
    assert hierarchy.paths == [("top",), ("top", "a"), ("top", "a", "b"), ("top", "c"), ("end",)]
    assert hierarchy.keys == {("top", "a", "b"): "1", ("top", "c"): "x", ("end",): "2"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n    b\n  c\n", "line 3: its indentation"),
        ("a [k]\nb [k]\n", "line 2"),
        ("a [space]\n", "line 1"),
        ("# nothing\n", "names no operator"),
        ("a [q]\n", "is in use"),
    ],
)
def test_a_faulty_hierarchy_is_refused(tmp_path, text, message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(KnomicError, match=message):
        Hierarchy(tmp_path / "list.txt", "q")


def test_every_leaf_of_an_agent_gets_a_key_that_the_domain_leaves_free():
    taken = open_domain("air-combat").keys
    hierarchy = Hierarchy(AGENTS / "air-combat.soar", taken)
    assert ("execute-mission", "racetrack", "fly-inbound-leg") in read_outline(
        AGENTS / "air-combat.soar"
    ).paths
    keys = {hierarchy.keys[leaf] for leaf in hierarchy.leaves}
    assert len(keys) == len(hierarchy.leaves)
    assert keys.isdisjoint(taken)


def test_keys_are_made_from_choices_and_ranges():
    controls = Controls(Rover(), "w")
    for key in ("left", "up", "up", "q", "r", "r"):
        controls.press(key)
        controls.release(key)
    controls.enter("say = 007")
    assert controls.take() == {"turn": 350.0, "drive": 0.2, "horn": True, "gear": "b", "say": "007"}
    controls.enter("say=")
    controls.enter("drive=-0.25")
    assert controls.take() == {"turn": 350.0, "drive": -0.25, "gear": "b"}


@pytest.mark.parametrize(
    ("text", "message"), [("drive=2", "from -1 to 1"), ("gear=z", "one of: a"), ("driv=1", "mean 'drive'")]
)
def test_a_typed_command_is_checked(text, message):
    with pytest.raises(KnomicError, match=message):
        Controls(Rover(), "").enter(text)


def test_an_agents_rows_are_history_except_before_a_switch_that_the_person_makes(tmp_path):
    with EpisodeRecorder(Tank(), tmp_path, 0) as take:
        for time, operator in enumerate("aaAbbbCcc"):
            take.add(Moment(time, {"level": 0}, {}, (operator.lower(),), 0), example=operator.isupper())
    assert "".join(pq.read_table(take.path)["operator"].to_pylist()) == "--a--bc--"


RED = np.zeros((30, 40, 3), np.uint8)
RED[:15, :, 0] = 255


@pytest.mark.parametrize(
    "picture", [Raster(RED), Drawing((0, 0), (4, 4), [Circle((2, 3), 1, "#ff0000", filled=True)])]
)
def test_a_video_shows_the_world_the_right_way_up_and_stays_short(tmp_path, monkeypatch, picture):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setattr(film, "MOST_FRAMES", 4)
    monkeypatch.setattr(Tank, "draw", lambda self: picture)
    assert knomic.run(Tank(), video=tmp_path / "run.gif").success_rate == 1
    with Image.open(tmp_path / "run.gif") as video:
        assert 2 <= video.n_frames <= 4
        pixels = np.asarray(video.convert("RGB"))
    rows = np.nonzero((pixels[..., 0] > 240) & (pixels[..., 1] < 20))[0]
    assert len(rows) > 20_000
    assert rows.mean() < 0.4 * len(pixels)


def test_a_recording_is_replayed_for_its_pictures_only_while_it_matches(tmp_path):
    trace = knomic.read_traces(knomic.record("air-combat", None, tmp_path)[0].path)
    assert len(Replays(trace, None).pictures(trace.episodes[0])) == len(trace)
    trace.inputs["altitude"].data[50] += 100
    assert len(Replays(trace, None).pictures(trace.episodes[0])) == 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "air-combat", "--video", "run.mp4"], "ends in .gif"),
        (["run", "air-combat", "--corrections", "x"], "goes with --watch"),
        (["record", "air-combat", "--operators", "x"], "for the expert `human`"),
    ],
)
def test_options_that_cannot_work_are_refused(arguments, message):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert message in result.output


def test_a_list_is_shown_as_a_table_in_the_order_of_its_ids():
    scene = Scene("", [Signal("car", fields=("x", "id")), Signal("fuel")], [])
    scene.history = [{"car": [{"id": 10, "x": 0.5}, {"id": 9}], "fuel": 3}]
    heading, *table, rest, _ = instruments._rows(scene)
    assert (heading, rest) == ("car: 2", "Sensors")
    assert [row.texts for row in table] == [["id", "x"], ["9", "-"], ["10", "0.5"]]
