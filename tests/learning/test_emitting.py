"""Whatever is learned loads into Soar, and reads back as the same rules."""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import knomic
from tests.learning.scripts import table_of

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6)
NAMES = TEXT.filter(lambda name: "." not in name and not name.startswith("knomic-"))
NUMBERS = st.floats(-1e12, 1e12).filter(lambda number: number == 0 or abs(number) > 1e-12)
COLUMNS = st.one_of(
    st.lists(each, min_size=2, max_size=3) for each in (TEXT, NUMBERS, st.integers(-99, 99), st.booleans())
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.data(), st.dictionaries(NAMES, COLUMNS, min_size=1, max_size=3), NAMES, COLUMNS, st.booleans())
def test_any_small_trace_gives_rules_that_load_run_and_parse(
    tmp_path_factory, data, sensors, action, values, classic
):
    paths = st.sampled_from(["a", "b/c", "b/d", "b", "e/c", "top"])
    rows = [
        {
            "operator": data.draw(paths),
            f"action.{action}": data.draw(st.sampled_from([*values, None] if step else values)),
            **{f"sensor.{name}": data.draw(st.sampled_from([*each, None])) for name, each in sensors.items()},
        }
        for step in range(data.draw(st.integers(1, 8)))
    ]
    learned = knomic.learn(table_of([row for row in rows for _ in range(3)]), classic=classic)
    assert learned.agreement.rows == 3 * len(rows)

    folder = tmp_path_factory.mktemp("rules")
    learned.save(folder / "first.soar")
    (folder / "second.soar").write_bytes(re.sub(r"(?m)^sp \{", "sp {renamed*", learned.text).encode())
    difference = knomic.diff(folder / "first.soar", folder / "second.soar")
    assert difference.identical
    assert len(difference.same) == learned.rules


def pages_gained(text):
    with knomic.Agent.from_source(text) as agent:

        def pages_after(steps):
            for step in range(steps):
                agent.step({"x": step % 4 > 1})
            return int(Path("/proc/self/statm").read_text().split()[1])

        warm = pages_after(500)
        return pages_after(2000) - warm


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_switching_under_a_parent_for_long_takes_no_memory():
    highs = [step % 4 > 1 for step in range(60)]
    learned = knomic.learn(
        table_of([{"operator": f"p/{high}", "sensor.x": high, "action.a": high} for high in highs])
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        assert fresh.submit(pages_gained, learned.text).result() < 64
