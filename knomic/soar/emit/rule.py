"""One production, built up from conditions and terms."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from copy import copy
from itertools import chain

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge import conditions as c
from knomic.knowledge import terms as t
from knomic.knowledge.words import condition_words, operator_name, term_words
from knomic.soar.emit.vocabulary import Vocabulary, slug, unused
from knomic.soar.syntax import attribute_path, literal

_WIDTH = 100


class Rule:
    """Tests are gathered by the object that they are about, as a Soar programmer groups them."""

    def __init__(
        self, vocabulary: Vocabulary, *name: str, on_top: bool = False, persistent: bool = False
    ) -> None:
        self.vocabulary, self._on_top, self._persistent = vocabulary, on_top, persistent
        self._name = vocabulary.rule_name(*name)
        self._tests: dict[str, list[str]] = {"<s>": ["^superstate nil"] if on_top else []}
        self._negations: list[str] = []
        self._actions: dict[str, list[str]] = {}
        self._bound: dict[Hashable, str] = {}
        self._variables = {"s", "o", "top", "in", "out", "depth", "old", "other", "run"}
        self._whole = self  # the rule itself, where this is one of its negations

    def test(self, owner: str, *tests: str) -> None:
        known = self._tests.setdefault(owner, [])
        known += [each for each in tests if each not in known]

    def make(self, owner: str, *augmentations: str) -> None:
        self._actions.setdefault(owner, []).extend(augmentations)

    def variable(self, words: str) -> str:
        return f"<{unused(slug(words), self._variables)}>"

    @property
    def top(self) -> str:
        if self._on_top:
            return "<s>"
        self._whole.test("<s>", "^top-state <top>")
        return "<top>"

    @property
    def input_link(self) -> str:
        self._whole.test(self.top, "^io.input-link <in>")
        return "<in>"

    @property
    def output_link(self) -> str:
        self.test(self.top, "^io.output-link <out>")
        return "<out>"

    @property
    def step(self) -> str:
        return self._clock("step", self.vocabulary.step_input)

    @property
    def time(self) -> str:
        return self._clock("time", self.vocabulary.time_input)

    def _clock(self, word: str, name: str) -> str:
        return self._bind(word, word, self.input_link, attribute_path(name))

    def _bind(self, thing: Hashable, words: str, owner: str, attribute: str) -> str:
        if thing not in self._bound:
            self._bound[thing] = self.variable(words)
            self.test(owner, f"^{attribute} {self._bound[thing]}")
        return self._bound[thing]

    def run_of(self, operator: OperatorPath) -> str:
        """The record of a running operator."""
        run = self._bind(operator, f"{operator_name(operator)} run", self.top, "running")
        self.test(run, f"^{self.vocabulary.key_attribute} {self.vocabulary.key(operator)}")
        return run

    def last_sent(self, action: str) -> str:
        """The record of an action's latest command."""
        sent = self._bind(("sent", action, None), "sent", self.top, "sent")
        self.test(sent, f"^action {literal(action)}")
        return sent

    def _slot(self, term: t.Term) -> tuple[str, str]:
        """The object and attribute that hold a term's value."""
        match term:
            case t.Input(name) if name not in self.vocabulary.knowledge.derived:
                return self.input_link, attribute_path(name)
            case t.Elapsed(operator):
                self.vocabulary.label(term, term_words(term))
                return self.run_of(operator), "elapsed"
            case t.Remembered(name, operator):
                return self.run_of(operator), self.vocabulary.label(term, f"initial {name}")
            case t.LastSent(action):
                return self.last_sent(action), "value"
        return self.top, self.vocabulary.label(term, term_words(term))

    def value(self, term: t.Term) -> str:
        """A constant or a variable that stands for the term on the left-hand side."""
        if isinstance(term, t.Const):
            return literal(term.value)
        fresh = term not in self._bound
        variable = self._bind(term, term_words(term), *self._slot(term))
        if fresh and self._has_children(term):
            self._negations.append(f"-({variable} ^{self.variable('part')})")
        return variable

    def _has_children(self, term: t.Term) -> bool:
        """Whether the attribute also leads to an object, as `a` does beside `a.b`."""
        return isinstance(term, t.Input) and term.name in self.vocabulary.input_parents

    def expression(self, term: t.Term) -> str:
        """The term as right-hand-side arithmetic."""
        match term:
            case t.Sum(parts, offset):
                signed = [(gain, self._scaled(abs(gain), part)) for gain, part in parts]
                signed += [(offset, literal(abs(offset)))] if offset else []
                added = [text for sign, text in signed if sign > 0] or ["0"]
                total = added[0] if len(added) == 1 else f"(+ {' '.join(added)})"
                taken = [text for sign, text in signed if sign < 0]
                return f"(- {total} {' '.join(taken)})" if taken else total
            case t.Wrap(inner, period, low):
                angle, middle = self.expression(inner), low + period / 2
                # The nudge settles the half-way case, so that `low` itself stays in the range.
                centred = f"(- {angle} {literal(middle - period * 1e-12)})" if middle else angle
                return f"(- {angle} (* {literal(period)} (round-off (/ {centred} {literal(period)}) 1.0)))"
            case t.Call(function, arguments):
                if function in ("/", "sqrt") and not isinstance(arguments[-1], t.Const):  # else no value
                    outside = c.Compare(arguments[-1], "=" if function == "/" else "<", t.Const(0))
                    self.require((c.Not((outside,)),), inline=True)
                return f"({function} {' '.join(map(self.expression, arguments))})"
        return self.value(term)

    def _scaled(self, gain: float, term: t.Term) -> str:
        return self.expression(term) if gain == 1 else f"(* {literal(gain)} {self.expression(term)})"

    def require(self, conditions: Iterable[c.Condition], inline: bool = False) -> None:
        """Tests of the inputs become named flags, except in the paper's long lists of values."""
        words = self.vocabulary
        flags = not (inline or words.knowledge.classic)
        for condition in conditions:
            match condition:
                case c.Compare() | c.Present() if flags and c.of_inputs_alone(condition):
                    self.test(self.top, f"^flag {words.label(condition, condition_words(condition))}")
                case c.Compare():
                    self._compare(condition)
                case c.Present(term) if self._has_children(term):
                    self.value(term)
                case c.Present(term):
                    owner, attribute = self._slot(term)
                    self.test(owner, f"^{attribute}")
                case c.Not((c.Not(affirmed),)):
                    self.require(affirmed, inline)
                case c.Not(denied):
                    negation = self.negation()
                    negation.require(denied, inline)
                    self.forbid(negation)
                case c.Achieved(operator):
                    self.test(self.top, f"^achieved {words.key(operator)}")
                case c.Underway(operators):
                    self.test(self.top, f"^underway {words.any_of(operators)}")
                case c.Vacant(parent, ()):
                    self.test(self.top, f"-^running.parent {words.key(parent)}")
                case c.Vacant(parent, finished):
                    busy = self.negation()
                    busy.test(busy.top, "^running <run>", f"-^achieved {words.among('<other>', finished)}")
                    busy.test("<run>", f"^parent {words.key(parent)}", f"^{words.key_attribute} <other>")
                    self.forbid(busy)
                case c.Latest(operator, among, initial):
                    names = " ".join(map(operator_name, among))
                    label = words.label(c.Latest((), among, initial), f"latest of {names}")
                    self.test(self.top, f"^{label} {words.key(operator)}")

    def _compare(self, condition: c.Compare) -> None:
        right = self.value(condition.right)
        if condition.relation != "=":
            test = f"{condition.relation} {right}"
        elif self._is_number(condition.right):
            test = f"{{ >= {right} <= {right} }}"  # matches 5 and 5.0 alike
        else:
            test = right
        owner, attribute = self._slot(condition.left)
        if self._has_children(condition.left) and test != right:
            test = f"{{ {self.value(condition.left)} {test.strip('{ }') if test[0] == '{' else test} }}"
        self.test(owner, f"^{attribute} {test}")

    def _is_number(self, term: t.Term) -> bool:
        match term:
            case t.Const(value):
                return not isinstance(value, bool | str) and abs(value) < 2**53
            case t.Input(name) | t.Remembered(name):
                return all(each.numeric for each in self.vocabulary.knowledge.columns if each.name == name)
        return True

    def negation(self) -> Rule:
        """A place to gather tests that must not all hold. Hand it to `forbid`."""
        inner = copy(self)
        inner._tests, inner._negations, inner._bound = {}, [], dict(self._bound)
        return inner

    def forbid(self, negation: Rule) -> None:
        match list(negation._tests.items()), negation._negations:
            case [(owner, [test])], [] if not test.startswith("-"):
                self.test(owner, f"-{test}")
            case _:
                first, *rest = negation._conditions()
                self._negations += [f"-{{{first}", *(f"  {line}" for line in rest)]
                self._negations[-1] += "}"

    def _conditions(self) -> list[str]:
        heads = {"<s>": "state <s>"} if self is self._whole else {}
        clauses = (_clause(heads.get(owner, owner), tests) for owner, tests in self._tests.items())
        return [*chain.from_iterable(clauses), *self._negations]

    def __str__(self) -> str:
        left = [*[":o-support"] * self._persistent, *self._conditions()]
        right = chain.from_iterable(_clause(owner, made) for owner, made in self._actions.items())
        indent = "\n   "
        return f"sp {{{self._name}{indent}{indent.join(left)}\n-->{indent}{indent.join(right)}}}"


def _clause(owner: str, pieces: list[str]) -> list[str]:
    """As lines. A line break within one belongs to a quoted symbol."""
    lines = [f"({owner}"]
    for piece in pieces:
        if len(lines[-1]) + len(piece) > _WIDTH and lines[-1] != f"({owner}":
            lines.append(" " * (len(owner) + 1))
        lines[-1] += f" {piece}"
    lines[-1] += ")"
    return lines
