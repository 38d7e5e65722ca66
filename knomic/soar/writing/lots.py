"""The rules for one action whose value is drawn by lot: its options, the marks on them, and the draw."""

from collections.abc import Iterator, Sequence

from knomic.interfaces.domain import Value
from knomic.program.logic import conjuncts
from knomic.program.terms import Term
from knomic.soar.syntax import literal
from knomic.soar.writing.rule import MOST_READINGS, Rule
from knomic.soar.writing.vocabulary import Vocabulary

_MOST_DIRECT_TESTS = MOST_READINGS // 2  # a range reads its input twice. With more, a bid reads flags


class Lots:
    """If the action is `vetoed` at times, no bid is made on an option that is forbidden."""

    def __init__(self, vocabulary: Vocabulary, action: str, vetoed: bool) -> None:
        self._words, self._action, self._vetoed = vocabulary, action, vetoed

    def veto(self, name: Sequence[str], when: Term, values: Sequence[Value]) -> Rule:
        rule, option = self._about(name, when, values)
        rule.make(option, "^forbidden true")
        return rule

    def bid(
        self, name: Sequence[str], when: Term, values: Sequence[Value], strength: float, partial: bool
    ) -> Rule:
        """A `partial` bid counts only where the action has no other."""
        rule, option = self._about(name, when, values)
        if self._vetoed:
            rule.test(option, "-^forbidden")
        rule.make(option, f"^{'partial-bid' if partial else 'bid'} {literal(float(strength))}")
        return rule

    def draw(self, operator: str, values: Sequence[Value]) -> Iterator[Rule]:
        """The operator is proposed for each value, at its odds."""
        name, identity = literal(self._action), f"^name {literal(operator)} ^value <value>"
        options = self._rule("options")
        options.test("<s>", "^options <options>")
        for number, value in enumerate(values, 1):
            options.make("<options>", f"^{name} <option-{number}>")
            options.make(f"<option-{number}>", f"^value {literal(value)}")
        select = self._rule("select")
        select.test(select.drawn, f"-^{name}")
        select.test("<s>", f"^options.{name} <option>")
        select.test("<option>", "^value <value>", "^odds <odds>")
        select.make("<s>", "^operator <o> + = <odds>")
        select.make("<o>", identity)
        apply = self._rule("apply")
        apply.test("<s>", "^operator <o>")
        apply.test("<o>", identity)
        apply.make(apply.drawn, f"^{name} <value>")
        yield from (options, select, apply)

    def _about(self, name: Sequence[str], when: Term, values: Sequence[Value]) -> tuple[Rule, str]:
        """A rule that matches each of some options where a condition holds, and the option's variable."""
        rule, symbols = self._rule(*name), " ".join(map(literal, values))
        option = rule.bind("option", "<s>", f"options.{literal(self._action)}")
        rule.require(when, defining=len(conjuncts(when)) <= _MOST_DIRECT_TESTS)
        rule.test(option, f"^value << {symbols} >>" if values[1:] else f"^value {symbols}")
        return rule, option

    def _rule(self, *name: str) -> Rule:
        return Rule(self._words, "plan", self._action, *name, on_top=True)
