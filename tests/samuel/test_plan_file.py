from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from samuel import load_plan, save_plan
from samuel.attributes import ABSENT, Attribute, Kind, spaced
from samuel.plan import Plan, PlanRule
from samuel.plan_file import parse_plan, plan_text
from samuel.survey import Survey
from tests.samuel.helpers import HEADER, RANGE, Corridor, plan

AWKWARD = st.sampled_from(
    ["true", "007", "absent", "IF", "a b", 'say "x"', "a\nb", "a/b", "a/c", "a", "#", "ж."]
)
NAMES = AWKWARD | st.text(max_size=6)


@st.composite
def attributes(draw, name):
    kind = draw(st.sampled_from(Kind))
    if kind == Kind.STRUCTURED:
        symbols = st.lists(NAMES | st.booleans(), min_size=1, max_size=6, unique=True)
        return Attribute(name, kind, tuple(draw(symbols)))
    first, step = draw(
        st.sampled_from([(0, 1), (-180, 45), (-2.28, 0.24), (0.0, 1e-9), (0.1, 0.1), (2**60, 2**20)])
    )
    return Attribute(name, kind, spaced(first, step, draw(st.integers(2, 62))))


@st.composite
def plans(draw):
    names = draw(st.lists(NAMES, min_size=2, max_size=4, unique=True))
    action, *sensors = (draw(attributes(name)) for name in names)
    rules = [
        PlanRule(
            {
                each.name: draw(st.integers(1, each.every)) | draw(st.booleans()) << ABSENT
                for each in sensors[skip:]
            },
            action.name,
            draw(st.integers(1, action.every)),
            draw(st.floats(0, 1)),
            draw(st.floats(0, 1)),
            note=draw(NAMES),
        )
        for skip in draw(st.lists(st.integers(0, 3), max_size=3))
    ]
    return Plan(
        tuple(sensors),
        (action,),
        tuple(rules),
        draw(st.booleans()),
        draw(st.floats(0, 1e6)),
        draw(NAMES),
        draw(st.booleans()),
    )


@settings(max_examples=100, derandomize=True, deadline=None)
@given(plans())
def test_a_printed_plan_reads_back_the_same(original):
    assert parse_plan(plan_text(original)) == original


def test_format_1_still_opens():
    loaded = load_plan(Path(__file__).with_name("data") / "format-1.plan")
    assert (loaded.domain, len(loaded.rules), loaded.random_rule) == ("evasion", 5, True)
    loaded.check_fits(open_domain("evasion"))


def test_what_a_person_might_write():
    first, second = plan(
        "if bearing = [11..1] and kind = air/fast and range != [200..9999] then turn = 0 and fire = true"
    ).rules
    assert first.conditions == second.conditions == {"bearing": 0b110000000001, "kind": 0b0011, "range": 0b11}
    assert (first.action, first.values, second.action, second.values) == ("turn", 0b00100, "fire", 0b10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a plan"),
        ("samuel-plan 4\nnew things", "plan format 4"),
        ("samuel-plan 1", "declares no ACTION"),
        (
            HEADER + "IF rang = 0 THEN turn = 0",
            "line 7: The plan declares no SENSOR 'rang'. Did you mean 'range'?",
        ),
        (HEADER + "ALWAYS turn = 10", "-90 TO 90 BY 45"),
        (HEADER + "IF range = [900..100] THEN turn = 0", "range has no value in [900..100]"),
        (HEADER + "IF range = 0 AND range = 100 THEN turn = 0", "No value of range fits"),
        (HEADER + "ALWAYS turn = 0 STRENGTH 2", "STRENGTH runs from 0 to 1"),
        (HEADER + "IF range = 0 turn = 0", "line 7, column 14: expected 'AND' or 'THEN'"),
        (HEADER + "SENSOR x LINEAR 0 TO 1e99 BY 1", "whole steps"),
        (HEADER + "SENSOR x LINEAR [2, 1]", "rising order"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(KnomicError) as raised:
        parse_plan(text)
    assert message in str(raised.value)


def test_an_edited_plan_is_not_overwritten(tmp_path):
    path, original = tmp_path / "a.plan", plan("ALWAYS turn = 0")
    save_plan(original, path)
    save_plan(replace(original, bias=2.0), path)
    path.write_text(path.read_text().replace("turn = 0", "turn = 45"))
    with pytest.raises(KnomicError, match="has been edited"):
        save_plan(original, path)
    assert load_plan(path).rules[0].values == 0b01000
    save_plan(original, path, force=True)
    assert load_plan(path) == original


def test_readings_fall_in_the_nearest_cell():
    assert [RANGE.cell(x) for x in (-5, 49, 50, 1e300, None, float("nan"))] == [0, 0, 1, 15, ABSENT, ABSENT]
    assert [plan().sensors[1].cell(x) for x in (0, 0.4, 12.6, -3)] == [11, 11, 0, 8]


def test_a_declared_range_is_cut_with_an_edge_at_zero():
    ((x,), _) = Survey(Corridor()).grid()
    assert (len(x.values), x.cell(-1e-9), x.cell(0.0)) == (40, 19, 20)
