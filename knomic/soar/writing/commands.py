"""Application rules: those that put commands on the output link."""

from collections import Counter
from collections.abc import Iterator

from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, exclusive
from knomic.program.statements import IDLE, command_of
from knomic.soar.syntax import literal
from knomic.soar.writing.rule import Rule, branches
from knomic.soar.writing.vocabulary import Vocabulary


class Commands:
    """The parts of one command go on an object that is drafted for each step, and so go out as one."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary
        sent = {action.name for block in vocabulary.machine.blocks.values() for action in block.actions}
        parts = Counter(map(command_of, sent))
        self._drafted = sorted(name for name in sent if parts[command_of(name)] > 1)

    def applications(self, path: OperatorPath) -> Iterator[Rule]:
        for action in self._words.machine.blocks[path].actions:
            ordered = exclusive(all_of(action.guard, each.when) for each in action.sends)
            for own, send in zip(ordered, action.sends, strict=True):
                for when, value in branches(send.value, all_of(own, send.proviso)):
                    yield self._application(path, action.name, when, value, send.marks)

    def shared_rules(self) -> Iterator[Rule]:
        if objects := dict.fromkeys(
            _place(name)[:depth] for name in self._drafted for depth in range(1, len(_place(name)))
        ):
            rule = Rule(self._words, "elaborate", "drafts", on_top=True)
            rule.test("<s>", "^phase act")
            rule.require(self._drafting())
            rule.make("<s>", *(f"^{self._draft(each)} {rule.variable(each[-1])}" for each in objects))
            yield rule

    def _drafting(self) -> t.Term:
        """Whether an operator is running that may need a draft."""
        blocks = self._words.machine.blocks
        paths = [path for path in blocks if any(each.name in self._drafted for each in blocks[path].actions)]
        return any_of(*(t.Running(path) if path else t.TRUE for path in paths))

    def _draft(self, place: tuple[str, ...]) -> str:
        return self._words.label(("draft", place), f"next {' '.join(place)}")

    def _application(self, path: OperatorPath, action: str, when: t.Term, value: t.Term, marks: bool) -> Rule:
        words, stateless = self._words, not path or path[-1] == IDLE
        rule = Rule(words, *words.rule_prefix(path), "apply", action, on_top=stateless, persistent=stateless)
        if not stateless:  # with its state named, Soar need not try the rule in every state on every step
            rule.test("<s>", f"^{words.key_attribute} {words.key(path[:-1])}", "^operator <o>")
            rule.test("<o>", f"^{words.key_attribute} {words.key(path)}")
        elif path:
            rule.require(t.Running(path))
        rule.test(rule.top, "^phase act")
        rule.require(when)
        text, place = self._typed(rule, action, value), _place(action)
        owner = rule.fixture("io.output-link", "<out>")
        if action in self._drafted:
            for depth in range(1, len(place)):
                inner = rule.bind(place[depth - 1], rule.top, self._draft(place[:depth]))
                rule.make(owner, f"^{literal(place[depth - 1])} {inner}")
                owner = inner
            place = place[-1:]
        rule.make(owner, f"^{'.'.join(map(literal, place))} {text}")
        if marks:
            rule.make(rule.run_of(path), f"^sending {literal(action)}")
        if action in words.issued:
            rule.make(rule.fixture("issued", "<issued>"), f"^{literal(action)} {text}")
        return rule

    def _typed(self, rule: Rule, action: str, value: t.Term) -> str:
        kind, text = self._words.scope.actions[action].kind, rule.expression(value)
        if kind == "float" and isinstance(value, t.Const):
            return literal(float(text))
        whole = isinstance(value, t.Const) or self._words.machine.sorts.get(value) == "int"
        return f"(int {text})" if kind == "int" and not whole else text


def _place(action: str) -> tuple[str, ...]:
    """The attributes from the output link to an action's value."""
    return tuple(action.split(".")) if "." in action else (action, "value")
