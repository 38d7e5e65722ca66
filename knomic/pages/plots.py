"""Drawing the evidence for a condition: each quantity against its threshold, and any other test as strips."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeGuard

from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Value
from knomic.pages.evidence import MAX_EXAMPLES, Evidence, Example, Point
from knomic.pages.scales import Tick, number, round_values
from knomic.pages.units import unit_of
from knomic.program import terms as t
from knomic.program.logic import negation
from knomic.program.memory import Held
from knomic.program.scope import Scope
from knomic.program.words import value_words, words
from knomic.targets.evaluating import Evaluator
from knomic.targets.following import ProgramMoment

WIDTH, HEIGHT, STRIP = 276, 110, 15  # pixels
ABSENT = HEIGHT + 12  # where a curve runs while its value is absent
MAX_TESTS = 4  # of one condition
COLOURS = 8


class Curve(NamedTuple):
    colour: int
    title: str
    shape: str  # an SVG path
    absent: str
    threshold: str  # where it is this curve's own
    y: float  # at the event
    outcome: str  # holds; fails; or spare, where this test fails and the condition does without it


class PlotStrip(NamedTuple):
    colour: int
    title: str
    shape: str
    holding: str
    outcome: str


@dataclass
class Plot:
    test: t.Term
    key: dict[int, str]  # the demonstration of each colour
    event_x: float
    times: list[Tick]
    height: int
    quantity: str = ""  # with its unit. There is none for strips
    threshold: str = ""
    shared_threshold: str = ""  # an SVG path, where all the curves have the same
    levels: list[Tick] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    strips: list[PlotStrip] = field(default_factory=list)
    coincide: bool = False
    note: str = ""

    @property
    def drawn(self) -> int:
        return len(self.curves) + len(self.strips)


class Plotter:
    def __init__(self, evaluator: Evaluator, columns: Sequence[Column], names: list[str]) -> None:
        """`columns` are those of the traces, and `names` those of their episodes."""
        self._evaluator, self._program, self._names = evaluator, evaluator.program, names
        self._scope = Scope.of(self._program)
        known = [*columns, *(each for each in self._program.columns if each.unit)]
        self._units: Mapping[tuple[bool, str], str] = {
            (each.role == "action", each.name): each.unit for each in known
        }
        self._params = {each.name for each in (*columns, *self._program.columns) if each.role == "param"}

    def plots(self, evidence: Evidence) -> list[Plot]:
        """Exceptions are drawn first. An alternative that was never needed has no plot."""
        examples = sorted(evidence.examples, key=lambda each: each.holds)[:MAX_EXAMPLES]
        examples.sort(key=lambda each: (self._names[each.episode], each.time))
        tests = list(dict.fromkeys(self._tests(evidence.condition)))
        telling = [test for test in tests if any(self._outcome(test, each) != "spare" for each in examples)]
        return [self._plot(test, examples) for test in telling[:MAX_TESTS]]

    def _tests(self, condition: t.Term, negated: bool = False) -> Iterator[t.Term]:
        match condition:
            case t.And(parts) | t.Or(parts):
                yield from (test for part in parts for test in self._tests(part, negated))
            case t.Not(part):
                yield from self._tests(part, not negated)
            case t.Named(name):
                yield from self._tests(self._program.lets[name].term, negated)
            case Held(part):
                yield from self._tests(part, negated)
            case _:
                yield negation(condition) if negated else condition

    def _plot(self, test: t.Term, examples: list[Example]) -> Plot:
        compared = test.condition if isinstance(test, t.Not) else test
        numeric = (
            compared if isinstance(compared, t.Compare) and self._is_numeric(compared, examples) else None
        )
        if numeric:
            examples = [self._without_long_absence(numeric, each) for each in examples]
        seconds = [point.seconds for each in examples for point in each.points]
        across = _Scale(min(seconds), max(seconds), 0, WIDTH)
        times = [Tick(across(each), number(each)) for each in round_values(across.low, across.high, 6)]
        episodes = sorted({each.episode for each in examples}, key=self._names.__getitem__)
        everyone = sorted(range(len(self._names)), key=self._names.__getitem__)
        colours = {
            each: (everyone if len(everyone) <= COLOURS else episodes).index(each) for each in episodes
        }
        key = {colour: self._names[episode] for episode, colour in colours.items()}
        plot = Plot(test, key, across(0), times, STRIP * len(examples))
        if numeric:
            self._add_curves(plot, numeric, examples, across, colours)
        else:
            self._add_strips(plot, compared, examples, across, colours)
        return plot

    def _without_long_absence(self, compared: t.Compare, example: Example) -> Example:
        """A value that turned up late in a run gets the width of the plot."""
        sides = zip(
            self._numbers(compared.left, example), self._numbers(compared.right, example), strict=True
        )
        first = next((k for k, each in enumerate(sides) if None not in each), 0)
        dropped = max(min(first, example.event) - 2, 0)
        return example._replace(points=example.points[dropped:], event=example.event - dropped)

    def _is_numeric(self, compared: t.Compare, examples: list[Example]) -> bool:
        moments = (each.points[each.event].moment for each in examples)
        return any(
            _is_number(self._evaluator.value(side, each))
            for each in moments
            for side in (compared.left, compared.right)
        )

    def _add_curves(
        self,
        plot: Plot,
        compared: t.Compare,
        examples: list[Example],
        across: "_Scale",
        colours: dict[int, int],
    ) -> None:
        quantity, threshold = sorted((compared.left, compared.right), key=self._is_fixed)
        values, limits = ([self._numbers(side, each) for each in examples] for side in (quantity, threshold))
        drawn = [value for line in values + limits for value in line if value is not None]
        up = _Scale(min(drawn, default=0), max(drawn, default=0), HEIGHT, 0).padded()
        unit = unit_of(quantity, self._program, self._units) or unit_of(threshold, self._program, self._units)
        plot.quantity = words(quantity, self._scope) + (unit and f" [{unit}]")
        plot.threshold = words(threshold, self._scope)
        plot.levels = [Tick(up(each), number(each)) for each in round_values(up.low, up.high, 5)]
        if len(levels := {value for line in limits for value in line if value is not None}) == 1:
            plot.shared_threshold = f"M0 {up(min(levels))}H{WIDTH}"
            if not isinstance(threshold, t.Const):
                plot.threshold += f" = {number(min(levels), 6)}"
        has_gaps = any(None in line[: each.event + 1] for each, line in zip(examples, values, strict=True))
        for example, line, limit in zip(examples, values, limits, strict=True):
            xs = [across(point.seconds) for point in example.points]
            value, level = line[example.event], limit[example.event]
            said = " against ".join(
                "absent" if each is None else f"{number(each, 6)} {unit}".strip() for each in (value, level)
            )
            plot.curves.append(
                Curve(
                    colours[example.episode],
                    f"{self._title(example)}: {said}",
                    _shape(xs, [None if each is None else up(each) for each in line]),
                    _shape(xs, [ABSENT if each is None and has_gaps else None for each in line]),
                    ""
                    if plot.shared_threshold
                    else _shape(xs, [None if each is None else up(each) for each in limit]),
                    ABSENT if value is None else up(value),
                    self._outcome(plot.test, example),
                )
            )
        if has_gaps:
            plot.levels.append(Tick(ABSENT, "absent"))
        plot.height = ABSENT + 6 if has_gaps else HEIGHT
        plot.coincide = _coincide([each.points for each in examples], values, up)
        if plot.coincide:
            plot.note = f"The {len(examples)} curves lie on one another, so their colours take turns."

    def _add_strips(
        self, plot: Plot, tested: t.Term, examples: list[Example], across: "_Scale", colours: dict[int, int]
    ) -> None:
        changes = []
        for index, example in enumerate(examples):
            xs, y = [across(point.seconds) for point in example.points], (index + 0.5) * STRIP
            holding = [self._evaluator.holds(plot.test, point.moment) for point in example.points]
            stretches = (
                f"M{a} {y}H{b}" for a, b, holds in zip(xs, [*xs[1:], xs[-1]], holding, strict=True) if holds
            )
            shape, outcome = f"M{xs[0]} {y}H{xs[-1]}", self._outcome(plot.test, example)
            plot.strips.append(
                PlotStrip(colours[example.episode], self._title(example), shape, "".join(stretches), outcome)
            )
            if isinstance(tested, t.Compare):
                around = example.points[max(example.event - 1, 0) : example.event + 1]
                changes.append(tuple(dict.fromkeys(self._said(tested.left, each.moment) for each in around)))
        if isinstance(tested, t.Compare):
            said = (
                f"goes from {each[0]} to {each[1]}" if each[1:] else f"stays {each[0]}"
                for each in dict.fromkeys(changes)
            )
            plot.note = f"At 0 s, {words(tested.left, self._scope)} {', or '.join(said)}."

    def _said(self, term: t.Term, moment: ProgramMoment) -> str:
        return "absent" if (value := self._evaluator.value(term, moment)) is None else value_words(value)

    def _numbers(self, term: t.Term, example: Example) -> list[float | None]:
        read = self._evaluator.reader(term)
        return [float(value) if _is_number(value := read(point.moment)) else None for point in example.points]

    def _is_fixed(self, term: t.Term) -> bool:
        """Whether it stays the same through an episode."""
        match term:
            case t.Named(name):
                return self._is_fixed(self._program.lets[name].term)
            case t.Call(_, arguments):
                return all(map(self._is_fixed, arguments))
        return isinstance(term, t.Const) or (isinstance(term, t.Input) and term.name in self._params)

    def _outcome(self, test: t.Term, example: Example) -> str:
        if self._evaluator.holds(test, example.points[example.event].moment):
            return "holds"
        return "spare" if example.holds else "fails"

    def _title(self, example: Example) -> str:
        return f"{self._names[example.episode]} at {number(example.time)} s"


class _Scale(NamedTuple):
    low: float
    high: float
    start: float  # pixels
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)

    def padded(self) -> "_Scale":
        margin = (self.high - self.low) / 15 or abs(self.high) / 10 or 1
        return self._replace(low=self.low - margin, high=self.high + margin)


def _coincide(points: list[list[Point]], values: list[list[float | None]], up: _Scale) -> bool:
    """Whether no two curves are a line's width apart at any time that they share."""
    heights = defaultdict(list)
    for own, line in zip(points, values, strict=True):
        for point, value in zip(own, line, strict=True):
            heights[round(point.seconds, 6)].append(ABSENT if value is None else up(value))
    shared = [each for each in heights.values() if len(each) > 1]
    return len(shared) > 1 and all(max(each) - min(each) < 1.5 for each in shared)


def _is_number(value: Value | None) -> TypeGuard[float]:
    """Of a size that leaves room to compute with."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _shape(xs: list[float], ys: Sequence[float | None]) -> str:
    joined = [False, *(each is not None for each in ys)]
    return "".join(
        f"{'L' if joined[k] else 'M'}{x:g} {y:g}"
        for k, (x, y) in enumerate(zip(xs, ys, strict=True))
        if y is not None
    )
