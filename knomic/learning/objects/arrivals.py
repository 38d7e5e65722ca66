"""An object may lie on either side, even if all that were shown were closed in on from one."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from knomic.learning.preparing.perceptions import before_switches
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.algebra import difference, summands
from knomic.learning.terms.frame import Frame
from knomic.program.statements import Command, Ending, Let, Operator, Program
from knomic.program.terms import Call, Compare, Const, Input, Named, Term, call, inputs_of, rewritten
from knomic.traces.trace import Trace


def from_either_side(
    program: Program, trace: Trace, added: Collection[str], signed: Collection[str]
) -> Program:
    """An operator that steers a gap to an object towards zero ends when the gap's size is small.

    `added` are the sensors that come from objects. A `signed` one is itself a gap.
    """
    timeline = before_switches(Timeline.of(trace))

    def changed(operator: Operator) -> Operator:
        steered = [
            gap
            for command in operator.all(Command)
            for gap in _steered(command.value, program.lets)
            if (read := inputs_of(gap)) & set(signed if len(read) == 1 else added)
        ]
        if not steered or operator.path not in timeline.runs:
            return operator
        runs = timeline.runs[operator.path]
        rows = runs.stop[timeline.switch[runs.stop]]
        frame = Frame(timeline, rows, rows)

        def both(test: object) -> Term | None:
            if not isinstance(test, Compare):
                return None
            for gap in steered:
                if (wider := _within(test, gap)) and np.array_equal(
                    frame.truth([wider]), frame.truth([test])
                ):
                    return wider
            return None

        lines = (
            replace(e, when=rewritten(e.when, both)) if isinstance(e, Ending) else e
            for e in operator.statements
        )
        return replace(operator, statements=tuple(lines))

    return replace(program, operators=tuple(map(changed, program.operators)))


def _steered(law: Term, lets: Mapping[str, Let]) -> Iterator[Term]:
    """The input, or the difference of two, to which a law is proportional on both sides of zero."""
    match law:
        case Named(name):
            yield from _steered(lets[name].term, lets)
        case Call("round", (inner, _)):
            yield from _steered(inner, lets)
        case Call("clip" | "min" | "max" as function, (inner, *limits)):
            sides = {"clip": (-1, 1), "min": (1,), "max": (-1,)}[function]
            if all(
                not isinstance(e, Const) or side * summands(e)[1] > 0
                for e, side in zip(limits, sides, strict=False)
            ):
                yield from _steered(inner, lets)
        case _:
            match summands(law):
                case [(_, Input() as gap)], 0:
                    yield gap
                case [(gain, Input() as first), (other, Input() as second)], 0 if gain == -other:
                    yield difference(first, second)


def _within(test: Compare, gap: Term) -> Term | None:
    """That the gap is small in size, if the test says that it has come within a tolerance from one side."""
    if test.relation in ("=", "!="):
        return None
    sign = 1 if test.relation in ("<", "<=") else -1
    parts, offset = summands(difference(test.left, test.right))
    own = {term: gain for gain, term in summands(gap)[0]}
    if sign * offset < 0 and any({term: side * gain for gain, term in parts} == own for side in (1, -1)):
        return Compare(call("abs", gap), "<=" if "=" in test.relation else "<", Const(abs(offset)))
    return None
