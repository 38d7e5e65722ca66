import re

import numpy as np
import pytest

import knomic
from knomic.learning.drafting.numerals import shortened
from knomic.learning.formulas.shapes import Factor, Formula, Product
from knomic.program.naming import label_for
from knomic.program.parsing import parse_program
from tests.learning.scripts import table_of


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("2.5 - 0.125 * x - 3.5", "-1 - 0.125 * x"),
        ("1 if x - p <= -p", "1 if x <= 0"),
        ("1 if p - x >= p", "1 if x <= 0"),
    ],
)
def test_what_cancels_is_left_out(long, short):
    text = f"sensor x: number\nparam p: number\naction u: number\nalways:\n  u = {long}\n"
    assert f"u = {short}\n" in str(shortened(parse_program(text, "a")))


def test_a_product_that_holds_only_the_errors_of_arithmetic_is_dropped():
    kept, dust = Product(3.0, (Factor((1,)),)), Product(2e-17, (Factor((1,), power=2.0),))
    atoms = np.array([np.ones(5), np.arange(5.0)])
    assert Formula((Product(1.0), kept, dust)).without_less_than(1e-9, atoms).products == (Product(1.0), kept)


def test_no_test_parts_differences_that_are_equal_but_for_the_errors_of_arithmetic():
    lows = np.random.default_rng(0).integers(0, 900, 300)
    pairs = [(low / 10, (low + 24) / 10) for low in lows.tolist()]
    rows = [{"sensor.a": a, "sensor.b": b, "action.go": b - a > 2.4} for a, b in pairs]
    assert not re.search(r"\d\.\d{8}", str(knomic.learn([table_of(rows)]).program))


def test_a_weighted_sum_is_named_as_a_sum():
    assert label_for("x - 0.783 * y + 2") == "x minus y"
