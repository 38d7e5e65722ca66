"""Made-up lists of objects. What a condition says of them is worked out by running it as a program."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, TypeAlias

from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Inputs
from knomic.program import objects as o
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of
from knomic.program.simplifying import simplified
from knomic.program.solving import Example, disagree, example
from knomic.program.tokens import ProgramError
from knomic.rules.meaning.arithmetic import on_inputs, parts_in_the_step, pinned
from knomic.rules.meaning.picks import names_in
from knomic.rules.meaning.quantities import Quantities, is_truth
from knomic.targets.python import python_agent
from knomic.targets.runtime import Runtime

MOST_TRIES = 1500
LONGEST = 100
"""No list is made with more objects than this."""

Steps: TypeAlias = list[dict[str, Any]]
"""The inputs of a short episode."""

_WITHOUT_MEMORY = (
    t.Const | t.Input | t.Call | t.Compare | t.Present | t.Not | t.And | t.Or | t.Cases | t.Table | o.Field
)
_ABSENT, _SOLVED, _COPIED = 0.15, 0.5, 0.4  # how often a value is absent, the solver's, or copied
_MOST_FILTERS = 8


class ListProbe:
    """The terms over lists in a condition, and its `picks`. Memory within them stands as one more input."""

    def __init__(
        self,
        condition: t.Term,
        picks: Mapping[str, o.Pick],
        quantities: Quantities,
        texts: Mapping[t.Term, Sequence[str]],
    ) -> None:
        self.condition, self._quantities, self._texts = condition, quantities, texts
        self._all_picks = picks
        self.terms = list(dict.fromkeys(filter(self._is_about_list, parts_in_the_step(condition))))
        self._picks: dict[str, o.Pick] = {}
        for name in (waiting := names_in(self.terms)):
            if name in picks and name not in self._picks:
                self._picks[name] = picks[name]
                waiting += names_in(picks[name])
        self._whole = (tuple(self.terms), tuple(self._picks.values()))
        self._held = any(each.held for each in self._picks.values())
        self.given: dict[str, t.Term] = {}  # what each input that is no list stands for

    def _is_about_list(self, term: t.Term) -> bool:
        match term:
            case o.Member(pick) | t.Present(t.Named(pick)):
                return pick in self._all_picks
            case t.Call(function, arguments) if function not in ("+", "-"):  # the solver cannot work it out
                return any(
                    self._is_about_list(part) for each in arguments for part in parts_in_the_step(each)
                )
        return hasattr(term, "objects")

    @cached_property
    def fields(self) -> dict[str, list[str]]:
        """Those of each list that matter."""
        read = {e.name for e in t.parts_of(self._whole) if isinstance(e, o.Field)}
        read |= {e.field for e in t.parts_of(self._whole) if isinstance(e, o.Member)}
        read |= {o.ID, *(each.by for each in self._picks.values())}
        lists = {getattr(each, "objects", "") for each in t.parts_of(self._whole)}
        declared = self._quantities.fields
        return {name: [e for e in own if e in read] for name, own in declared.items() if name in lists}

    @cached_property
    def _agent(self) -> Runtime | None:
        """It sends the value of each term, as the action that is named by the term's position."""
        lets = [s.Let(name, t.rewritten(pick, self._stand_in)) for name, pick in self._picks.items()]
        sends = [s.Command(f"{k}", t.rewritten(term, self._stand_in)) for k, term in enumerate(self.terms)]
        kind = self._quantities.kind
        columns = [e for e in self._quantities.columns if e.role != "action" and e.name not in self.given]
        columns += (Column("sensor", name, kind(term)) for name, term in self.given.items())
        columns += (Column("action", f"{k}", kind(term)) for k, term in enumerate(self.terms))
        try:
            operators = (s.Operator(t.EPISODE, (*lets, *sends)),)
            return python_agent(s.Program(operators, tuple(map(s.Declaration, columns))))
        except (ProgramError, KeyError):  # the two agents declare a list differently
            return None

    def _stand_in(self, part: Any) -> t.Term | None:
        if isinstance(part, t.Input):
            self.given[part.name] = part
        picked = isinstance(part, t.Named | o.Member) and names_in(part)[0] in self._picks
        if (
            not isinstance(part, t.Term)
            or isinstance(part, _WITHOUT_MEMORY)
            or hasattr(part, "objects")
            or picked
        ):
            return None
        name = next((e for e, term in self.given.items() if term == part), f"remembered {len(self.given)}")
        self.given[name] = part
        return t.Input(name)

    def on_step(self, inputs: Inputs) -> t.Term:
        """The condition, with what one step's inputs settle of it worked out."""
        if not self.terms or self._agent is None or self._held:
            return self.condition
        plain = all(isinstance(each, t.Input) for each in self.given.values())
        return self._worked_out(self._values([dict(inputs)])) if plain else self.condition

    def lists_in(self, inputs: Inputs) -> dict[str, Any]:
        """The lists that the condition is about, with the fields that matter."""
        return {
            name: [{field: each.get(field) for field in fields} for each in inputs.get(name) or ()]
            for name, fields in self.fields.items()
        }

    def made_up(self) -> tuple[Steps, t.Term] | None:
        """Steps on whose last the condition can hold, and what is then left of it. None if none are found."""
        if self._agent is None:
            return None
        rng = random.Random(0)
        steps = next((each for k in range(MOST_TRIES) if self._shows(each := self._drawn(rng, k))), None)
        if steps is None:
            return None
        while shorter := next(filter(self._shows, self._shorter(steps)), None):
            steps = shorter
        return steps, self._left(steps)

    def _values(self, steps: Steps) -> tuple[t.Const, ...]:
        assert self._agent is not None
        self._agent.reset()
        read = (*self.given, *self.fields)
        *_, sent = (self._agent.step({name: each.get(name) for name in read}) for each in steps)
        return tuple(t.Const(sent.get(f"{k}")) for k in range(len(self.terms)))

    def _worked_out(self, values: Sequence[t.Const]) -> t.Term:
        known = dict(zip(self.terms, values, strict=True))
        return simplified(self.condition, known.get)

    def _left(self, steps: Steps) -> t.Term:
        pins = (pinned(term, steps[-1][name]) for name, term in self.given.items())
        return all_of(self._worked_out(self._values(steps)), *pins)

    def _shows(self, steps: Steps) -> bool:
        left = self._left(steps)
        if left == t.FALSE or not self._quantities.possible(left):
            return False
        return on_inputs(left, example(left) or {}, self._quantities.integers) is not None

    def _shorter(self, steps: Steps) -> Iterator[Steps]:
        if len(steps) > 1:
            yield steps[1:]
        for k, step in enumerate(steps):
            for name in self.fields:
                for gone in range(len(step[name])):
                    fewer = step[name][:gone] + step[name][gone + 1 :]
                    yield [*steps[:k], step | {name: fewer}, *steps[k + 1 :]]

    def _drawn(self, rng: random.Random, attempt: int) -> Steps:
        """The first attempts leave nothing absent. Objects are often nearly alike, so that keys tie."""
        absent = _ABSENT if attempt > MOST_TRIES // 2 else 0

        def value(term: t.Term, solved: Example) -> Any:
            if term in solved and (absent or solved[term] is not None):
                return solved[term]
            if rng.random() < absent and not is_truth(term):
                return None
            return rng.choice(self._choices(term))

        def solved() -> Example:
            return rng.choice(self._examples) if rng.random() < _SOLVED else {}

        def objects(fields: list[str], first: Example) -> list[dict[str, Any]]:
            made: list[dict[str, Any]] = []
            for number in range(rng.choice(self._lengths)):
                own = solved() if made else first
                made.append({name: value(o.Field(name), own) for name in fields})
                if number and fields and rng.random() < _COPIED:
                    made[-1] = made[0] | {name: made[-1][name] for name in rng.sample(fields, 1)}
            numbers = rng.sample(range(1, len(made) + 1), len(made))
            for name in marks.intersection(fields):
                is_text = self._quantities.kind(o.Field(name)) == "text"
                for each, number in zip(made, numbers, strict=True):
                    each[name] = str(number) if is_text else number
            return made

        def step() -> dict[str, Any]:
            own = solved()
            lists = {name: objects(fields, own) for name, fields in self.fields.items()}
            return {name: value(term, own) for name, term in self.given.items()} | lists

        tested = attempt % 2 and o.Field(o.ID) in t.parts_of(self._whole)
        marks = set() if tested else {o.ID, *(each.by for each in self._picks.values() if each.held)}
        return [step() for _ in range(1 + self._held)]

    @cached_property
    def _constants(self) -> list[Any]:
        tests = (e for e in parts_in_the_step(self.condition) if isinstance(e, t.Compare))
        own = [each for each in tests if any(map(self._is_about_list, parts_in_the_step(each)))]
        return list(dict.fromkeys(e.value for e in t.parts_of((own, self._whole)) if isinstance(e, t.Const)))

    @cached_property
    def _numbers(self) -> list[float]:
        bounds = sorted(each for each in self._constants if type(each) in (int, float))
        near = [each + step for each in bounds for step in (-1, 0, 1)]
        return [1, 2, 3, 1, 2, 3, 0, -1, 10, *near, *((low + high) / 2 for low, high in pairwise(bounds))]

    @cached_property
    def _lengths(self) -> list[int]:
        counted = any(isinstance(each, o.Count | o.Total) for each in t.parts_of(self._whole))
        return [0, 1, 1, 2, 2, 2, 3, *(round(e) for e in self._numbers if counted and 1 < e <= LONGEST)]

    def _choices(self, term: t.Term) -> Sequence[Any]:
        match self._quantities.kind(term):
            case "bool":
                return True, False
            case "text":
                tested = [each for each in self._constants if isinstance(each, str)]
                rivals = (text for each in self.given.values() for text in self._texts.get(each, ()))
                return self._texts.get(term) or [*tested, *rivals, "other", "another"]
            case "int":
                return [round(each) for each in self._numbers]
        return self._numbers

    @cached_property
    def _examples(self) -> list[Example]:
        """Values that pass a filter, or just one of two, which chance alone would seldom find."""
        own = (
            getattr(e, name, t.TRUE) for e in t.parts_of(self._whole) for name in ("where", "keep", "when")
        )
        filters = [each for each in dict.fromkeys(own) if not isinstance(each, t.Const)][:_MOST_FILTERS]
        wanted = [self.condition, all_of(*filters), *filters]
        wanted += (disagree(*pair) for pair in combinations(filters, 2))
        return [
            self._typed(example(self._quantities.condition(e), self._quantities.integers)) for e in wanted
        ]

    def _typed(self, solved: Example | None) -> Example:
        """Without the values that the solver gave a wrong type, knowing no better."""

        def fits(term: t.Term, value: Any) -> bool:
            wanted, kind = map(self._quantities.kind, (term, t.Const(value)))
            return value is None or wanted == kind or (wanted, kind) == ("float", "int")

        return {term: value for term, value in (solved or {}).items() if fits(term, value)}
