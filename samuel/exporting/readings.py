"""A plan's conditions as tests of the input link."""

from collections.abc import Collection, Iterator

from knomic.interfaces.domain import Value
from knomic.soar.syntax import LARGEST, attribute_path, literal
from samuel.attributes import ABSENT, Attribute, Cells, Kind, Threshold, cell_runs, members


def sensor_tests(sensor: Attribute, cells: Cells, parents: Collection[str]) -> list[str]:
    """Tests that all hold exactly when the reading falls in one of `cells`.

    A cyclic sensor's are tests of its wrapped copy. `parents` are the names that others nest under.
    """
    path = literal(sensor.name) if sensor.kind == Kind.CYCLIC else attribute_path(sensor.name)
    refused, needed = sensor.every & ~cells, not cells >> ABSENT
    if sensor.kind == Kind.STRUCTURED:
        listed = [sensor.values[cell] for cell in members(cells if needed else refused)]
        symbols = one_of([spelling for value in listed for spelling in _spellings(value)])
        return [f"{'' if needed else '-'}^{path} {symbols}"] if listed else []

    def within(first: int, last: int) -> str:
        bounds = [_bound(sensor.edges[first - 1], True)] if first else []
        if not first and sensor.name in parents:  # to Soar, the object of that name is below any number
            bounds = [f">= {literal(-LARGEST)}"]
        bounds += [_bound(sensor.edges[last], False)] if last < len(sensor.edges) else []
        return " ".join([f"^{path}", *(["{", *bounds, "}"] if len(bounds) > 1 else bounds)])

    if not needed:
        return [f"-{within(*run)}" for run in _runs(refused)]
    first, last = min(members(cells)), max(members(cells))
    return [within(first, last), *(f"-{within(*run)}" for run in _runs(refused) if first < run[0] < last)]


def _bound(edge: float, upward: bool) -> str:
    threshold = Threshold.at(edge)
    return f"{threshold.relation(upward)} {literal(threshold.number)}"


def one_of(values: list[Value]) -> str:
    return literal(values[0]) if len(values) == 1 else f"<< {' '.join(map(literal, values))} >>"


def wrapping(sensor: Attribute) -> str:
    """The body of a rule that brings a cyclic reading into the one turn that the sensor's cells cover."""
    period = float(sensor.period)
    middle = sensor.start + period / 2 - period * 1e-12  # so the turn's start is inside it
    turns = f"(round-off (/ (- <reading> {literal(middle)}) {literal(period)}) 1.0)"
    return f"""\
   (state <s> ^io.input-link <in> ^wrapped <wrapped>)
   (<in> ^{attribute_path(sensor.name)} <reading>)
   -(<reading> ^<part>)
-->
   (<wrapped> ^{literal(sensor.name)} (- <reading> (* {literal(period)} {turns})))"""


def _spellings(value: Value) -> list[Value]:
    """Soar tells 5 from 5.0, and a plan does not."""
    if isinstance(value, str | bool) or not float(value).is_integer():
        return [value]
    return [int(value), float(value)] if abs(value) < 2**53 else [value]


def _runs(cells: Cells) -> Iterator[tuple[int, int]]:
    return ((run[0], run[-1]) for run in cell_runs(cells))
