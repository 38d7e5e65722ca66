"""Figure 1 of the paper: backchain from a goal, through the nonop rules, to operational actions.

Two additions give the paper's own results. Each conjunct of a definition is a goal of its own. And a
condition that some rule can bring about is used twice: it is tested, and where it is false it is achieved.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple, TypeAlias

from knomic.interfaces.errors import KnomicError, suggestion
from samuel.advice.theory import Bindings, Literal, Statement, Theory, is_variable, unify, unify_terms
from samuel.advice.vocabulary import Vocabulary

MOST_STEPS = 30_000
DEEPEST = 50


class Derivation(NamedTuple):
    literal: Literal
    how: str
    children: tuple["Derivation", ...] = ()
    rule: Statement | None = None


class Way(NamedTuple):
    """Operational conditions under which something holds or, with an action, is brought about."""

    conditions: tuple[Literal, ...]
    action: Literal | None
    derivations: tuple[Derivation, ...]


Used: TypeAlias = tuple[Statement, ...]  # the nonop rules on the path from the advice to here


class Stuck(Exception):
    def __init__(self, goal: Literal, why: str, through: tuple[Literal, ...] = ()) -> None:
        self.goal, self.why, self.through = goal, why, through


class Backchainer:
    def __init__(self, theory: Theory, vocabulary: Vocabulary) -> None:
        self._facts, self._vocabulary, self._steps = set(theory.facts), vocabulary, 0
        self._rules: dict[str, list[Statement]] = {}
        for rule in theory.rules:
            self._rules.setdefault(rule.goal.term.name, []).append(rule)
        statements = (*theory.rules, *theory.advice)
        said = [*theory.facts, *(each for one in statements for each in (*one.conditions, one.goal))]
        terms = [*vocabulary.terms, *(literal.term for literal in said)]
        values = [label for meaning in vocabulary.terms.values() for label in meaning.labels]
        values += [literal.value for literal in said if isinstance(literal.value, str)]
        self._objects = sorted({each for term in terms for each in term.objects if not is_variable(each)})
        self._values = sorted({value for value in values if not is_variable(value)})

    def compile(self, advice: Statement) -> list[Way]:
        """Every way to follow one piece of advice. Raises `Stuck` if there is none."""

        def follow(literals: Sequence[Literal]) -> list[Way]:
            *conditions, goal = literals
            return self._join([*(self._test(each, ()) for each in conditions), self._achieve(goal, ())])

        return _any_of([partial(follow, each) for each in self._instances((*advice.conditions, advice.goal))])

    def _achieve(self, goal: Literal, used: Used) -> list[Way]:
        if self._vocabulary.is_action(goal):
            return [Way((), goal, (Derivation(goal, "action"),))]
        return self._backchain(goal, used, self._achieve_body)

    def _test(self, condition: Literal, used: Used) -> list[Way]:
        if condition in self._facts:
            return [Way((), None, (Derivation(condition, "fact"),))]
        if self._vocabulary.is_sensor(condition):
            return [Way((condition,), None, (Derivation(condition, "sensor"),))]
        if self._vocabulary.is_action(condition):
            raise Stuck(condition, "is an action, and cannot be tested")
        return self._backchain(condition, used, self._test_body)

    def _test_body(self, body: Sequence[Literal], used: Used) -> list[Way]:
        return self._join([self._test(literal, used) for literal in body])

    def _achieve_body(self, body: Sequence[Literal], used: Used) -> list[Way]:
        tests: dict[Literal, list[Way]] = {}
        means: dict[Literal, list[Way]] = {}
        for literal in body:
            with suppress(Stuck):
                tests[literal] = self._test(literal, used)
            try:
                means[literal] = self._achieve(literal, used)
            except Stuck:
                if literal not in tests:
                    raise
        if not means:
            raise Stuck(body[-1], "can be tested, but no action brings it about")
        acts = any(map(self._vocabulary.is_action, body))
        given = [ways for literal, ways in tests.items() if literal not in means]
        found: list[Way] = []
        for literal, ways in means.items():
            if self._vocabulary.is_action(literal):
                found += self._join([*tests.values(), ways])
            elif acts and self._vocabulary.is_sensor(literal):
                found += self._join([*given, self._test(literal.negation, used), ways])
            else:
                found += self._join([*given, ways])
        return found

    def _backchain(
        self, goal: Literal, used: Used, solve: Callable[[Sequence[Literal], Used], list[Way]]
    ) -> list[Way]:
        def through(rule: Statement, bindings: Bindings) -> list[Way]:
            if rule in used:
                raise Stuck(goal, f"leads back in a circle to the rule at {rule.place}")
            bodies = self._instances([literal.bound(bindings) for literal in rule.conditions])
            ways = _any_of([partial(solve, body, (*used, rule)) for body in bodies])
            return [
                way._replace(derivations=(Derivation(goal, "goal", way.derivations, rule),)) for way in ways
            ]

        if len(used) >= DEEPEST:
            raise KnomicError(f"Backchaining went more than {DEEPEST} rules deep, at {goal}.")
        if goal in self._facts:
            raise Stuck(goal, "is a fact already, and needs no action")
        if not (attempts := [partial(through, *match) for match in self._concluding(goal)]):
            raise self._dead_end(goal)
        try:
            return _any_of(attempts)
        except Stuck as stuck:
            raise Stuck(stuck.goal, stuck.why, (goal, *stuck.through)) from None

    def _concluding(self, goal: Literal) -> Iterator[tuple[Statement, Bindings]]:
        """The nonop rules whose consequent gives a ground goal."""
        for rule in self._rules.get(goal.term.name, ()):
            self._step(goal)
            if (bindings := unify(rule.goal, goal)) is not None:
                yield rule, bindings
            elif (objects := unify_terms(rule.goal.term, goal.term)) is not None and self._vocabulary.implies(
                rule.goal.bound(objects), goal
            ):
                yield rule, objects

    def _instances(self, literals: Sequence[Literal]) -> list[tuple[Literal, ...]]:
        """The ground forms of a conjunction in which each literal has a chance."""
        found: list[Bindings] = [{}]
        for literal in literals:
            extended = [more for bindings in found for more in self._bind(literal, bindings)]
            if not extended:
                raise self._dead_end(literal.bound(found[0]))
            found = extended
        return [tuple(literal.bound(bindings) for literal in literals) for bindings in found]

    def _bind(self, literal: Literal, bindings: Bindings) -> Iterator[Bindings]:
        pattern = literal.bound(bindings)
        free = {each: self._objects for each in pattern.term.objects if is_variable(each)}
        free |= {str(pattern.value): self._values} if is_variable(pattern.value) else {}
        for choice in product(*free.values()):
            self._step(pattern)
            more = {**bindings, **dict(zip(free, choice, strict=True))}
            ground = literal.bound(more)
            if (
                ground in self._facts
                or self._vocabulary.is_operational(ground)
                or any(self._concluding(ground))
            ):
                yield more

    def _join(self, parts: Sequence[list[Way]]) -> list[Way]:
        """One way from each part, in every combination. Only the last part may act."""
        joined = []
        for ways in product(*parts):
            self._step(ways[-1].derivations[-1].literal, len(ways))
            conditions = tuple(dict.fromkeys(each for way in ways for each in way.conditions))
            joined.append(Way(conditions, ways[-1].action, tuple(d for way in ways for d in way.derivations)))
        return joined

    def _dead_end(self, goal: Literal) -> Stuck:
        if self._vocabulary.is_sensor(goal):
            actions = f". {suggestion(str(goal), self._vocabulary.actions)}" if goal.meaning else ""
            return Stuck(goal, f"is no action: it can be tested, but no nonop rule brings it about{actions}")
        known = {*self._rules, *(each.term.name for each in self._facts)}
        known |= {term.name for term in self._vocabulary.terms} | set(self._vocabulary.actions)
        hint = "" if goal.term.name in known else f". {suggestion(goal.term.name, known)}"
        return Stuck(goal, f"is not operational, not a fact, and the consequent of no nonop rule{hint}")

    def _step(self, goal: Literal, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise KnomicError(
                f"The theory is explosive: backchaining stopped after {MOST_STEPS:,} steps, at {goal}. "
                "Give that goal fewer alternatives or fewer free variables."
            )


def _any_of(attempts: Sequence[Callable[[], list[Way]]]) -> list[Way]:
    """The ways of all attempts that succeed. If none does, the one that got furthest is to blame."""
    ways: list[Way] = []
    failures: list[Stuck] = []
    for attempt in attempts:
        try:
            ways += attempt()
        except Stuck as stuck:
            failures.append(stuck)
    if not ways:
        raise max(failures, key=lambda stuck: len(stuck.through))
    return ways
