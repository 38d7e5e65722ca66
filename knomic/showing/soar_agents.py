"""What can be said of Soar rules that hold no program, beyond the program that they amount to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath, split_names
from knomic.program.printing import EVIDENCE
from knomic.program.statements import IDLE, Operator, Program
from knomic.program.terms import EPISODE
from knomic.rules.flow import Feature
from knomic.rules.lifting import Lifted
from knomic.rules.roles import Analysis
from knomic.rules.variants import rules_at
from knomic.rules.wording import Wording
from knomic.showing.agents import GOAL_CLASSES, AgentFile, SoarRule
from knomic.soar.parsing.reading import RuleFile
from knomic.soar.writing.production import production_text

_HEADING, _LINE = "# operator ", "#   "


class _Comment(NamedTuple):
    goal_class: str
    lines: list[str]
    evidence: str


def soar_agent(lifted: Lifted, file: RuleFile) -> AgentFile:
    """Rules that cannot all be lifted are described by their maker's comments, if they have any."""
    analysis, intact = Analysis(file), bool(file.header and file.header.intact)
    comments = dict(_commented(file)) if intact else {}
    if accounts := {path: each.lines for path, each in comments.items() if lifted.unlifted}:
        paths = dict.fromkeys(path[:depth] for path in accounts for depth in range(len(path) + 1))
        lifted = Lifted(replace(lifted.program, operators=tuple(map(Operator, paths))), file)
    placed = {name for path in lifted.program.by_path for name in path}
    stranded = [Operator((name,)) for name in analysis.operators if lifted.unlifted and name not in placed]
    evidence = {path: each.evidence for path, each in comments.items()}
    program = replace(lifted.program, operators=(*lifted.program.operators, *stranded), evidence=evidence)
    classes = {path: each.goal_class for path, each in comments.items() if path[-1] != IDLE}
    return AgentFile(
        str(file.path),
        program,
        _rules(replace(lifted, program=program), analysis),
        notes=file.header.notes if file.header and intact else (),
        edited=file.header is not None and not intact,
        classes=classes or dict(_classes(analysis, program)),
        source=file,
        accounts=accounts,
    )


def _rules(lifted: Lifted, analysis: Analysis) -> dict[OperatorPath, list[SoarRule]]:
    owners = defaultdict(list)
    for path, own in lifted.rules.items():
        for rule in own:
            owners[rule].append(path)
    unlifted = {each.rule: each for each in lifted.unlifted}
    obstacles = {each.rule: each for each in lifted.approximate} | unlifted
    by_name = {each.path[-1]: each.path for each in lifted.program.named_operators}
    rules = defaultdict(list)
    for rule in analysis.file.rules:
        reason = obstacles[rule].reason if rule in obstacles else ""
        words = _in_words(Wording(analysis, rule)) if rule in unlifted else ""
        made = SoarRule(
            rule.name,
            production_text(rule.source.body),
            rule.source.line,
            reason,
            words,
            analysis.file.sourced_name(rule),
        )
        paths = [path for path in owners[rule] if path and path in lifted.program.by_path]
        for path in dict.fromkeys(paths or [by_name.get(analysis.jobs[rule][0].operator or "", EPISODE)]):
            rules[path].append(made)
    return rules


def _in_words(wording: Wording) -> str:
    conditions = " and ".join(each.text for each in wording.conditions())
    actions = ", ".join(each.text for each in wording.actions()) or "nothing"
    return f"if {conditions}, then {actions}" if conditions else actions


def _commented(file: RuleFile) -> Iterator[tuple[OperatorPath, _Comment]]:
    """Learned files of format 1, and exported plans, describe each operator above its rules."""
    for heading, *rest in (block.split("\n") for block in file.texts[file.path].split("\n\n")):
        path, _, goal_class = heading.removeprefix(_HEADING).rpartition(": ")
        if heading.startswith(_HEADING) and goal_class in GOAL_CLASSES:
            lines = [each.removeprefix(_LINE) for each in rest if each.startswith(_LINE)]
            evidence = lines.pop().removeprefix(EVIDENCE) if lines and lines[-1].startswith(EVIDENCE) else ""
            yield split_names(path), _Comment(goal_class, lines, evidence)


def _classes(analysis: Analysis, program: Program) -> Iterator[tuple[OperatorPath, str]]:
    found = ((each.path, _goal_class(analysis, each.path)) for each in program.named_operators)
    return ((path, name) for path, name in found if name)


def _goal_class(analysis: Analysis, path: OperatorPath) -> str | None:
    """Maintain if the inputs keep its goal feature up; if that persists, one-time unless removed."""
    if not (goals := [analysis.footprints[rule] for rule in rules_at(analysis, path, "goal")]):
        return None
    made = [
        Feature(write.place, value)
        for each in goals
        for write in each.writes
        for value in each.constants(write.value)
        if write.preference == "+" and (write.place, value) in analysis.goals.features[path[-1]]
    ]
    if rules_at(analysis, path, "removal") or not made:
        return "repeatable"
    if any(each.persists for feature in made for each, _ in analysis.flow.writers(feature)):
        return "one-time"
    on_goals = any(
        analysis.goals.operators(r.place, v) for each in goals for r in each.reads for v in r.values
    )
    return None if on_goals or any(analysis.labels.owners[each.rule] for each in goals) else "maintain"
