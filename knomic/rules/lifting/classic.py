"""Lifting the paper's kind of learned rules in format 1, in which goal features outlive their operators."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, negation
from knomic.program.simplifying import on_stack, simplified
from knomic.program.solving import possible
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.format_1 import Format1
from knomic.rules.lifting.framed import Mark, with_marks
from knomic.rules.lifting.translating import OPERATOR, Stored, Translation, text_of
from knomic.soar.syntax import literal

_ACHIEVED = Stored(("achieved",))


class Classic(Format1):
    """Each goal feature that persists becomes a register."""

    def __init__(self, draft: Draft, rules: Sequence[Translation]) -> None:
        super().__init__(draft, rules)
        keys = (
            key for each in rules if each.written("achieved") for key in self.keys(each, *OPERATOR, "goal")
        )
        self._features = {key: t.Named(draft.name(f"achieved {key}")) for key in keys}

    def frame(self, **classic: str) -> Iterable[str]:
        return super().frame(classic="true", persisting=" ".join(map(literal, self._features)))

    def test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term | None:
        if stored == _ACHIEVED and relation == "=":
            return Mark("achieved", text_of(right)) if text_of(right) in self._features else t.FALSE
        return super().test(stored, relation, right)

    def switches(self) -> None:
        """An operator stops at its goal. Features are removed before another operator is chosen."""
        levels = defaultdict(list)
        for each in self.proposals():
            when = self._with_features(with_marks(each.when, underway=t.FALSE), self._features)
            levels[each.parent].append(each._replace(when=on_stack(when, each.parent, vacant=True)))
            if any(possible(on_stack(when, child)) for child in self.children[each.parent]):
                self.draft.approximates(each.target, each.source, "can fire while its level is taken")
        for parent, own in levels.items():
            self.draft.statements[parent] += (s.Start((target,), when) for when, target in self.choice(own))
        before = {key: t.Previous(each) for key, each in self._features.items()}
        for rule, key in self.writers.get(_ACHIEVED.place, ()):
            if path := self.paths.get(text_of(key)):
                goal = self._with_features(self.underway(self.in_state(rule, path)), before)
                self.draft.statements[path].append(s.Ending(self.plain(rule, path, on_stack(goal, path))))
        self._keep_features({key: any_of(each, self.about(key, t.Finishes)) for key, each in before.items()})

    def _keep_features(self, reached: dict[str, t.Term]) -> None:
        removals = self._removals()
        for (key, own), (other, theirs) in permutations(removals.items(), 2):
            for each, when in own:
                rivals = (possible(when, rival) for _, rival in theirs)
                if Mark("achieved", other) in conjuncts(when) and any(rivals):
                    reason = f"races with the removal of {other}'s goal feature, and chance decides"
                    self.draft.approximates(self.paths[key], each, reason)
        for key, feature in self._features.items():
            known = reached | {key: t.TRUE}
            gone = [self.plain(each, (), self._with_features(when, known)) for each, when in removals[key]]
            kept = all_of(any_of(t.Itself(), self.about(key, t.Finishes)), *map(negation, gone))
            self.draft.lets[feature.name] = t.Register(t.FALSE, kept)

    def _removals(self) -> dict[str, list[tuple[Translation, t.Term]]]:
        """A removal operator is proposed in the bottom state, whichever that is."""
        removals = defaultdict(list)
        for each in list(self.general):
            key = text_of(self.constant(each, "removes"))
            if key in self._features and key in self.paths:
                tests = [
                    part for part in conjuncts(each.condition) if not _is_about_the_state(part, self.key)
                ]
                when = self.resolved(each, all_of(*tests), self.paths[key], {})
                removals[key].append((each, with_marks(when, underway=t.FALSE)))
                self.draft.owns(self.paths[key], each)
                del self.general[each]
            elif [(w.target, text_of(w.value), w.preference) for w in each.writes] == [
                (_ACHIEVED, one, "-") for one in self.keys(each, *OPERATOR, "removes")
            ]:
                del self.general[each]
        return removals

    def _with_features(self, term: t.Term, values: Mapping[str, t.Term]) -> t.Term:
        return simplified(
            term,
            lambda e: (
                values.get(e.value or "") if isinstance(e, Mark) and e.attribute == "achieved" else None
            ),
        )


def _is_about_the_state(test: t.Term, key: str) -> bool:
    return Stored((key,)) in t.parts_of(test)
