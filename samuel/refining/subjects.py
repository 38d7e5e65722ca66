"""The two kinds of agent that can be refined: a program, and Soar rules that hold none."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from knomic.interfaces.domain import Signal
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Program
from knomic.soar.agent_files import held_program, is_program_file
from knomic.soar.header import REFINE, read_header, read_rule_text, restamped
from knomic.soar.parsing.reading import read_rules
from knomic.soar.writing.agent_file import soar_text
from samuel.exporting.export import EXPORTED
from samuel.refining.knobs import Knob, Move, Spread
from samuel.refining.program_knobs import ProgramKnobs
from samuel.refining.rule_knobs import find_knobs, with_values
from samuel.refining.rule_text import analyse, annotated, one_text
from samuel.refining.trials import Version


class Subject(ABC):
    knobs: list[Knob]

    @abstractmethod
    def find_knobs(
        self, actions: Sequence[Signal], seen: Mapping[str, Spread], issued: Mapping[str, Spread]
    ) -> None:
        """`seen` and `issued` are the inputs and the commands of some play."""

    @abstractmethod
    def version(self, values: Sequence[float]) -> Version:
        """With a value for each knob."""

    @abstractmethod
    def finished(
        self, values: Sequence[float], moves: Sequence[Move], summary: str
    ) -> tuple[str, Program | None]:
        """The stamped rules and any program. If there are moves, their comments say so."""


class ProgramSubject(Subject):
    def __init__(self, program: Program, notes: Sequence[str] = ()) -> None:
        self._program, self._notes = program, notes

    def find_knobs(
        self, actions: Sequence[Signal], seen: Mapping[str, Spread], issued: Mapping[str, Spread]
    ) -> None:
        self._knobs = ProgramKnobs(self._program, actions, seen, issued)
        self.knobs = self._knobs.knobs

    def version(self, values: Sequence[float]) -> Program:
        return self._knobs.with_values(values)

    def finished(self, values: Sequence[float], moves: Sequence[Move], summary: str) -> tuple[str, Program]:
        program, notes = self.version(values), self._notes
        if moves:
            evidence = {path: f"{text}; before refining" for path, text in program.evidence.items()}
            evidence |= {p: text for p, text in program.evidence.items() if text.endswith("before refining")}
            closing = (*program.closing, summary, *(f"  {move}" for move in moves))
            program, notes = replace(program, evidence=evidence, closing=closing), [*notes, summary]
        return soar_text(program, notes, REFINE), program


class RuleSubject(Subject):
    def __init__(self, text: str) -> None:
        self._text = text

    def find_knobs(
        self, actions: Sequence[Signal], seen: Mapping[str, Spread], issued: Mapping[str, Spread]
    ) -> None:
        self.knobs = find_knobs(analyse(self._text), actions, seen, issued)

    def version(self, values: Sequence[float]) -> str:
        return with_values(self._text, self.knobs, values)

    def finished(self, values: Sequence[float], moves: Sequence[Move], summary: str) -> tuple[str, None]:
        return restamped(
            annotated(self.version(values), moves, summary) if moves else self._text, REFINE
        ), None


def open_subject(path: str | Path) -> Subject:
    header = None if is_program_file(path) else read_header(read_rule_text(Path(path)), str(path))
    notes = header.notes if header else ()
    if any(note.startswith(EXPORTED) for note in notes):
        raise KnomicError(f"{path} is an exported plan. Improve the plan with `samuel evolve` instead.")
    program = held_program(path)
    return ProgramSubject(program, notes) if program else RuleSubject(one_text(read_rules(path)))
