"""A hierarchy of operators, and the state machine that runs it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks.harness import Values
from benchmarks.random_agents.goals import Condition
from benchmarks.random_agents.laws import Law
from benchmarks.random_agents.world import Setting


@dataclass
class Leaf:
    name: str
    setting: Setting
    goal: Condition
    laws: dict[str, Law]


@dataclass
class Branch:
    """One of two operators, chosen when their turn comes."""

    test: Condition
    then: "Leaf | Group"
    otherwise: "Leaf | Group"


@dataclass
class Interrupt:
    trigger: Condition
    leaf: Leaf
    restarts: bool  # its group begins again afterwards; otherwise the interrupted leaf is selected again


@dataclass
class Group:
    """Its children in order. With `until`, they repeat until that holds at the end of a round."""

    name: str
    children: list["Leaf | Group | Branch"]
    until: Condition | None = None
    interrupt: Interrupt | None = None
    prologue: list[Leaf] = field(default_factory=list)  # done once, before the first round


Node = Leaf | Group | Branch


def leaves(node: Node) -> list[Leaf]:
    """Those that `node` runs in the ordinary course, without interrupts."""
    if isinstance(node, Leaf):
        return [node]
    below = [*node.prologue, *node.children] if isinstance(node, Group) else [node.then, node.otherwise]
    return [leaf for child in below for leaf in leaves(child)]


def outline(node: Node) -> list[str]:
    """The hierarchy in words, to set beside a learned agent."""

    def under(heading: str, *nodes: Node) -> list[str]:
        return [heading, *(f"  {line}" for each in nodes for line in outline(each))]

    if isinstance(node, Leaf):
        laws = "; ".join(f"{name} = {law.text}" for name, law in node.laws.items())
        return [f"{node.name} until {node.goal.text}: {' '.join(node.setting)}; {laws}"]
    if isinstance(node, Branch):
        return under(f"if {node.test.text}", node.then) + under("else", node.otherwise)
    lines = under("once", *node.prologue) if node.prologue else []
    lines += under(
        (node.name or "top") + (f", repeated until {node.until.text}" if node.until else ""), *node.children
    )
    if stop := node.interrupt:
        heading = f"whenever {stop.trigger.text}, and then {'restart' if stop.restarts else 'resume'}"
        lines += [f"  {line}" for line in under(heading, stop.leaf)]
    return lines


class Run:
    """One episode of a hierarchy. An outer group's interrupt outranks an inner one's."""

    def __init__(self, top: Group) -> None:
        self.inputs: Values = {}
        self.time = 0.0
        self._selections = self._run(top, ())

    def step(self, inputs: Values, time: float) -> "Selection":
        self.inputs, self.time = inputs, time
        return next(self._selections)

    def _run(self, node: Node, parents: tuple[str, ...]) -> Iterator["Selection"]:
        """One selection for each step, until `node` is done."""
        if isinstance(node, Branch):
            yield from self._run(node.then if node.test.holds(self.inputs, 0) else node.otherwise, parents)
        elif isinstance(node, Leaf):
            selection = Selection("/".join([*parents, node.name]), node, self.time, self.inputs)
            yield selection
            while selection.suspended or not node.goal.holds(self.inputs, self.time - selection.since):
                if selection.suspended:
                    selection = Selection(selection.path, node, self.time, self.inputs)
                yield selection
        else:
            for leaf in node.prologue:
                yield from self._run(leaf, parents)
            yield from self._guarded(node, (*parents, node.name) if node.name else parents)

    def _rounds(self, group: Group, path: tuple[str, ...]) -> Iterator["Selection"]:
        while True:
            for child in group.children:
                yield from self._run(child, path)
            if group.until is None or group.until.holds(self.inputs, 0):
                return

    def _guarded(self, group: Group, path: tuple[str, ...]) -> Iterator["Selection"]:
        rounds, stop = self._rounds(group, path), group.interrupt
        while selection := next(rounds, None):
            if stop and stop.trigger.holds(self.inputs, 0):
                selection.suspended = True
                yield from self._run(stop.leaf, path)
                if stop.restarts:
                    rounds = self._rounds(group, path)
            else:
                yield selection


@dataclass
class Selection:
    path: str
    leaf: Leaf
    since: float
    entry: Values  # the inputs at `since`
    suspended: bool = False
