"""What a stage's laws work on, which is the likeliest reason for it to end."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from knomic.learning.people.parts import ONE, READINESS, Parts
from knomic.learning.people.sharing import Piece
from knomic.learning.people.writing import summed
from knomic.learning.terms.algebra import is_call, of_inputs_alone
from knomic.learning.terms.gauges import Gauge
from knomic.program.memory import AtStart, Elapsed, Integral
from knomic.program.terms import Call, Input, Term, inputs_of, parts_of

_FINE = 0.01  # of the spread of an error: what rounding may change


def _is_root(term: Term) -> bool:
    """Of an error, which a threshold can test as it is."""
    return isinstance(term, Call) and term.function == "sqrt" and not is_call(term.arguments[0], "+")


@dataclass
class Work:
    gauges: list[Gauge] = field(default_factory=list)  # the laws' parts
    sums: list[Term] = field(default_factory=list)  # of the laws that have several
    nulled: list[Term] = field(default_factory=list)  # what a stick brings to nothing, and no further

    @property
    def compounds(self) -> list[Term]:
        alone = (each.term for each in self.gauges if each.right is None)
        return [
            each
            for each in alone
            if len(inputs_of(each)) > 1 and of_inputs_alone(each) and not _is_root(each)
        ]

    def add(self, parts: Parts, pieces: Iterable[Piece]) -> None:
        for piece in (each for each in pieces if not each.law.constant):
            law = piece.law
            self.gauges += (gauges := parts.gauges(law.shape))
            spreads = np.abs(law.gains) * np.nanstd(parts.values(piece.sample.rows, law.shape), axis=1)
            chief = int(np.argmax(spreads * (np.array(law.shape) > READINESS)))
            unit = law.gains[chief]
            total = summed(parts, piece.sample, law, law.gains / unit, _FINE * spreads[chief] / abs(unit))
            if any(isinstance(each, Elapsed | Integral | AtStart) for each in parts_of(total)):
                continue
            if len(gauges) > 1:
                self.sums.append(total)
            if -np.inf < law.limits[0] <= 0 <= law.limits[1]:
                self.nulled.append(total)
                if ONE not in law.shape and len(gauges) > 1:
                    self.nulled += (each.term for each in gauges if isinstance(each.right, Input))
