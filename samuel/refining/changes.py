"""How a refined program differs from its start: numbers that moved, and lines of another form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from textwrap import wrap
from typing import NamedTuple

from knomic.interfaces.paths import join_path
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.edits import Edits
from knomic.program.printing import statement_lines
from knomic.program.scope import Scope
from knomic.program.solving import shortened
from samuel.ordered import without_hidden_cases
from samuel.practice.drafts import ProgramDraft
from samuel.practice.knobs import Move
from samuel.practice.lines import lines_of, with_lines, with_new_line
from samuel.practice.sums import without_idle_numbers

_PRACTISED = "as practised: "  # opens the fingerprints of the lines that practice made


class Rewrite(NamedTuple):
    """A line that was added, dropped, moved or given another form."""

    operator: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        where = f"in {self.operator}: " if self.operator else ""
        if self.before and self.after:
            return (
                f"{where}{self.before} -> {self.after}"
                if self.before != self.after
                else f"{where}moved {self.after}"
            )
        return f"{where}added {self.after}" if self.after else f"{where}dropped {self.before}"


def kept_lines(program: s.Program) -> set[int]:
    """Those that a person changed in a learned program. One that was written whole has none."""
    if not program.learned:
        return set()
    edits, practised = Edits(program), _practised(program)
    own = (line for place in edits.places for line in edits.choice(place).own)
    return {line.line for line in own if edits.marker.mark(line).whole not in practised}


def with_marks(program: s.Program, kept: set[int]) -> s.Program:
    """The lines that practice has changed are told from a person's, so that it may change them again."""
    if not program.learned:
        return program
    edits = Edits(program)
    own = (line for place in edits.places for line in edits.choice(place).own if line.line not in kept)
    marks = wrap(" ".join(sorted({edits.marker.mark(line).whole for line in own if not line.advice})), 92)
    closing = (each for each in program.closing if not each.startswith(_PRACTISED))
    return replace(program, closing=(*closing, *(_PRACTISED + each for each in marks)))


def _practised(program: s.Program) -> set[str]:
    lines = (each.removeprefix(_PRACTISED) for each in program.closing if each.startswith(_PRACTISED))
    return {mark for line in lines for mark in line.split()}


class Changes:
    """`draft` is of the start."""

    def __init__(self, draft: ProgramDraft, program: s.Program) -> None:
        self._draft, self.program, self._start = draft, program, draft.program(draft.values)
        self._old = {line.line: (path, line) for path, line in lines_of(self._start)}
        self._new = {line.line: (path, line) for path, line in lines_of(program)}
        self._forms = {line.line: line for _, line in lines_of(draft.template.program)}
        self._numbers: dict[int, dict[str, float]] = {}  # of each line that has kept its form
        for number in self._old.keys() & self._new.keys():
            found: dict[str, float] = {}
            if _matches(self._forms[number], self._new[number][1], draft.template.knobs, found):
                self._numbers[number] = found

    def tidied(self) -> "Changes":
        """With no idle number or test in a line that practice wrote."""
        lines: dict[int, s.Statement | None] = {}
        for number in self._new.keys() - self._numbers.keys():
            line = without_idle_numbers(self._new[number][1])
            lines[number] = (
                replace(line, when=shortened(line.when)) if isinstance(line, s.Command | s.Ending) else line
            )
        return Changes(self._draft, without_hidden_cases(with_lines(self.program, lines)))

    def moves(self) -> list[Move]:
        values = ((name, value) for _, own in sorted(self._numbers.items()) for name, value in own.items())
        knobs = dict(zip(self._draft.template.knobs, self._draft.knobs, strict=True))
        return [
            knobs[name].move(value) for name, value in dict.fromkeys(values) if value != knobs[name].value
        ]

    def rewrites(self) -> list[Rewrite]:
        scope = Scope.of(self.program)
        shared = [[number for number in side if number in self._numbers] for side in (self._old, self._new)]
        moved = {first for first, second in zip(*shared, strict=True) if first != second}
        return [
            Rewrite(
                join_path((old or new or ((),))[0]),
                *(each and " ".join(map(str.strip, statement_lines(each[1], scope))) for each in (old, new)),
            )
            for number in sorted((self._old.keys() | self._new.keys()) - self._numbers.keys() | moved)
            for old, new in [(self._old.get(number), self._new.get(number))]
        ]

    def undone(self) -> Iterator[tuple[object, s.Program]]:
        """The program with one change taken back, for each change, under a key that stays the same."""
        for number in sorted((self._old.keys() | self._new.keys()) - self._numbers.keys()):
            if number in self._new:
                old = self._old.get(number)
                yield (
                    number,
                    without_hidden_cases(with_lines(self.program, {number: old[1] if old else None})),
                )
            else:
                path, line = self._old[number]
                later = (each for each, (own, _) in self._old.items() if each > number and own == path)
                before = next((each for each in later if each in self._new), None)
                yield number, without_hidden_cases(with_new_line(self.program, path, line, before))
        for name, knob in zip(self._draft.template.knobs, self._draft.knobs, strict=True):
            lines = {
                number: _filled(self._forms[number], own | {name: knob.value})
                for number, own in self._numbers.items()
                if own.get(name, knob.value) != knob.value
            }
            yield from [(name, with_lines(self.program, lines))] if lines else ()


def _matches(form: object, whole: object, knobs: Sequence[str], found: dict[str, float]) -> bool:
    """Whether `whole` is `form` with a number for each knob, which is then put in `found`."""
    if isinstance(form, t.Input) and form.name in knobs:
        number = whole.value if isinstance(whole, t.Const) else None
        return isinstance(number, int | float) and found.setdefault(form.name, number) == number
    if type(form) is not type(whole):
        return False
    if isinstance(form, tuple) and isinstance(whole, tuple):
        pairs = zip(form, whole, strict=False)
        return len(form) == len(whole) and all(_matches(*pair, knobs, found) for pair in pairs)
    if is_dataclass(form) and not isinstance(form, t.Const):
        names = (each.name for each in fields(form) if each.compare)
        return all(_matches(getattr(form, name), getattr(whole, name), knobs, found) for name in names)
    return form == whole


def _filled(form: s.Statement, numbers: Mapping[str, float]) -> s.Statement:
    return t.rewritten(
        form, lambda e: t.Const(numbers[e.name]) if isinstance(e, t.Input) and e.name in numbers else None
    )
