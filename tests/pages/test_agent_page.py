import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import knomic
from knomic.interfaces.paths import join_path
from knomic.pages import timeline
from knomic.soar.header import with_header
from knomic.targets.python import python_agent
from tests.explaining.test_programs import KILN
from tests.flights import learned_flights
from tests.program.random_programs import random_inputs, random_program
from tests.rules.samples import HAND, written

TRACES = Path(__file__).parents[2] / "traces"
MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("main *")]
  .filter(each => each.checkVisibility() && [...each.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
  .map(each => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""


def flight(late=0, repeats=1):
    """The expert leaves climb `late` steps after the altitude is reached."""
    steps = np.arange(50 * repeats)
    operator = np.where(steps % 50 < 10 + late, "climb", "fetch/scoop")
    constants = {"param.cruise": 100.0, "param.capacity": 99.0, "sensor.water": 2.0}
    return pa.table(
        {"operator": operator, "sensor.altitude": steps % 50 * 10.0}
        | {name: np.full(len(steps), value) for name, value in constants.items()}
    )


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    """Air combat as it is learned, as rules and as text."""
    folder, learned = tmp_path_factory.mktemp("pilot"), learned_flights()
    learned.save(folder / "pilot.soar")
    return folder / "pilot.soar", str(learned.program)


def section(tab, name):
    return tab.locator("section.operator", has=tab.locator(f"h2 .own:text-is('{name}')"))


def said(locator):
    return " ".join(locator.inner_text().split())


def test_an_agent_that_does_as_its_recordings(opened, pilot):
    tab = opened("show", pilot[0], TRACES)
    assert "does as the expert did On 2,621 steps in 4 episodes, 100% of the operators" in said(
        tab.locator("#replay")
    )
    assert tab.locator(".bad, .mark, .fails").count() == 0

    leg = section(tab, "fly-outbound-leg")
    assert re.search(r"13 times: 11 by line \d+, 2 interrupted by intercept", said(leg))
    assert "Holds at 11 of 11 endings, and never a step earlier" in said(leg)

    plot = section(tab, "take-off").locator(".support", has_text="ends when")
    assert all(each in said(plot) for each in ("altitude [ft]", "safe-altitude", "air-combat-0003"))
    assert "seconds from the ending" in plot.locator("svg").text_content()
    assert (
        len(set(plot.locator(".curve").evaluate_all("all => all.map(e => getComputedStyle(e).stroke)"))) == 4
    )
    for curve, threshold in zip(plot.locator(".dot").all(), plot.locator(".threshold").all(), strict=True):
        assert 0 <= threshold.evaluate("e => e.getBBox().y") - float(curve.get_attribute("cy")) < 8
    assert all("[" in each for each in tab.locator(".quantity").all_inner_texts())

    episode = tab.locator(".episode[open]")
    assert episode.locator(".ruler span").all_inner_texts()[:3] == ["0 s", "200 s", "400 s"]
    assert said(episode.locator(".lane", has_text="take-off")) == "take-off 54 to 116 s"
    for name in ("one-time", "repeatable"):
        assert name in said(tab.locator("#classes dl"))
    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate(SMALLEST_TEXT) >= 10


def test_links_and_the_keyboard_lead_to_the_operator(opened, pilot):
    tab = opened("show", pilot[0], TRACES)
    wanted = section(tab, "take-off").get_attribute("id")
    for place in ("nav", "#diagram .node", ".episode[open]", ".ways"):
        tab.locator(place).get_by_role("link", name=re.compile("^take-off")).first.click()
        tab.keyboard.press("Tab")
        assert tab.evaluate("document.activeElement.closest('section').id") == wanted
    section(tab, "take-off").locator("summary").click()
    tab.set_viewport_size({"width": 360, "height": 700})
    for source in section(tab, "take-off").locator("pre").all():
        lines = source.evaluate("e => (e.clientHeight - 16) / parseFloat(getComputedStyle(e).lineHeight)")
        assert round(lines) == source.inner_text().count("\n") + 1


def test_each_arrow_of_the_diagram_ends_at_its_operator(opened, tmp_path):
    tab = opened("show", written(tmp_path, KILN, "kiln.knomic"))
    tips = tab.locator(".arrow").evaluate_all(
        """all => all.map(each => {
          const tip = each.getPointAtLength(each.getTotalLength()).matrixTransform(each.getScreenCTM());
          const touches = b => b.left - 2 < tip.x && tip.x < b.right && b.top - 2 < tip.y && tip.y < b.bottom;
          const nodes = [...document.querySelectorAll(".node a")];
          return nodes.find(e => touches(e.getBoundingClientRect()))?.innerText;
        })"""
    )
    assert tips == ["fire", "vent", "heat", "soak", "cool", "unload"]
    assert "select vent if smoke > 1, until smoke < 0.5" in tab.locator(".switch").all_inner_texts()
    assert "Not replayed" in said(tab.locator("#replay"))


def test_a_command_that_departs_is_named_and_the_operators_are_not(opened, pilot, tmp_path):
    edited = written(tmp_path, pilot[1].replace("set-speed = 250", "set-speed = 240"), "slow.knomic")
    tab = opened("show", edited, TRACES)
    assert "set-speed is 250 from the expert and 240 from the agent" in said(tab.locator("#replay"))
    assert said(tab.locator(".episode[open] summary")).endswith(": set-speed differs on 1 step")
    assert said(tab.locator(".episode[open] .differs")) == "set-speed differs 54 s"
    assert "operator differs" not in said(tab.locator("main"))
    assert "set-speed differs from the recordings, 4 times" in said(section(tab, "take-off"))
    assert tab.locator("nav a:has(.bad)").all_inner_texts() == ["take-off !"]


def test_an_ending_that_did_not_hold_is_marked(opened, pilot, tmp_path):
    text = pilot[1].replace("altitude >= safe-altitude", "altitude >= safe-altitude + 500")
    number = next(k for k, line in enumerate(text.split("\n"), 1) if "+ 500" in line)
    tab = opened("show", written(tmp_path, text, "high.knomic"), TRACES)
    take_off = section(tab, "take-off")
    assert f"4 times, each where line {number} did not hold" in said(take_off)
    assert take_off.locator(".fails").count() == 4
    assert "the expert has fly-to-racetrack and the agent take-off. It departs in take-off." in said(
        tab.locator("#replay")
    )
    tab.set_viewport_size({"width": 380, "height": 700})
    assert tab.locator(".episode[open] .disagreements").bounding_box()["width"] < 380


def test_the_verdict_leads_and_a_doubt_names_every_line_that_it_bears_on(opened, tmp_path):
    text = """# Verdict: fails. Left out in turn, no demonstration is reproduced.
# Open: a: x goes by "s >= 2", but "t >= 20" fits as well.
let limit = 2
start with a
a:
  x = 1 if s >= limit
  y = 1 if s >= limit
  z = 1 if t >= 2
sensor s: number
sensor t: number
""" + "".join(f"action {name}: number\n" for name in "xyz")
    tab = opened("show", written(tmp_path, text, "a.knomic"))
    assert "fails. Left out in turn" in said(tab.locator(".verdict.faulty").first)
    verdict, replay = (tab.locator(each).bounding_box() for each in ("#verdict", "#replay"))
    assert verdict["y"] == replay["y"] < 100 and verdict["x"] < replay["x"]
    assert tab.locator("#doubts a").all_inner_texts() == ["a", "line 6", "line 7"]
    tab.locator("#doubts a").last.click()
    assert said(tab.locator(":target")) == "7 y = 1 if s >= limit"


def test_a_test_that_holds_on_an_absent_input_is_drawn_as_holding(opened, tmp_path):
    text = "select far if not (range <= 5)\nselect near otherwise\nfar:\nnear:\nsensor range: number [nm]\n"
    table = {"operator": ["near", "far"] * 3, "sensor.range": [1.0, None, 2.0, None, 3.0, 9.0]}
    pq.write_table(pa.table(table), trace := tmp_path / "run.parquet")
    tab = opened("show", written(tmp_path, text, "a.knomic"), trace)
    assert "Holds at 3 of 3 starts" in said(tab.locator(".support"))
    assert (tab.locator(".dot.holds").count(), tab.locator(".dot").count()) == (3, 3)
    assert "absent" in tab.locator(".level").all_text_contents()


def test_a_hand_coded_agent_that_departs(opened, tmp_path):
    pq.write_table(flight(late=3), trace := tmp_path / "run.parquet")
    notes = ["Verdict: unsure", "Open: climb: a or b."]
    tab = opened("show", written(tmp_path, with_header(HAND, [], notes)), trace)
    assert tab.locator(".hierarchy a").all_inner_texts()[1:4] == ["climb ! ?", "fetch", "scoop"]
    assert "unsure" in said(tab.locator("#verdict"))
    assert len(set(tab.locator("pre").all_text_contents())) == HAND.count("sp {")
    assert "Holds at 1 of 1 ending, but held a step earlier at 1" in said(section(tab, "climb"))
    assert "the operator differs on 3 steps" in said(tab.locator(".episode summary"))
    lane = tab.locator(".differs", has_text="the operator")
    track, mark = (lane.locator(each).bounding_box() for each in (".track", ".mark"))
    shares = [(mark["x"] - track["x"]) / track["width"], mark["width"] / track["width"]]
    assert shares == pytest.approx([10 / 50, 3 / 50], abs=0.003)


@pytest.mark.parametrize("agent", ["", "agent.soar", "agent.knomic"])
def test_names_stay_text(opened, tmp_path, agent):
    table = {"operator": [MARKUP] * 2, f"sensor.{MARKUP}": [1.0, 2.0], f"action.{MARKUP}": [MARKUP] * 2}
    pq.write_table(pa.table(table), trace := tmp_path / "<b>.parquet")
    texts = {
        "agent.soar": "sp {p (state <s> ^superstate nil ^io.input-link.|@| > 0) -->(<s> ^operator.name |@|)}",
        "agent.knomic": "# Verdict: @\nselect `@` if `@` > 0\n`@`:\nsensor `@`: number\n",
    }
    tab = opened(
        "show", *[written(tmp_path, texts[agent].replace("@", MARKUP), agent)] if agent else [], trace
    )
    assert tab.locator(".hierarchy a").last.inner_text().removesuffix(" !") == MARKUP
    assert tab.locator("figure").count() == bool(agent)
    assert tab.locator("img, script, main b b").count() == 0


def test_a_long_trace_makes_a_small_page(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_ROWS", 10_000)
    html = knomic.show_page(written(tmp_path, HAND), flight(repeats=400)).html
    assert len(html) < 60_000
    assert "Holds at 200 of 200 endings" in html
    assert "the first 10,000 rows of 20,000" in html


def test_the_cases_of_a_command_are_plotted_without_annotations(tmp_path):
    text = "y = b if x > 20\ny = a if x <= 20\nsensor x: number\naction y: text (a, b)\n"
    table = pa.table(
        {"sensor.x": np.arange(80.0) % 40, "action.y": np.where(np.arange(80) % 40 > 20, "b", "a")}
    )
    html = knomic.show_page(written(tmp_path, text, "flat.knomic"), table).html
    assert html.count("Holds at 2 of 2 such commands") == 2


@pytest.mark.parametrize("seed", range(6))
def test_a_random_program_agrees_with_its_own_recording(tmp_path, seed):
    knomic.export(program := random_program(seed), path := tmp_path / "agent.soar")
    agent, rows = python_agent(program), []
    for inputs, time in random_inputs(seed, 60):
        inputs.pop("thing")
        sent = agent.step(inputs, time)
        rows.append(
            {"time": time, "operator": join_path(agent.operators) or "-"}
            | {f"sensor.{name}": value for name, value in inputs.items()}
            | {
                f"action.{each.name}": sent.get(each.name)
                for each in program.columns
                if each.role == "action"
            }
        )
    html = knomic.show_page(path, pa.Table.from_pylist(rows)).html
    assert "departs" not in html and "did not hold" not in html


def test_lines_that_rest_on_what_cannot_be_lifted_have_no_plot_and_the_others_do(tmp_path):
    odd = """sp {odd (state <s> ^operator.name climb ^io <io>) (<io> ^output-link <out> ^input-link.water > 9)
             --> (<out> ^x.value (rand-float))}"""
    html = knomic.show_page(written(tmp_path, HAND + odd), flight()).html
    assert "<b>odd</b>: if " in html and "Holds at 1 of 1 ending" in html


def test_a_page_runs_no_command_and_replaces_no_rule_file(tmp_path):
    agent = written(tmp_path, text := f"output log {tmp_path / 'made'}\n{HAND}")
    page = knomic.show_page(agent, flight())
    with pytest.raises(knomic.KnomicError, match="was not written by KnoMic"):
        page.save(agent)
    assert (agent.read_text(), list(tmp_path.iterdir())) == (text, [agent])
