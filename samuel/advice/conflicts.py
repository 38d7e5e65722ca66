"""Where advice contradicts itself: two lines that can apply at once, of which only one can be followed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of
from knomic.program.objects import Pick
from knomic.program.references import targets_of
from knomic.program.solving import example, implies, unequal
from knomic.program.words import value_words, words
from samuel.advice.laying import AdvisedLine

_MOST_PAIRS = 20_000


@dataclass(frozen=True)
class Conflict:
    """The advice on `line` gives way to that on `winner`, for instance with the inputs of `example`."""

    line: int
    winner: int
    subject: str  # the action, or "the operator"
    always: bool  # wherever it applies
    example: str

    def __str__(self) -> str:
        where = (
            "wherever it applies" if self.always else f"when {self.example}" if self.example else "at times"
        )
        return f"line {self.line} gives way to line {self.winner} over {self.subject}, {where}."


def conflicts(lines: Sequence[AdvisedLine], program: s.Program) -> list[Conflict]:
    """A rule with no condition is meant to give way, and so is left out unless it always does."""
    lets, integers = program.lets, [t.Input(each.name) for each in program.columns if each.kind == "int"]
    found: dict[tuple[int, int, str], Conflict] = {}
    for first, second in islice(_rivals(lines), _MOST_PAIRS):
        clash, winner, loser = _clash(first, second)
        ours, theirs = (_written_out(getattr(e.statement, "when", t.TRUE), lets) for e in (loser, winner))
        if (witness := example(both := all_of(ours, theirs, _written_out(clash, lets)), integers)) is None:
            continue
        always = s.within(loser.operator, winner.operator) and implies(ours, both)
        if always or not loser.rank or loser.operator != winner.operator:
            told = ", ".join(
                f"{words(term)} is absent" if value is None else f"{words(term)} = {value_words(value)}"
                for term, value in witness.items()
            )
            key = (
                loser.sentence.line,
                winner.sentence.line,
                getattr(loser.statement, "action", "the operator"),
            )
            found.setdefault(key, Conflict(*key, always, told))
    return sorted(found.values(), key=lambda each: (each.line, each.winner))


def _rivals(lines: Sequence[AdvisedLine]) -> Iterator[tuple[AdvisedLine, AdvisedLine]]:
    """Pairs about one action, or about operators, in which the first has the higher place."""
    ranked = sorted(lines, key=lambda each: (each.rank == 2, len(each.operator)))
    for first, second in combinations(ranked, 2):
        one, other = first.statement, second.statement
        if (
            first.sentence.line != second.sentence.line or first.sentence.text != second.sentence.text
        ) and getattr(one, "action", None) == getattr(other, "action", None):
            nested = s.within(first.operator, second.operator) or s.within(second.operator, first.operator)
            if nested and not (isinstance(one, s.Veto) and isinstance(other, s.Veto)) and second.rank < 2:
                yield first, second


def _clash(first: AdvisedLine, second: AdvisedLine) -> tuple[t.Term, AdvisedLine, AdvisedLine]:
    """The condition that they disagree, the one that is followed, and the other."""
    if isinstance(second.statement, s.Veto):
        first, second = second, first
    match first.statement, second.statement:
        case s.Veto(_, relation, forbidden), s.Command(_, value):
            return t.TRUE if forbidden == t.NOTHING else t.Compare(value, relation, forbidden), first, second
        case s.Command(_, one), s.Command(_, other):
            return unequal(one, other), first, second
    alike = first.operator == second.operator and type(first.statement) is type(second.statement)
    return t.Const(alike and targets_of(first.statement) != targets_of(second.statement)), first, second


def _written_out(term: t.Term, lets: Mapping[str, s.Let]) -> t.Term:
    def meaning(part: object) -> t.Term | None:
        if isinstance(part, t.Named) and not isinstance(lets[part.name].term, Pick):
            return _written_out(lets[part.name].term, lets)
        return None

    return t.rewritten(term, meaning)
