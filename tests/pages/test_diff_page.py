from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.explaining.test_programs import KILN, firing
from tests.flights import learned_flights
from tests.pages.test_agent_page import MARKUP, TRACES, said
from tests.rules.samples import HAND, written

EXPERT = Path(__file__).parents[2] / "agents/air-combat.soar"


def test_agents_that_act_alike_make_a_short_page_that_says_so(opened, tmp_path):
    learned_flights().save(learned := tmp_path / "learned.soar")
    tab = opened("diff", learned, EXPERT, "--traces", TRACES / "air-combat-0000.parquet", code=1)
    assert "act alike on all 647 recorded steps" in said(tab.locator("#verdict h2"))
    assert tab.evaluate("document.documentElement.scrollHeight") < 3000
    assert tab.locator(".bad, .seen, .mark").count() == 0
    assert set(tab.locator(".difference dt").all_text_contents()) == {"learned.soar", "air-combat.soar"}

    tab.get_by_role("link", name="Rule by rule").click()
    *parts, total = (
        [int(cell) for cell in row.split("\t")[1:]] for row in tab.locator(".counts tr").all_inner_texts()[1:]
    )
    assert [sum(column) for column in zip(*parts, strict=True)] == total
    assert "A rule has a counterpart if" in said(tab.locator("#rules"))
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def test_a_difference_that_shows_is_linked_to_both_programs_lines(opened, tmp_path):
    first = written(tmp_path, KILN, "old.knomic")
    second = written(
        tmp_path, KILN.replace("in soak >= 2", "in soak >= 3").replace("< 50", "<= 50"), "new.knomic"
    )
    pq.write_table(firing(), trace := tmp_path / "run.parquet")
    tab = opened("diff", first, second, "--traces", trace, code=1)
    assert "old.knomic and new.knomic act differently" in said(tab.locator("#verdict.faulty"))
    weightiest = tab.locator("#difference-1")
    assert ["soak >= 2" in each for each in weightiest.locator("dd").all_inner_texts()] == [True, False]
    assert "at time 4" in said(weightiest.locator(".seen"))
    assert tab.locator(".disagreements tr").nth(1).inner_text().split("\t") == [
        "4 s",
        "the operator",
        "cool",
        "soak",
    ]
    lane = tab.locator(".lane", has_text="soak")
    assert [each.get_attribute("title") for each in lane.locator("i").all()] == [
        "old.knomic: 2 to 3 s",
        "new.knomic: 2 to 4 s",
    ]
    assert not tab.locator("#edge-1").is_visible()
    assert "cool ends differently, only at the bound" in tab.locator("#edge-1 h3").text_content()

    weightiest.get_by_role("link", name="soak").click()
    assert "17 ends when time in soak >= 3" in said(tab.locator(":target"))


def test_rules_that_cannot_be_lifted_are_listed(opened, tmp_path):
    odd = "sp {odd (state <s> ^operator.name climb ^io.output-link <o>) --> (<o> ^x.value (rand-float))}"
    tab = opened("diff", written(tmp_path, HAND), written(tmp_path, HAND + odd, "b.soar"), code=1)
    assert "1 rule of b.soar that no line" in said(tab.locator("#unlifted"))
    assert "sp {odd" in tab.locator("#rules").text_content()


def test_the_same_rules(opened, tmp_path):
    tab = opened("diff", path := written(tmp_path, HAND), path)
    assert "hold the same 14 rules" in said(tab.locator("#verdict.fine"))


def test_names_stay_text(opened, tmp_path):
    text = f"select `{MARKUP}` if `{MARKUP}` > 0\n`{MARKUP}`:\nsensor `{MARKUP}`: number\n"
    pq.write_table(pa.table({f"sensor.{MARKUP}": [1.0, 2.0]}), trace := tmp_path / "run.parquet")
    files = (
        written(tmp_path, text, "<i>.knomic"),
        written(tmp_path, text.replace("> 0", "> 1"), "<img>.knomic"),
    )
    tab = opened("diff", *files, "--traces", trace, code=1)
    assert tab.locator("h1").inner_text() == "<i>.knomic against <img>.knomic"
    assert MARKUP in tab.locator("#difference-1 h3").inner_text()
    assert tab.locator("img, script").count() == 0
