"""An agent's operator hierarchy, with each operator in plain words."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from knomic.interfaces.paths import OperatorPath, split_names, split_path
from knomic.rules.account import Account
from knomic.rules.model import Rule, Term
from knomic.rules.roles import Analysis
from knomic.soar.syntax import comment

MAX_DEPTH = 100

_Key = tuple[str, Term | None]  # an operator's name and variant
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
            idle = not split_names(title)[-1]
            node = node_at(roots, (*path, "(no operator)") if idle else tuple(path))
            node.goal_class, node.rules = (
                None if idle else goal_class,
                Account(analysis, node.name).rule_names(),
            )
            node.lines += (line[4:] for line in block.split("\n")[:-1])
    return roots


def inferred_outline(analysis: Analysis) -> list[Node]:
    """The hierarchy that the rules imply. An operator is described in full where it first appears."""
    labels = analysis.labels
    children: dict[_Key | None, dict[_Key, list[Rule]]] = defaultdict(dict)
    for name in analysis.operators:
        for each in labels.proposals.get(name, ()):
            parents = [(parent, labels.variant(each, parent)) for parent in labels.owners[each.rule]]
            for level in [children[parent] for parent in parents] or [children[None]]:
                level.setdefault((name, labels.variant(each, name)), []).append(each.rule)
        if name not in labels.proposals:
            children[None][name, None] = []
    listed: set[_Key] = set()

    def node(key: _Key, proposals: list[Rule], depth: int) -> Node:
        account = Account(analysis, *key)
        made = Node(key[0], account.goal_class(), account.selections(proposals), account.rule_names())
        if key in listed:
            made.lines.append("otherwise as above")
        elif depth < MAX_DEPTH:
            listed.add(key)
            made.lines += dict.fromkeys(account.lines())
            made.children = [node(*child, depth + 1) for child in children[key].items()]
        return made

    roots = [node(*child, 0) for child in children[None].items()]
    everything = [child for level in children.values() for child in level.items()]
    return roots + [node(*child, 0) for child in everything if child[0] not in listed]
