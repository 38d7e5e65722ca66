"""The file given to `knomic learn --keep`, and what comes of it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from knomic.exporting.export import FORMS
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import join_path
from knomic.program import statements as s
from knomic.program.assembling import with_fingerprints
from knomic.program.keeping import Merge
from knomic.program.lowering import lowered
from knomic.program.parsing import parse_program
from knomic.program.references import operators_named, targets_of
from knomic.program.tokens import ProgramError
from knomic.program.words import counted
from knomic.relearning.disagreements import Disagreement, disagreements
from knomic.relearning.replay import Demonstrations
from knomic.relearning.settling import settled
from knomic.rules.programs import load_program
from knomic.soar.agent_files import is_program_file
from knomic.soar.header import LEARN, check_replaceable, write_rules
from knomic.support import files
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace

_KEEP, _IN_PLACE = f"{LEARN} --keep", f"{LEARN} --keep FILE -o FILE"


class KeptFile:
    """It is read at once, so that a mistake in it is found before the learning."""

    def __init__(self, path: str | Path, traces: Sources | None = None) -> None:
        self.path = Path(path)
        self.program = load_program(self.path, traces)
        if not all(line.line for each in self.program.operators for line in each.statements):
            self.program = parse_program(
                str(self.program)
            )  # Soar rules that were lifted have no line numbers
        self._text = files.read_text(self.path)

    def clock(self, step_input: str, time_input: str) -> tuple[str, str]:
        """The program's own names, unless others are given."""
        return (
            self.program.step_input if step_input == s.STEP_INPUT else step_input,
            self.program.time_input if time_input == s.TIME_INPUT else time_input,
        )

    def maker(self, output: Path | None = None) -> str:
        """Plain learning does not replace the result, and no other command the only copy of the edits."""
        return _IN_PLACE if output and output.exists() and output.samefile(self.path) else _KEEP

    def check_replaceable(self, output: Path) -> None:
        if self.maker(output) != _IN_PLACE:
            try:
                check_replaceable(output, LEARN)
            except KnomicError:
                check_replaceable(output, _KEEP)
        elif files.read_text(output) != self._text:
            raise KnomicError(f"{output} has changed since it was read. Learn again, to keep that too.")
        elif not is_program_file(output):  # its comments outside the program would be lost
            stamp = files.read_stamp(self._text)
            check_replaceable(output, stamp.maker if stamp else _KEEP)

    def merged(self, fresh: s.Program, trace: Trace) -> "Kept":
        """`fresh` was learned from `trace`."""
        try:
            merge = Merge(self.program, fresh)
            lead = Demonstrations(_under_own_names(trace, merge))
            program = settled(merge, lead)
            lowered(program)
            found = disagreements(merge, program, lead)
        except ProgramError as error:
            place = f"{self.path}, line {error.line}" if error.line else f"With {self.path} kept"
            raise KnomicError(f"{place}: {error}") from None
        own = {line.line for place in merge.edits.places for line in merge.edits.choice(place).own}
        unshown = tuple(_unshown(merge, program))
        return Kept(self, with_fingerprints(merge, program), lead.trace, tuple(sorted(own)), found, unshown)


@dataclass(frozen=True)
class Kept:
    """`lines` are the numbers of the person's statements in their file."""

    source: KeptFile
    program: s.Program
    trace: Trace  # with the operators under the person's names
    lines: tuple[int, ...]
    disagreements: tuple[Disagreement, ...]
    unshown: tuple[str, ...]  # a sentence for each operator or action of theirs that the demonstrations lack

    def save(self, path: Path, notes: Sequence[str], force: bool) -> None:
        if not force:
            self.source.check_replaceable(path)
        form = FORMS.get(path.suffix.lower(), FORMS[".soar"])
        write_rules(path, form(self.program, path, self.source.maker(path), notes), force=True)

    def report(self) -> list[str]:
        verdict = (
            " No demonstration goes against your edits." if self.lines and not self.disagreements else ""
        )
        opening = f"Kept from {self.source.path}: {counted(len(self.lines), 'statement')} of yours.{verdict}"
        return [
            opening,
            *(line for each in self.disagreements for line in str(each).split("\n")),
            *self.unshown,
        ]

    def to_json(self) -> dict[str, Any]:
        found = [asdict(each) for each in self.disagreements]
        return {
            "file": self.source.path,
            "lines": self.lines,
            "disagreements": found,
            "unshown": self.unshown,
        }


def _under_own_names(trace: Trace, merge: Merge) -> Trace:
    return replace(trace, paths=tuple(merge.paths.get(path, path) for path in trace.paths))


def _unshown(merge: Merge, program: s.Program) -> Iterator[str]:
    lines = [line for each in program.operators for line in each.statements]
    started = operators_named(tuple(s.Start((target,)) for line in lines for target in targets_of(line)))
    for operator in program.named_operators:
        where = f" on line {operator.line}" if operator.line else ""
        if operator.path not in started:
            yield f"Never started: no line leads to the operator {join_path(operator.path)}{where}."
        elif operator.path not in merge.fresh.by_path:
            yield f"Not shown: the demonstrations lack the operator {join_path(operator.path)}{where}."
    shown = {each.name for each in merge.fresh.columns if each.role == "action"}
    for line in lines:
        if isinstance(line, s.Command) and line.action not in shown:
            shown.add(line.action)
            yield f"Not shown: the demonstrations lack the action {line.action} on line {line.line}."
