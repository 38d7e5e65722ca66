"""An agent's operator hierarchy, with each operator in plain words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from knomic.interfaces.paths import OperatorPath, split_path
from knomic.rules.flow import Feature
from knomic.rules.model import Rule, parts
from knomic.rules.places import dotted
from knomic.rules.roles import Analysis, Job, Role
from knomic.rules.wording import EVERY_STEP, Statement, Wording
from knomic.soar.syntax import comment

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
    file, names = analysis.file, {comment(name): name for name in analysis.operators}
    roots: list[Node] = []
    if file.header and file.header.intact:
        for title, goal_class, block in _COMMENT.findall(file.texts[file.path]):
            path = [names.get(comment(name), name) for name in split_path(title)[:MAX_DEPTH]]
            idle = not path or re.search(r"(?<!\\)/\Z", title)
            node = node_at(roots, (*path, "(no operator)") if idle else tuple(path))
            node.goal_class, node.rules = None if idle else goal_class, _rule_names(analysis, node.name)
            node.lines += (line[4:] for line in block.split("\n")[:-1])
    return roots


def inferred_outline(analysis: Analysis) -> list[Node]:
    """The hierarchy that the rules imply. An operator is described in full where it first appears."""
    children: dict[str | None, dict[str, list[Rule]]] = defaultdict(dict)

    def parents(rule: Rule) -> list[str | None]:
        return [*analysis.labels.owners[rule]] or [None]

    for name in analysis.operators:
        proposals = [each.rule for each in analysis.labels.proposals.get(name, ())]
        for rule in proposals:
            for parent in parents(rule):
                children[parent].setdefault(name, []).append(rule)
        if not proposals:
            children[None][name] = []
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
    features = (Feature(*feature) for feature in analysis.goals.features[name])
    if any(each.persists for feature in features for each, _ in analysis.flow.writers(feature)):
        return "one-time"
    return None if any(analysis.labels.owners[each.rule] for each in goals) else "maintain"


def _lines(analysis: Analysis, name: str) -> Iterator[str]:
    if not _rules(analysis, name, "selection"):
        yield "no rule proposes it by name"
    for rule in _rules(analysis, name, "preference"):
        verdicts = [each.text.removeprefix("the operator is ") for each in Wording(analysis, rule).actions()]
        yield f"{', '.join(verdicts)} {_when(analysis, rule)}".rstrip()
    for rule in _rules(analysis, name, "goal"):
        yield f"ends {_when(analysis, rule) or 'at once'}"
    for rule in _rules(analysis, name, "removal"):
        if rule not in analysis.partners or analysis.footprints[rule].proposes:
            during = " or ".join(f"during {owner}" for owner in analysis.labels.owners[rule])
            conditions = Wording(analysis, rule).conditions()
            when = _joined("when", [each for each in conditions if name not in each.subject.split(" or ")])
            yield " ".join(filter(None, ["its goal feature is removed", during, when]))
    for rule in _rules(analysis, name, "application"):
        yield _action(analysis, name, rule)


def _when(analysis: Analysis, rule: Rule) -> str:
    return _joined("when", Wording(analysis, rule).conditions())


def _joined(opening: str, conditions: list[Statement]) -> str:
    said = " and ".join(each.text for each in conditions if not each.context)
    return said and f"{opening} {said}"


def _action(analysis: Analysis, name: str, rule: Rule) -> str:
    wording, footprint = Wording(analysis, rule), analysis.footprints[rule]
    commands = [w for w in footprint.writes if analysis.outputs.column(footprint, w) and not w.is_ours]
    conditions = wording.conditions(analysis.guards(rule, Job(name, "application")))
    stepping = any(each.text == EVERY_STEP for each in conditions)
    alone = footprint.proposes and len(_rules(analysis, name, "selection")) == 1  # its conditions are said
    proviso = "" if alone else _joined(" if", conditions)
    if not commands:
        replaced = {write.place for write in footprint.writes if write.preference == "+"}
        changes = (w for w in footprint.writes if w.preference == "+" or w.place not in replaced)
        return ", ".join(wording.action(write).text for write in changes) + proviso
    if stepping:
        timing = EVERY_STEP
    elif any(footprint.origin(part) for write in commands for part in parts(write.value)):
        timing = "at first and whenever the value changes"
    else:
        timing = "each time that turns true" if proviso else "once"
    kept = dict.fromkeys(
        "^" + dotted(w.place[:1]) for w in footprint.writes if w.place[0] not in ("io", "operator")
    )
    besides = f"; also changes {', '.join(kept)}" if kept else ""
    return f"{', '.join(wording.action(write).text for write in commands)}{proviso}, {timing}{besides}"
