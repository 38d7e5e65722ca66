"""The two kinds of agent that can be refined: a program, and Soar rules that hold none."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from knomic.interfaces.domain import signals
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Program
from knomic.rules.lifting.retuning import retuned
from knomic.soar.agent_files import held_program, is_program_file, quoted_program
from knomic.soar.header import read_header, read_rule_text
from knomic.soar.parsing.reading import read_rules
from samuel.exporting.export import EXPORTED
from samuel.plan_file import is_plan
from samuel.practice.drafts import Draft
from samuel.practice.knobs import Knob
from samuel.practice.lines import fixed_lines, numbered
from samuel.practice.players import Player
from samuel.practice.practice import Practice
from samuel.practice.sample import spreads
from samuel.refining.comments import with_comments
from samuel.refining.rule_knobs import find_knobs, with_values
from samuel.refining.rule_text import analyse, one_text


def open_subject(path: str | Path) -> tuple[Program | str, Sequence[str]]:
    """The program or else the rules' text, and the notes in its header."""
    text = "" if is_program_file(path) else read_rule_text(Path(path))
    if is_plan(text):
        raise KnomicError(f"{path} is a plan, and not an agent. Improve it with `samuel evolve`.")
    notes = header.notes if (header := read_header(text, str(path))) else ()
    if program := held_program(path) or _guarded_program(path, text, notes):
        return program, notes
    if any(note.startswith(EXPORTED) for note in notes):
        raise KnomicError(f"{path} is an exported plan. Improve the plan with `samuel evolve` instead.")
    return one_text(read_rules(path)), notes


def _guarded_program(path: str | Path, text: str, notes: Sequence[str]) -> Program | None:
    """That of edited rules with vetoes or advice, whose numbers could not be told from the others."""
    quoted = quoted_program(text, str(path))
    if not (quoted and fixed_lines(numbered(quoted))):
        return None
    file = read_rules(path)
    if program := None if file.skipped else retuned(quoted, file):
        return with_comments(program, text, notes)
    raise KnomicError(
        f"{path} holds `never` lines or advice, and more than its numbers has been edited, so practice "
        "could undo them. Make the edit in the agent's .knomic form, and refine that."
    )


class RuleDraft(Draft):
    def __init__(self, text: str, knobs: list[Knob]) -> None:
        self.text, self.knobs = text, knobs

    def player(self, values: Sequence[float]) -> str:
        return with_values(self.text, self.knobs, values)


class RulePractice(Practice[Sequence[float]]):
    """An agent is a value for each knob of `text`, or none at all for the rules as they stand."""

    text: str

    @cached_property
    def rules(self) -> RuleDraft:
        moments = [moment for episode in self.watch() for moment in episode.moments]
        seen, issued = spreads(each.inputs for each in moments), spreads(each.actions for each in moments)
        return RuleDraft(
            self.text, find_knobs(analyse(self.text), signals(self.trials.domain.actions), seen, issued)
        )

    def player(self, agent: Sequence[float]) -> Player:
        return self.rules.player(agent) if agent else self.text

    def draft(self) -> Draft:
        return self.rules

    def agent(self, draft: Draft, values: Sequence[float]) -> Sequence[float]:
        return values
