import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main
from knomic.soar.header import with_header
from tests.rules.samples import HAND, written

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'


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
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Runs a command with --html, and opens the page, which must ask for no other file."""
    tab, requests = browser.new_page(), []
    tab.on("request", lambda request: requests.append(request.url))

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, [*map(str, arguments), "--html", str(tmp_path / "page.html")])
        assert result.exit_code == code, result.output
        tab.goto((tmp_path / "page.html").as_uri())
        return tab

    yield run
    assert requests == [tab.url]
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.close()


def test_an_agent_with_its_traces(opened, tmp_path):
    pq.write_table(flight(late=3), trace := tmp_path / "run.parquet")
    tab = opened("show", written(tmp_path, with_header(HAND, [], ["Open: climb: a or b."])), trace)
    assert tab.locator("nav a").all_inner_texts() == ["climb ?", "fetch", "scoop", "General rules"]
    assert tab.locator(".rule").count() == HAND.count("sp {")
    climb = tab.locator("#s1")
    assert climb.locator(".doubt").inner_text() == "Open: climb: a or b."
    goal = climb.locator(".rule", has_text="climb*goal")
    assert "altitude >= cruise" in goal.locator("dl").inner_text()
    assert "^flag high" in goal.locator("pre").inner_text()
    assert "holds at 1 of 1 endings, and a step earlier at 1" in climb.locator("figure").inner_text()
    assert "operators differ on 3 steps" in tab.locator("details[open] summary").inner_text()
    box = tab.locator("path.mark").first.evaluate("path => [path.getBBox().x, path.getBBox().width]")
    assert box == pytest.approx([760 * 10 / 50, 760 * 3 / 50], abs=1)


def test_a_difference(opened, tmp_path):
    other = HAND.replace("^water >=", "^water >") + "sp {more (state <s> ^type state) --> (<s> ^note 1)}"
    pq.write_table(flight(), trace := tmp_path / "run.parquet")
    tab = opened(
        "diff", written(tmp_path, HAND), written(tmp_path, other, "b.soar"), "--traces", trace, code=1
    )
    assert tab.locator("dd .warn").all_inner_texts() == ["water >= capacity against water > capacity"]
    assert "sp {more" in tab.locator("#second").inner_text()
    assert tab.locator("path.agent2").count() == 3


@pytest.mark.parametrize("with_agent", [False, True])
def test_names_stay_text(opened, tmp_path, with_agent):
    table = {"operator": [MARKUP] * 2, f"sensor.{MARKUP}": [1.0, 2.0], "action.go": [1, 1]}
    pq.write_table(pa.table(table), trace := tmp_path / "run.parquet")
    rule = f"sp {{p (state <s> ^io.input-link.|{MARKUP}| > 0) --> (<s> ^operator.name |{MARKUP}|)}}"
    rule = rule.replace("<s> ^io", "<s> ^superstate nil ^io")
    tab = opened("show", *[written(tmp_path, rule)] * with_agent, trace)
    assert tab.locator("nav a").all_inner_texts() == [MARKUP]
    assert tab.locator("figcaption b").count() == with_agent
    assert tab.locator("img, script").count() == 0


def test_a_long_trace_makes_a_small_page(tmp_path):
    html = knomic.show_page(written(tmp_path, HAND), flight(repeats=2000)).html
    assert len(html) < 100_000
    assert "holds at 2000 of 2000 endings" in html
    assert "the first 20,000 rows of 100,000" in html


def test_the_cases_of_a_command_are_plotted_without_annotations(tmp_path):
    table = pa.table(
        {"sensor.x": np.arange(80.0) % 40, "action.y": np.where(np.arange(80) % 40 > 20, "b", "a")}
    )
    knomic.learn(table).save(tmp_path / "flat.soar")
    assert knomic.show_page(tmp_path / "flat.soar", table).html.count("holds at 2 of 2 first commands") == 2


def test_a_page_runs_no_command_and_replaces_no_rule_file(tmp_path):
    agent = written(tmp_path, text := f"output log {tmp_path / 'made'}\n{HAND}")
    page = knomic.show_page(agent, flight())
    with pytest.raises(knomic.KnomicError, match="was not written by KnoMic"):
        page.save(agent)
    assert (agent.read_text(), list(tmp_path.iterdir())) == (text, [agent])
