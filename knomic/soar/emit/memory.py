"""Rules that compute and remember the values which the other rules have asked for."""

from collections.abc import Iterator

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge import terms as t
from knomic.knowledge.conditions import Compare, Latest, Present
from knomic.soar.emit.rule import Rule
from knomic.soar.emit.vocabulary import Vocabulary


class Memory:
    """Flags and computed values are elaborations of the top state. Registers change as operators start."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary
        self._done = 0
        self._initial: dict[str, str | None] = {}  # each register's first value; None is the time

    def new_rules(self) -> Iterator[Rule]:
        """For all that has been asked for since the last call."""
        while self._done < len(self._words.labels):  # one value may ask for another
            yield from self._maintain(*list(self._words.labels.items())[self._done])
            self._done += 1

    def shared_rules(self) -> Iterator[Rule]:
        if timed := tuple(each.operator for each in self._words.labels if isinstance(each, t.Elapsed)):
            rule = self._elaboration("elapsed")
            rule.test("<s>", "^running <run>")
            rule.test("<run>", f"^{self._words.key_attribute} {self._words.any_of(timed)}", "^time <began>")
            rule.make("<run>", f"^elapsed (- {rule.time} <began>)")
            yield rule
        if self._words.tracked:
            rule = Rule(self._words, "forget", "older-command", on_top=True, persistent=True)
            step = rule.step
            rule.test("<s>", "^sent <old>", "^sent <new>")
            rule.test("<new>", "^action <action>", f"^step {step}")
            rule.test("<old>", "^action <action>", f"^step <> {step}")
            rule.make("<s>", "^sent <old> -")
            yield rule
        if self._initial:
            yield from self._initialize()

    def _maintain(self, thing: object, label: str) -> Iterator[Rule]:
        words = self._words
        match thing:
            case t.Input(name):
                yield self._computed(label, words.knowledge.derived[name])
            case Compare() | Present():
                rule = self._elaboration(label)
                rule.require((thing,), inline=True)
                rule.make("<s>", f"^flag {label}")
                yield rule
            case t.Sum() | t.Wrap() | t.Call():
                yield self._computed(label, thing)
            case t.Remembered(name, operator):
                rule = Rule(
                    words, *words.rule_prefix(operator), "remember", name, on_top=True, persistent=True
                )
                run = rule.run_of(operator)
                rule.test(run, f"^step {rule.step}", f"-^{label}")
                rule.make(run, f"^{label} {rule.value(t.Input(name))}")
                yield rule
            case t.SinceSent(action):
                rule = self._elaboration(label)
                rule.test(rule.last_sent(action), "^time <then>")
                rule.make("<s>", f"^{label} (- {rule.time} <then>)")
                yield rule
            case t.Since(operator, edge):
                stamp = self._register((thing, "stamp"), f"{label} stamp", None)
                if operator:
                    rule = (self._on_start if edge == "started" else self._on_stop)(stamp, operator)
                    yield _replace(rule, stamp, rule.time)
                rule = self._elaboration(label)
                rule.test("<s>", f"^{stamp} <then>")
                rule.make("<s>", f"^{label} (- {rule.time} <then>)")
                yield rule
            case t.Count(operator, reset):
                self._initial[label] = "0"
                yield _replace(self._on_start(label, operator), label, "(+ <old> 1)")
                if reset:
                    yield _replace(self._on_start(label, reset), label, "0")
            case t.Spent(operator, reset):
                banked = self._register((thing, "banked"), f"banked {label}", "0.0")
                rule = self._on_stop(banked, operator)
                rule.test("<run>", "^time <began>")
                if reset:
                    rule.test("<o>", f"-^{words.key_attribute} {words.key(reset)}")
                    yield _replace(self._on_start(banked, reset), banked, "0.0")
                yield _replace(rule, banked, f"(+ <old> (- {rule.time} <began>))")
                rule = self._elaboration(label)
                rule.test("<s>", f"^{banked} <banked>")
                rule.make("<s>", f"^{label} (+ <banked> {rule.value(t.Elapsed(operator))})")
                yield rule
            case Latest(_, among, initial):
                self._initial[label] = words.key(initial) if initial else "none"
                rule = self._on_start(label, *among)
                rule.test("<o>", f"^{words.key_attribute} <new>")
                yield _replace(rule, label, "<new>")

    def _register(self, thing: tuple[object, str], words: str, initial: str | None) -> str:
        label = self._words.label(thing, words)
        self._initial[label] = initial
        return label

    def _elaboration(self, label: str) -> Rule:
        return Rule(self._words, "elaborate", label, on_top=True)

    def _computed(self, label: str, term: t.Term) -> Rule:
        rule = self._elaboration(label)
        rule.make("<s>", f"^{label} {rule.expression(term)}")
        return rule

    def _on_start(self, label: str, *operators: OperatorPath) -> Rule:
        rule = Rule(self._words, "update", label)
        rule.test("<s>", "^operator <o>")
        rule.test("<o>", f"^{self._words.key_attribute} {self._words.any_of(operators)}", "^depth")
        return rule

    def _on_stop(self, label: str, operator: OperatorPath) -> Rule:
        rule = Rule(self._words, "update", label)
        rule.test("<s>", "^operator <o>")
        rule.test("<o>", "^depth <depth>")
        rule.test(rule.top, "^running <run>")
        rule.test("<run>", f"^{self._words.key_attribute} {self._words.key(operator)}", "^depth >= <depth>")
        return rule

    def _initialize(self) -> Iterator[Rule]:
        rule = Rule(self._words, "initialize", "select", on_top=True)
        rule.test("<s>", "-^initialized")
        rule.make("<s>", "^operator <o> + >")
        rule.make("<o>", "^name initialize-memory", "^initializes true")
        yield rule
        rule = Rule(self._words, "initialize", "apply")
        rule.test("<s>", "^operator.initializes true")
        rule.make("<s>", "^initialized true", *(f"^{k} {v or rule.time}" for k, v in self._initial.items()))
        yield rule


def _replace(rule: Rule, register: str, value: str) -> Rule:
    rule.test(rule.top, f"^{register} <old>")
    rule.make(rule.top, f"^{register} <old> -", f"^{register} {value}")
    return rule
