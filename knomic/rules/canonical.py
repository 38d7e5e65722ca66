"""When two rules are the same but for names, order, layout and dot notation.

A rule is a bag of facts about its variables. Two rules are the same if some one-to-one renaming of
the variables turns one bag into the other. Hashes only guide the search for that renaming: the
renamed facts themselves are compared, so rules that differ are never called the same.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import TypeAlias, TypeVar

from knomic.interfaces.errors import KnomicError
from knomic.soar.parsing.model import Call, Pattern, Rule, Value

Fact: TypeAlias = tuple[str, ...]  # its kind, then terms. Whatever starts with `<` can be renamed
Colours: TypeAlias = dict[str, int]
Item = TypeVar("Item")

MAX_WORK = 3_000_000
"""Facts visited for one rule. Only thousands of interchangeable variables come near it."""

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "<>": "<>", "<=>": "<=>", "=": "="}


def match_same(first: Iterable[Rule], second: Iterable[Rule]) -> dict[Rule, Rule]:
    """Pair each rule of `first` with a rule of `second` that is the same. The cheapest tests come first."""
    pairs, ours, theirs = _pair(first, second, lambda rule: id(rule.conditions))
    sketches = {rule: _sketch(rule) for rule in (*ours, *theirs)}
    shared = {sketches[rule] for rule in ours} & {sketches[rule] for rule in theirs}
    left, right = ([_Graph(rule) for rule in rules if sketches[rule] in shared] for rules in (ours, theirs))
    twins, left, right = _pair(left, right, _Graph.quick_form)
    outlines = {graph.outline for graph in left} & {graph.outline for graph in right}
    alike = defaultdict(list)
    for graph in right:
        if graph.outline in outlines:
            alike[graph.fingerprint()].append(graph)
    for graph in left:
        for other in (others := alike[graph.fingerprint()] if graph.outline in outlines else []):
            if next(graph.forms()) in other.forms():
                twins[graph] = other
                others.remove(other)
                break
    return pairs | {graph.rule: other.rule for graph, other in twins.items()}


def _sketch(rule: Rule) -> int:
    """Equal for rules that are the same, and quick: it takes in only the constants that are tested."""
    return hash(frozenset([term for term in rule.conditions.terms() if term[0] != "<"]))


def _pair(
    first: Iterable[Item], second: Iterable[Item], key: Callable[[Item], Hashable]
) -> tuple[dict[Item, Item], list[Item], list[Item]]:
    """Pairs with equal keys, and what is left of each side."""
    waiting = defaultdict(list)
    for item in reversed(list(second)):
        waiting[key(item)].append(item)
    pairs, unpaired = {}, []
    for item in first:
        if equal := waiting.get(key(item)):
            pairs[item] = equal.pop()
        else:
            unpaired.append(item)
    return pairs, unpaired, [item for items in waiting.values() for item in items]


class _Graph:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._fresh = map("<@{} >".format, count()).__next__
        self.facts: list[Fact] = [(flag,) for flag in rule.flags]
        self._add_pattern(rule.conditions, "rule")
        for holder, attribute, value, preference, referent in rule.makes:
            fact = ("make" + preference, holder, *self._flat(attribute), *self._flat(value))
            self.facts.append(fact if referent is None else (*fact, *self._flat(referent)))
        self.facts += (("call", str(order), *self._flat(call)) for order, call in enumerate(rule.calls))
        self._blanked = [tuple(["<" if term[0] == "<" else term for term in fact]) for fact in self.facts]
        self.outline = tuple(sorted(self._blanked))
        self._colours: Colours = {}
        self._work = 0

    def _add_pattern(self, pattern: Pattern, scope: str) -> None:
        self.facts += [("proposed" if p else "has", scope, h, a, v) for h, a, v, p in pattern.elements]
        tests: set[Fact] = set()
        for subject, relation, operands in pattern.constraints:
            tests.add(("is" + relation, scope, subject, *operands))
            if relation in _MIRRORED:  # which side a comparison is written on is a matter of order
                tests.add(("is" + _MIRRORED[relation], scope, *operands, subject))
        self.facts += tests
        for negation in pattern.negations:
            self.facts.append(("not", scope, inner := self._fresh()))
            self._add_pattern(negation, inner)

    def _flat(self, value: Value) -> Fact:
        if isinstance(value, Call):
            return (
                "(" + value.function,
                *(term for part in value.arguments for term in self._flat(part)),
                ")",
            )
        return (value,)

    def quick_form(self) -> Hashable:
        """The facts in the order of their outlines, with the variables numbered as they then come."""
        numbers: dict[str, int] = {}
        ordered = sorted(zip(self._blanked, self.facts, strict=True))
        uses = [
            numbers.setdefault(term, len(numbers)) for _, fact in ordered for term in fact if term[0] == "<"
        ]
        return self.outline, tuple(uses)

    def fingerprint(self) -> int:
        """Equal for rules that are the same."""
        self._links = [
            (hash(blanked), [term for term in fact if term[0] == "<"])
            for fact, blanked in zip(self.facts, self._blanked, strict=True)
        ]
        self._colours = self._refine({name: 0 for _, names in self._links for name in names})
        return hash((self.outline, *sorted(self._colours.values())))

    def _refine(self, colours: Colours) -> Colours:
        """Colour each variable by the facts that it stands in, until that tells no more of them apart."""
        kinds = len(set(colours.values()))
        while kinds < len(colours):
            self._work += len(self._links)
            if self._work > MAX_WORK:
                raise KnomicError(
                    f"{self.rule.source.path}: rule {self.rule.name!r} is too intricate to compare."
                )
            refined = colours.copy()
            for shape, names in self._links:
                fact = hash((shape, *[colours[name] for name in names]))
                for position, name in enumerate(names):
                    refined[name] += (
                        hash((position, fact)) ** 2 >> 32
                    )  # squared: sums of tuple hashes collide
            colours, before, kinds = refined, kinds, len(set(refined.values()))
            if kinds <= before:
                break
        return colours

    def forms(self) -> Iterator[list[Fact]]:
        """The facts under each numbering of the variables that their colours allow."""
        pending = [(self._colours, "")]
        while pending:
            colours, chosen = pending.pop()
            if chosen:
                colours = self._refine(
                    colours | {chosen: hash((colours[chosen], len(set(colours.values()))))}
                )
            if len(set(colours.values())) < len(colours):
                tied = min(colour for colour, size in Counter(colours.values()).items() if size > 1)
                pending += [(colours, name) for name, colour in colours.items() if colour == tied]
            else:
                new = {name: f"<{rank}" for rank, name in enumerate(sorted(colours, key=colours.__getitem__))}
                yield sorted([tuple([new.get(term, term) for term in fact]) for fact in self.facts])
