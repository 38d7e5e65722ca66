"""An agent's file as a program, with what else the file says about it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program.fingerprints import fingerprinted
from knomic.program.statements import VERDICTS, Program
from knomic.soar.agent_files import held_program, is_program_file
from knomic.soar.header import read_header, read_rule_text
from knomic.soar.writing.agent_file import soar_sections
from knomic.soar.writing.production import production_bodies, production_text
from knomic.support import files

if TYPE_CHECKING:
    from knomic.soar.parsing.reading import RuleFile

GOAL_CLASSES = {
    "one-time": "Once its goal is reached, it stays reached.",
    "repeatable": "Its goal is reached and later taken back, so that the operator can run again.",
    "maintain": "Its goal holds only while the inputs keep it so. The operator runs whenever it is due.",
}
VERDICT, DOUBTS = "Verdict:", ("Open:", "Unexplained:")
"""How the learner's notes open."""


class SoarRule(NamedTuple):
    name: str
    text: str
    line: int = 0  # in its file, where it was read from one
    obstacle: str = ""  # what it does that the program's lines do not say: "tests ^map.square"
    words: str = ""  # for the whole rule, where the lines do not even say what it means
    file: str = ""  # that holds it, if it is one that the agent's own file sources


@dataclass(frozen=True)
class AgentFile:
    name: str
    program: Program
    rules: Mapping[OperatorPath, list[SoarRule]]  # under the episode are those that serve all operators
    notes: tuple[str, ...] = ()  # the learner's
    edited: bool = False  # since the notes were written
    classes: Mapping[OperatorPath, str] = field(default_factory=dict)
    source: "RuleFile | None" = None  # the Soar rules, where the program was worked out from them
    accounts: Mapping[OperatorPath, list[str]] = field(default_factory=dict)  # in place of any statements


def is_agent_file(path: str | Path) -> bool:
    return is_program_file(path) or Path(path).suffix.lower() == ".soar"


def read_agent(path: str | Path) -> AgentFile:
    """None of the commands in a rule file is run."""
    if (program := held_program(path)) is None:
        from knomic.rules.lifting import lift
        from knomic.showing.soar_agents import soar_agent

        if (lifted := lift(path)).file:
            return _with_classes(soar_agent(lifted, lifted.file))
        program = lifted.program
    rules: dict[OperatorPath, list[SoarRule]] = defaultdict(list)
    for owner, blocks in soar_sections(program):
        rules[owner] += (
            SoarRule(each.split()[0], production_text(each)) for each in production_bodies(blocks)
        )
    text = read_rule_text(Path(path))
    header, stamp = read_header(text, str(path)), files.read_stamp(text)
    notes = dict.fromkeys([*(header.notes if header else ()), *_noted_in(program)])
    # An export of an edited program has a fresh stamp, and the verdict is still that of the lines as learned.
    edited = bool(stamp and not stamp.intact) or bool(program.verdict and _has_other_lines(program))
    return _with_classes(AgentFile(str(path), program, rules, tuple(notes), edited))


def _has_other_lines(program: Program) -> bool:
    return fingerprinted(program).learned != program.learned


def _noted_in(program: Program) -> Iterator[str]:
    """A program keeps the learner's notes among its comments."""
    lines = [
        *program.operators,
        *(line for each in program.operators for line in each.statements),
        *program.declarations,
    ]
    comments = [*(comment for line in lines for comment in line.comments), *program.closing]
    if program.verdict:
        yield f"{VERDICT} {program.verdict}. {VERDICTS[program.verdict]}"
    yield from (each for each in comments if each.startswith((VERDICT, *DOUBTS)))


def _with_classes(agent: AgentFile) -> AgentFile:
    """The learner gives an operator's class as the first item of its evidence."""
    classes, evidence = dict(agent.classes), dict(agent.program.evidence)
    for path, text in agent.program.evidence.items():
        first, _, rest = text.partition("; ")
        if first in GOAL_CLASSES:
            classes[path], evidence[path] = first, rest
    return replace(
        agent,
        program=replace(agent.program, evidence={k: v for k, v in evidence.items() if v}),
        classes=classes,
    )
