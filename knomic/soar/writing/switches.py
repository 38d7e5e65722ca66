"""Goal and selection rules. Ordered cases become mutually exclusive ones, so that no two operators tie."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from knomic.interfaces.paths import OperatorPath
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, exclusive, negation, unless
from knomic.program.statements import fork_depth
from knomic.soar.syntax import literal
from knomic.soar.writing.rule import Rule
from knomic.soar.writing.vocabulary import Vocabulary


class Switches:
    """A selection rule stands with the operator that it proposes, and is written in that one's turn."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words, self._blocks = vocabulary, vocabulary.machine.blocks
        self._selections: dict[OperatorPath, list[Callable[[], Rule]]] = defaultdict(list)
        self._stops: dict[OperatorPath, list[t.Term]] = defaultdict(list)
        self._due: dict[OperatorPath, t.Term] = {}  # whether a parent's selections call for a switch
        self.passed_through: set[OperatorPath] = set()  # on the way to a target further down
        for path, block in self._blocks.items():
            self._plan_choices(path, block)
            self._plan_exits(path, block)

    def selection_rules(self, path: OperatorPath) -> Iterator[Rule]:
        yield from (write() for write in self._selections[path])
        if path in self.passed_through:
            rule = self._proposal(path, len(path), "on-the-way")
            rule.test(rule.top, f"^toward {self._words.key(path)}")
            yield rule

    def goal_rules(self, path: OperatorPath) -> Iterator[Rule]:
        words, exits = self._words, self._blocks[path].exits
        reach = min((fork_depth(path, way.target) for each in exits for way in each.ways), default=len(path))
        # Soar decides the higher state first, so only those whose own proposals may lie lower need a test.
        outranking = [path[:depth] for depth in range(reach, len(path)) if self._blocks[path[:depth]].exits]
        overruled = all_of(*(negation(self._due[path[:depth]]) for depth in range(reach - 1, len(path))))
        goals = (all_of(each.when, overruled) for each in exits)
        for goal in {frozenset(conjuncts(each)): each for each in goals if each != t.FALSE}.values():
            rule = Rule(words, *words.rule_prefix(path), "goal", on_top=True)
            rule.test(
                "<s>", "^phase choose", "-^switched", *(f"-^achieved {words.key(e)}" for e in outranking)
            )
            rule.require(all_of(t.Running(path), goal))
            rule.make("<s>", f"^achieved {words.key(path)}")
            yield rule
        for when in self._stops[path]:
            rule = self._in_state(path[:-1], *words.rule_prefix(path), "stop")
            rule.test(rule.top, f"^achieved {words.key(path)}")
            rule.require(when)
            rule.make("<s>", "^operator <o> +")
            rule.make("<o>", "^name stop-operator", f"^stop {len(path)}", f"^after {words.key(path)}")
            yield rule

    def _plan_choices(self, parent: OperatorPath, block: m.Block) -> None:
        ways, due = [*block.selections, *block.starts], []
        for index, (when, way) in enumerate(zip(exclusive(each.when for each in ways), ways, strict=True)):
            if index < len(block.selections):
                due.append(when := unless(when, [t.Running(way.target)]))
                self._plan(
                    way.target, len(parent) + 1, when, "by-priority", f"^choosing {self._words.key(parent)}"
                )
            else:
                vacant = "^phase choose", f"-^running.parent {self._words.key(parent)}", "-^toward"
                self._plan(way.target, len(parent) + 1, when, "first", *vacant)
        self._due[parent] = any_of(*due)

    def _plan_exits(self, path: OperatorPath, block: m.Block) -> None:
        """That the goal is achieved implies the last ending, where no earlier one holds."""
        endings = [*(each.when for each in block.exits[:-1]), t.TRUE]
        ordered = [
            (all_of(ending, way.when), way.target)
            for ending, each in zip(endings, block.exits, strict=False)
            for way in (*each.ways, m.Way(t.TRUE, t.EPISODE))
        ]
        ordered = [each for index, each in enumerate(ordered) if each[0] not in dict(ordered[:index])]
        for when, (_, target) in zip(exclusive(when for when, _ in ordered), ordered, strict=True):
            if target:
                occasion = f"after {self._words.rule_prefix(path)[-1]}"
                achieved = f"^achieved {self._words.key(path)}"
                self._plan(target, fork_depth(path, target), when, occasion, achieved, after=path)
            elif when != t.FALSE:
                self._stops[path].append(when)

    def _plan(
        self,
        target: OperatorPath,
        depth: int,
        when: t.Term,
        occasion: str,
        *tests: str,
        after: OperatorPath = (),
    ) -> None:
        if when != t.FALSE:
            self.passed_through.update(target[:deeper] for deeper in range(depth + 1, len(target) + 1))
            self._selections[target[:depth]].append(
                partial(self._selection, target, depth, when, occasion, tests, after)
            )

    def _selection(
        self,
        target: OperatorPath,
        depth: int,
        when: t.Term,
        occasion: str,
        tests: tuple[str, ...],
        after: OperatorPath,
    ) -> Rule:
        rule = self._proposal(target, depth, occasion)
        rule.test(rule.top, *tests)
        rule.require(when)
        if after and t.Finishes(after) in self._words.events:
            rule.make("<o>", f"^after {self._words.key(after)}")
        return rule

    def _proposal(self, target: OperatorPath, depth: int, occasion: str) -> Rule:
        """Of the operator at `depth` on the way to `target`."""
        words, path = self._words, target[:depth]
        rule = self._in_state(path[:-1], *words.rule_prefix(path), "select", occasion)
        identity = [f"^id {words.key(path)}"] * (words.key_attribute == "id")
        onward = (f"^toward {words.key(target[:deeper])}" for deeper in range(depth + 1, len(target) + 1))
        rule.make("<s>", "^operator <o> +")
        rule.make("<o>", f"^name {literal(path[-1])}", *identity, f"^depth {depth}", *onward)
        return rule

    def _in_state(self, parent: OperatorPath, *name: str) -> Rule:
        rule = Rule(self._words, *name, on_top=not parent)
        if parent:
            rule.test("<s>", f"^{self._words.key_attribute} {self._words.key(parent)}")
        return rule
