"""`knomic learn --keep`, with the real learner."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

import knomic
from benchmarks.batches.plants import Autoclave
from benchmarks.harness import demonstrations
from tests.bridges.brake import Brake, too_late
from tests.manual import ROOT, blocks, run_line


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiln")
    (folder / "kiln.py").write_text(blocks("docs/tutorial.md", "python")[0])
    knomic.record(folder / "kiln.py", f"{folder}/kiln.py:Potter", folder / "runs", range(6))
    return folder / "runs"


@pytest.fixture(autouse=True)
def _with_an_edited_program(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").symlink_to(runs)
    knomic.learn(sorted(runs.iterdir())[:4]).save("a.knomic")
    Path("a.knomic").write_text(Path("a.knomic").read_text().replace("peak - 30", "peak - 22"))


def statements(path):
    return [line for line in Path(path).read_text().splitlines() if not line.lstrip().startswith("#")]


def statements_of(program):
    return [line for operator in program.operators for line in operator.statements]


def test_more_demonstrations_leave_every_line_and_the_disagreement_is_reported():
    before = statements("a.knomic")
    kept = json.loads(run_line("knomic learn runs --keep a.knomic -o b.knomic --json"))["kept"]
    assert statements("b.knomic") == before
    [found], [line] = kept["disagreements"], kept["lines"]
    assert "peak - 22" in Path("a.knomic").read_text().splitlines()[line - 1]
    assert found["line"] == line and found["expected"] == "fire/soak" and "kiln-000" in found["episode"]
    assert f"Disagrees: line {line}, `ends when" in run_line("knomic learn runs --keep a.knomic -o b.knomic")


def test_more_demonstrations_move_only_the_thresholds_that_they_go_against():
    shown = demonstrations(Autoclave, 6, draw=400)
    knomic.learn(shown[:4]).save("four.knomic")
    knomic.learn(shown, keep="four.knomic").save("six.knomic")
    pairs = zip(statements("four.knomic"), statements("six.knomic"), strict=True)
    assert all(old.rstrip("0123456789.") == new.rstrip("0123456789.") for old, new in pairs)
    assert knomic.check("six.knomic", shown).action_agreement == 1


def test_no_command_loses_an_edit():
    run_line("knomic learn runs")
    for _ in range(2):
        run_line("knomic learn runs --keep a.knomic")
        run_line("knomic learn runs --keep a.knomic -o ./a.knomic")
    assert "peak - 22" in str(knomic.load_program("learned.soar"))
    Path("mine.soar").write_text(Path("learned.soar").read_text() + "# a note\n")
    for line in ("-o a.knomic", "", "--keep learned.soar -o a.knomic", "--keep mine.soar -o mine.soar"):
        assert "--force" in run_line(f"knomic learn runs {line}", exits=(2,))
    assert "peak - 22" in Path("a.knomic").read_text()


def test_an_edit_made_during_the_learning_is_not_lost():
    learned = knomic.learn("runs", keep="a.knomic")
    Path("a.knomic").write_text(Path("a.knomic").read_text().replace("peak - 22", "peak - 21"))
    with pytest.raises(knomic.KnomicError, match="has changed since it was read"):
        learned.save("a.knomic")


def test_a_renamed_operator_is_compared_under_its_new_name():
    knomic.learn("runs").save("b.knomic")
    Path("b.knomic").write_text(Path("b.knomic").read_text().replace("cool", "rest"))
    learned = knomic.learn("runs", keep="b.knomic")
    assert learned.agreement.operator_agreement == 1 and "then rest" in str(learned)


def test_a_rule_file_of_format_1_is_all_the_persons():
    file = ROOT / "tests/soar/format-1-learned.soar"
    rows = {"param.floor": [3] * 4, "sensor.height": [0.0, 1.0, 2.0, 3.0], "action.motor": [7] * 4}
    learned = knomic.learn(pa.table({**rows, "operator": ["serve/up"] * 4}), keep=file)
    assert set(statements_of(knomic.load_program(file))) <= set(statements_of(learned.program))
    assert learned.kept.lines and all(learned.kept.lines)


def test_demonstrations_with_no_operators():
    knomic.record(Brake(), too_late, "flat", range(4))
    knomic.learn("flat").save("flat.knomic")
    text = Path("flat.knomic").read_text()
    Path("flat.knomic").write_text(text.replace("speed = 10", "speed = 9"))
    learned = knomic.learn("flat", keep="flat.knomic")
    assert [(each.expected, each.got) for each in learned.kept.disagreements] == [(10, 9)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("none.knomic", None, "Cannot read"),
        ("b.knomic", "powr = 1", "line 1"),
        ("b.soar", "sp {}", "line 1"),
    ],
)
def test_what_cannot_be_kept_is_named(name, text, message):
    if text:
        Path(name).write_text(text)
    assert message in run_line(f"knomic learn runs --keep {name}", exits=(2,))


def test_the_report_judges_without_the_edit_and_names_the_first_file():
    Path("a.knomic").write_text(Path("a.knomic").read_text().replace("<= 100", "<= 80"))
    report = run_line("knomic learn runs --keep a.knomic -o b.knomic")
    assert "Verdict: holds." in report and "without your edits" in report and "--hints" not in report
    assert "kiln-0000.parquet at time 206: the expert was in unload" in report


@pytest.mark.parametrize("name", ["b.knomc", "b.knomik", "b.KNOMCI"])
def test_a_slip_in_the_suffix_gives_no_soar_rules(name):
    assert "Did you mean .knomic?" in run_line(f"knomic learn runs -o {name}", exits=(2,))
    assert not Path(name).exists()
