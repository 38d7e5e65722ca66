from pathlib import Path

import pytest

from knomic import Agent, KnomicError
from knomic.interfaces.columns import Column
from knomic.soar.header import Header, read_header, with_header, write_rules
from tests.soar.agents import acting, echo

COLUMNS = (
    Column("sensor", "altitude", "float", "m"),
    Column("sensor", 'a "b"\nexcise --all \\', "text"),
    Column("param", "高度 float", "int", "m / s"),
    Column("action", "fire", "bool"),
)
TEXT = with_header(echo(), COLUMNS, ["4 episodes", "  sensor x float"], step_input="sim.tick")


def test_a_header_reads_back():
    notes = ("4 episodes", "  sensor x float")
    assert read_header(TEXT) == Header(COLUMNS, notes, intact=True, step_input="sim.tick")
    assert read_header(echo()) is None


@pytest.mark.parametrize("saved", [TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.rstrip(), TEXT + "\n\n"])
def test_saving_on_another_system_is_no_edit(saved, tmp_path):
    (tmp_path / "a.soar").write_bytes(saved.encode())
    assert Agent.load(tmp_path / "a.soar").header == read_header(TEXT)
    write_rules(tmp_path / "a.soar", new := with_header(echo(), [], []))
    assert (tmp_path / "a.soar").read_text() == new


@pytest.mark.parametrize(
    "kept", [echo(), TEXT.replace("work", "play"), TEXT.replace("4 episodes", "mine"), "# Mine\n" + TEXT]
)
def test_a_persons_work_is_only_replaced_by_force(kept, tmp_path):
    path = tmp_path / "a.soar"
    path.write_text(kept, encoding="utf-8")
    with pytest.raises(KnomicError, match=r"a\.soar.*--force"):
        write_rules(path, TEXT)
    assert path.read_text(encoding="utf-8") == kept
    write_rules(path, TEXT, force=True)
    assert path.read_text(encoding="utf-8") == TEXT
    assert list(tmp_path.iterdir()) == [path]


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(KnomicError, match="format 3"):
        Agent.from_source(TEXT.replace("format 2", "format 3"))


def test_a_format_1_file_still_opens():
    agent = Agent.load(Path(__file__).with_name("format-1.soar"))
    assert agent.header.intact
    assert agent.step({"x": "true"}) == {"y": "true"}


def test_the_clock_is_also_fed_under_the_hosts_own_names():
    rules = acting("(<in> ^sim.tick <n> ^t <t>)", "(<out> ^n.value <n> ^t.value <t>)")
    agent = Agent.from_source(with_header(rules, [], [], step_input="sim.tick", time_input="t"))
    assert [agent.step({}, 2.5), agent.step({})] == [{"n": 0, "t": 2.5}, {"n": 1, "t": 1.0}]
    assert agent.inputs == ()
