"""Our files know their maker, whether they were edited, and whether they are whole."""

import json
import re
import shutil
from itertools import permutations
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from PIL import Image

import knomic
import samuel
from knomic.commands import main as knomic_command
from knomic.support import files
from samuel.commands import main as samuel_command

TESTS = Path(__file__).parents[1]
GA = "--generations 1 --population 2 --episodes 2 --test-episodes 2 --workers 1"
WRITERS = {
    "learn": "knomic learn runs -o",
    "record": "knomic record lift.py -o more --learn",
    "suggest": "knomic annotate runs --suggest -o",
    "show": "knomic show made/learn --html",
    "diff": "knomic diff made/learn made/learn --html",
    "compile": "samuel compile evasion -o",
    "evolve": f"samuel evolve evasion {GA} -o",
    "export": "samuel export made/compile -o",
    "refine": "samuel refine lift.py low.soar --steps 50 --population 2 --generations 1 --workers 1 -o",
}


def run(line, status=0):
    program, *words = line.split()
    result = CliRunner().invoke({"knomic": knomic_command, "samuel": samuel_command}[program], words)
    assert result.exit_code == status, result.output
    return result.output


def refused(line, path):
    before = Path(path).read_bytes()
    return "--force" in run(line, 2) and Path(path).read_bytes() == before


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("files"))
        lift = (TESTS / "traces/lift.py").read_text()
        finite = lift.replace(
            'done="door" in actions', 'done=actions != {"motor": 1} or self.inputs["height"] > 9'
        )
        Path("lift.py").write_text(finite)
        run("knomic record lift.py -o runs --episodes 3")
        knomic.learn({"sensor.height": range(40), "action.motor": [1] * 20 + [0] * 20}).save("low.soar")
        for name, line in WRITERS.items():
            run(f"{line} made/{name}")
    return folder


@pytest.fixture(autouse=True)
def _among_copies(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))


def as_json(body):
    marked = {"stamp": files.maker_mark("knomic export"), "body": body, "end": files.END_MARK}
    return files.seal(json.dumps(marked, indent=2))


@pytest.mark.parametrize("comment", ["# {}", "// {}", "/* {} */", "<!-- {} -->", "; {}", None])
def test_a_stamp_in_any_syntax(comment):
    body = f'x = 1\nname = "{files.END_MARK}" + y\nlast'
    text = files.stamp(body, "knomic export", comment, "title") if comment else as_json(body)
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.rstrip()):
        assert files.read_stamp(saved) == ("knomic export", True)
    for edited in (text.replace("x = 1", "x = 2"), f"mine\n{text}\nmine"):
        assert files.read_stamp(edited) == ("knomic export", False)
        files.check_whole(edited, "a")
    for length in range(text.index("x = 1"), text.rindex(files.END_MARK) + len(files.END_MARK)):
        with pytest.raises(knomic.KnomicError, match="a is cut short"):
            files.check_whole(text[:length], "a")


def test_no_command_replaces_the_work_of_another():
    for writer, other in permutations(WRITERS, 2):
        assert refused(f"{WRITERS[writer]} made/{other}", f"made/{other}")


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_work_until_that_is_edited(name):
    path = Path("made", name)
    run(line := f"{WRITERS[name]} {path}")
    path.write_text(path.read_text() + "# mine\n")
    assert refused(line, path)
    run(f"{line} --force")
    assert "# mine" not in path.read_text()


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (f"samuel evolve evasion {GA} -o a", ["a.history.parquet", "a.history.png"]),
        (
            f"samuel experiment figure-5 --trials 2 {GA} -o .",
            ["figure-5.md", "figure-5.parquet", "figure-5.png"],
        ),
        ("knomic run lift.py --video a.gif", ["a.gif"]),
    ],
)
def test_reports_and_films_are_kept_once_edited(line, names):
    run(line)
    run(line)
    for path in map(Path, names):
        whole = path.read_bytes()
        if path.suffix == ".parquet":
            pq.write_table(pq.read_table(path).slice(1), path)
        elif path.suffix == ".md":
            path.write_bytes(whole + b"Mine.")
        else:
            with Image.open(path) as image:
                image.rotate(180).save(path)
        assert refused(line, path)
        path.write_bytes(whole)
    Path(names[0]).write_text("mine")
    run(f"{line} --force")
    assert Path(names[0]).read_bytes() != b"mine"


def test_a_folder_is_never_replaced():
    assert "is a folder" in run("knomic show made/learn --html runs --force", 2)


def cuts(text, start):
    """The text up to each line's end and each line's middle, from `start` on."""
    ends = [found.end() for found in re.finditer("\n", text.rstrip()) if found.end() >= text.index(start)]
    return [text[:length] for end in ends for length in (end, end + 4)]


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        *((name, "knomic check cut runs") for name in ("learn", "record", "export", "refine")),
        ("learn", "knomic show host.soar"),
        ("learn", "knomic run lift.py host.soar"),
        ("compile", "samuel run evasion cut"),
        ("evolve", "samuel export cut"),
        ("suggest", "knomic annotate runs cut"),
    ],
)
def test_a_file_that_was_cut_short_is_refused(name, reader):
    Path("host.soar").write_text("source cut\n")
    for text in cuts(Path("made", name).read_text(), "\n\n")[::-7]:
        Path("cut").write_text(text)
        assert "cut is cut short" in run(reader, 2)


def test_a_file_loads_with_its_last_rule_deleted_or_with_no_comments():
    for name, opening, load in (("learn", "sp {", knomic.show), ("compile", "IF ", samuel.load_plan)):
        text = Path("made", name).read_text()
        for edited in (f"{text[: text.rindex(opening)]}# {files.END_MARK}", re.sub("(?m)^#.*", "", text)):
            Path("edited.soar").write_text(edited)
            assert load("edited.soar")


def test_a_refined_copy_of_an_edited_file_is_stamped_but_its_comments_are_not_trusted():
    Path("low.soar").write_text(Path("low.soar").read_text() + "# mine\n")
    run(f"{WRITERS['refine']} a.soar")
    assert files.read_stamp(Path("a.soar").read_text()) == ("samuel refine", True)
    assert not knomic.Agent.load("a.soar").header.intact


def test_format_1_rules():
    text = (TESTS / "soar/format-1-learned.soar").read_text()
    Path("a.soar").write_text(text.replace("\n\nsp {", "\n# mine\nsp {"))
    assert knomic.check("a.soar", "runs").action_agreement == 1
    for cut in cuts(text[: text.index("remove*completed")], "sp {")[::5]:
        Path("a.soar").write_text(cut)
        assert "cut short" in run("knomic check a.soar runs", 2)
    Path("a.soar").write_text(text)
    assert refused(f"{WRITERS['export']} a.soar", "a.soar")
    run(f"{WRITERS['learn']} a.soar")


def test_format_1_plans():
    text = (TESTS / "samuel/data/format-1.plan").read_text()
    for cut in cuts(text[: text.index("OTHERWISE")], "ACTION"):
        Path("a.plan").write_text(cut)
        with pytest.raises(knomic.KnomicError, match="cut short"):
            samuel.load_plan("a.plan")
    for removed, random_rule in (("OTHERWISE.*", False), ("# checksum.*", True)):
        Path("a.plan").write_text(re.sub(removed, "", text))
        assert samuel.load_plan("a.plan").random_rule == random_rule
        assert refused(f"{WRITERS['evolve']} a.plan", "a.plan")
    for name, own, other in (("format-1", "compile", "evolve"), ("format-1-evolved", "evolve", "compile")):
        shutil.copy(TESTS / f"samuel/data/{name}.plan", "a.plan")
        assert refused(f"{WRITERS[other]} a.plan", "a.plan")
        run(f"{WRITERS[own]} a.plan")
