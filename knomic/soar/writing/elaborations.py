"""The rules that provide the flags and values which other rules have asked for."""

from collections.abc import Iterator

from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.logic import conjuncts, disjuncts
from knomic.soar.syntax import attribute_path
from knomic.soar.writing.rule import Rule, branches
from knomic.soar.writing.vocabulary import Vocabulary


class Elaborations:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words, self._done = vocabulary, 0

    def new_rules(self) -> Iterator[Rule]:
        """For all that has been asked for since the last call."""
        words = self._words
        while self._done < len(words.wanted):  # one value may ask for another
            is_flag, term, label = words.wanted[self._done]
            self._done += 1
            definition = words.machine.definitions[term.name] if isinstance(term, t.Named) else None
            match meant := definition.term if definition else term:
                case m.Tally():
                    yield from self._tally(meant, label)
                case m.First() if definition:
                    yield from self._first(meant, label, definition.ties)
                case _:
                    yield from self._flag(meant, label) if is_flag else self._value(meant, label)

    def shared_rules(self) -> Iterator[Rule]:
        """Call it last, and `new_rules` once more."""
        words, definitions = self._words, self._words.machine.definitions
        if kept := [words.defined(name) for name, each in definitions.items() if each.kept]:
            rule = self._elaboration("memory")
            rule.make("<s>", *(f"^keeps {label}" for label in kept))
            yield rule
        listed = (
            each.term.objects for each in definitions.values() if isinstance(each.term, m.Tally | m.First)
        )
        for objects in dict.fromkeys(listed):
            rule = self._elaboration(words.each(objects))
            rule.test(rule.input_link, f"^{attribute_path(objects)} <object>")
            rule.make("<s>", f"^{words.each(objects)} <each>")
            rule.make("<each>", "^object <object>")
            yield rule
        labels = [words.defined(name) for name in words.tallies]
        for earlier, label in zip(["", *labels], labels, strict=False):
            rule = Rule(words, "tally", label, on_top=True, persistent=True)
            rule.test("<s>", "^phase look", *[f"^tallied {earlier}"] * bool(earlier), f"-^tallied {label}")
            rule.make("<s>", f"^tallied {label}")
            yield rule

    def _elaboration(self, *name: str) -> Rule:
        return Rule(self._words, "elaborate", *name, on_top=True)

    def _flag(self, condition: t.Term, label: str) -> Iterator[Rule]:
        alternatives = {
            frozenset(conjuncts(each)): each for each in disjuncts(condition)
        }  # Soar drops a repeat
        for alternative in alternatives.values():
            rule = self._elaboration(label)
            rule.require(alternative, defining=isinstance(condition, t.Compare))
            rule.make(rule.holder(condition, True), f"^flag {label}")
            yield rule

    def _value(self, term: t.Term, label: str) -> Iterator[Rule]:
        for when, value in branches(term):
            rule = self._elaboration(label)
            rule.require(when)
            rule.make(rule.holder(term, False), f"^{label} {rule.expression(value)}")
            yield rule

    def _tally(self, tally: m.Tally, label: str) -> Iterator[Rule]:
        """A set function sees only what is there when its rule fires, so each waits until it is `tallied`."""
        each, some = self._words.each(tally.objects), self._words.label(("some", label), f"some {label}")
        for when, value in branches(tally.term, tally.where):
            rule = self._elaboration(label, "part")
            rule.require(when)
            rule.make(rule.each(tally.objects), f"^{label} {rule.expression(value)}")
            rule.make("<s>", f"^flag {some}")
            yield rule
        totals = {f"^flag {some}": f"(set-{tally.function} <s> {each} {label})"}
        if tally.function != "min":
            totals[f"-^flag {some}"] = "0"
        for test, total in totals.items():
            rule = self._elaboration(label)
            rule.test("<s>", f"^tallied {label}", test)
            rule.make(rule.fixture("now", "<now>"), f"^{label} {total}")
            yield rule

    def _first(self, first: m.First, label: str, ties: list[str]) -> Iterator[Rule]:
        """Each field in turn narrows the candidates. Any that are left differ in nothing that is read."""
        words, each = self._words, self._words.each(first.objects)
        if first.where == t.FALSE:
            return
        flag = words.label(("candidate", label), f"{label} candidate")
        rule = self._elaboration(flag)
        rule.require(first.where)
        rule.make(rule.each(first.objects), f"^flag {flag}")
        yield rule
        for field in ties:
            narrower, path = (
                words.label(("candidate", label, field), f"{label} by {field}"),
                attribute_path(field),
            )
            for has_field in (True, False):
                rule = self._elaboration(narrower)
                rule.test(rule.each(first.objects), f"^flag {flag}")
                if has_field:
                    lower = f" < {rule.value(m.Each(first.objects, field))}"
                else:
                    rule.require(t.Not(t.Present(m.Each(first.objects, field))))
                    lower = ""
                _without_rival(rule, each, f"^flag {flag}", f"^object.{path}{lower}")
                rule.make("<each>", f"^flag {narrower}")
                yield rule
            flag = narrower
        rule = self._elaboration(label)
        rule.test(rule.each(first.objects), f"^flag {flag}", "^object <object>")
        _without_rival(rule, each, f"^flag {flag}", "^object < <object>")
        rule.make(rule.fixture("now", "<now>"), f"^{label} <object>")
        yield rule


def _without_rival(rule: Rule, each: str, *tests: str) -> None:
    rival = rule.negation()
    rival.test("<s>", f"^{each} <other>")
    rival.test("<other>", *tests)
    rule.forbid(rival)
