"""An agent's operator hierarchy, with each operator in plain words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from knomic.interfaces.paths import OperatorPath, split_path
from knomic.rules.model import Rule, term_text
from knomic.rules.roles import Analysis, Job, Role, applies
from knomic.rules.wording import Statement, Wording

MAX_DEPTH = 100

_COMMENT = re.compile(r"^# operator (.*): (maintain|one-time|repeatable)\n((?:#   .*\n)*)", re.MULTILINE)


@dataclass
class Node:
    """An operator at one place in the hierarchy."""

    name: str
    goal_class: str | None = None  # maintain, one-time or repeatable, where known
    lines: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)  # the names of the operator's rules
    runs: int | None = None  # in the traces, if any were given
    steps: int | None = None
    children: list["Node"] = field(default_factory=list)


def node_at(roots: list[Node], path: OperatorPath) -> Node:
    """The node at a path that is not empty, added if need be."""
    level = roots
    for name in path:
        if (node := next((each for each in level if each.name == name), None)) is None:
            level.append(node := Node(name))
        level = node.children
    assert node is not None
    return node


def commented_outline(analysis: Analysis) -> list[Node]:
    """What the comments of a learned file say. Nothing, once the file has been edited."""
    file = analysis.file
    roots: list[Node] = []
    for path, goal_class, block in _COMMENT.findall(file.texts[file.path]):
        if file.header and file.header.intact and split_path(path):
            node = node_at(roots, split_path(path)[:MAX_DEPTH])
            node.goal_class, node.rules = goal_class, _rule_names(analysis, node.name)
            node.lines += (line[4:] for line in block.split("\n")[:-1])
    return roots


def inferred_outline(analysis: Analysis) -> list[Node]:
    """The hierarchy that the rules imply. An operator's sub-operators are listed the first time it appears."""
    children: dict[str | None, dict[str, list[Rule]]] = defaultdict(dict)
    for name in analysis.operators:
        proposals = [each.rule for each in analysis.proposals.get(name, ())]
        for rule in proposals:
            for parent in [term_text(owner) for owner in analysis.owners[rule]] or [None]:
                children[parent].setdefault(term_text(name), []).append(rule)
        if not proposals:
            children[None][term_text(name)] = []
    listed: set[str] = set()

    def node(name: str, proposals: list[Rule], depth: int) -> Node:
        made = Node(name, _goal_class(analysis, name), [], _rule_names(analysis, name))
        made.lines += (f"selected {_when(analysis, rule) or 'always'}" for rule in proposals)
        if name in listed:
            made.lines.append("otherwise as above")
        elif depth < MAX_DEPTH:
            listed.add(name)
            made.lines = list(dict.fromkeys([*made.lines, *_lines(analysis, name)]))
            made.children = [node(*child, depth + 1) for child in children[name].items()]
        return made

    roots = [node(*child, 0) for child in children[None].items()]
    unreached = (
        child for level in list(children.values()) for child in level.items() if child[0] not in listed
    )
    return roots + [node(*child, 0) for child in unreached]


def _rules(analysis: Analysis, name: str, role: Role) -> list[Rule]:
    return analysis.by_role.get((name, role), [])


def _rule_names(analysis: Analysis, name: str) -> list[str]:
    roles: tuple[Role, ...] = ("selection", "preference", "elaboration", "application", "goal", "removal")
    return list(dict.fromkeys(rule.name for role in roles for rule in _rules(analysis, name, role)))


def _goal_class(analysis: Analysis, name: str) -> str | None:
    """A goal feature that persists is one-time, or repeatable if removed. One that does not is maintained."""
    goals = [analysis.footprints[rule] for rule in _rules(analysis, name, "goal")]
    if not goals:
        return None
    writes = [(each, write) for each in goals for write in each.writes]
    if _rules(analysis, name, "removal") or all(write.preference == "-" for _, write in writes):
        return "repeatable"
    if any(":o-support" in each.rule.flags or applies(each) for each in goals):
        return "one-time"
    return None if any(analysis.owners[each.rule] for each in goals) else "maintain"


def _lines(analysis: Analysis, name: str) -> Iterator[str]:
    if not _rules(analysis, name, "selection"):
        yield "no rule proposes it by name"
    for rule in _rules(analysis, name, "preference"):
        verdicts = [each.text.removeprefix("the operator is ") for each in Wording(analysis, rule).actions()]
        yield f"{', '.join(verdicts)} {_when(analysis, rule)}".rstrip()
    for rule in _rules(analysis, name, "goal"):
        yield f"ends {_when(analysis, rule) or 'at once'}"
    for rule in _rules(analysis, name, "removal"):
        if not analysis.is_second_half(rule):
            during = " or ".join(f"during {term_text(owner)}" for owner in analysis.owners[rule])
            yield " ".join(filter(None, ["its goal feature is removed", during, _when(analysis, rule)]))
    for rule in _rules(analysis, name, "application"):
        yield from _actions(analysis, rule, Job(name, "application"))


def _when(analysis: Analysis, rule: Rule) -> str:
    return _joined("when", Wording(analysis, rule).conditions())


def _joined(opening: str, conditions: list[Statement]) -> str:
    said = " and ".join(each.text for each in conditions if not each.context)
    return said and f"{opening} {said}"


def _actions(analysis: Analysis, rule: Rule, job: Job) -> Iterator[str]:
    wording, footprint = Wording(analysis, rule), analysis.footprints[rule]
    commands = [write for write in footprint.writes if analysis.command(footprint, write) is not None]
    conditions = wording.conditions(frozenset(analysis.guards(rule, job)))
    if analysis.proposed[rule]:
        conditions = conditions if len(_rules(analysis, job.operator or "", "selection")) > 1 else []
    timing = ""
    if commands:
        copied = any(isinstance(value, str) and value in footprint.tested for value in rule.values())
        stepping = any(each.text == "on every step" for each in conditions)
        timing = ", on every step" if stepping else ", whenever the value changes" if copied else ", once"
    said = (wording.action(write) for write in commands or footprint.writes if not write.is_ours)
    yield f"{', '.join(each.text for each in said)} {_joined('if', conditions)}".rstrip() + timing
