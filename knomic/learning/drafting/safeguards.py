"""What learned tests need in order to mean the same on inputs that no demonstration had."""

from dataclasses import replace

from knomic.learning.drafting.numerals import shortened
from knomic.learning.preparing.magnitudes import is_vast
from knomic.learning.terms.algebra import difference, summands
from knomic.program.logic import all_of
from knomic.program.statements import Program
from knomic.program.terms import And, Call, Compare, Const, Input, Not, Present, Term, inputs_of, rewritten
from knomic.traces.trace import Trace


def safeguarded(program: Program, trace: Trace) -> Program:
    """Absence satisfies no denial of inputs that were always there, and vast integers are never rounded."""
    vast = {name for name, series in trace.inputs.items() if is_vast(series)}
    required = program.required

    def guarded(part: object) -> Term | None:
        match part:
            case Not(And(denied)) if inputs_of(denied) <= required:
                shared = set.intersection(*map(inputs_of, denied))
                return all_of(*(Present(Input(name)) for name in sorted(shared)), part)
            case Compare(left, relation, Call("+" | "-", (right, Const())) as level) if (
                inputs_of(right) & vast
            ):
                # Integers subtract exactly, where adding an offset might round them or overflow.
                return Compare(difference(left, right), relation, Const(summands(level)[1]))
        return None

    return shortened(replace(program, operators=rewritten(program.operators, guarded)))
