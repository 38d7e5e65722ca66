"""Hand-coded rules sorted by what they do, and the meaning of what they leave on a state."""

from collections import defaultdict
from collections.abc import Sequence, Set
from functools import lru_cache

from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, disjuncts
from knomic.program.memory import AtStart
from knomic.program.simplifying import chosen, compared
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.resolving import ANYTHING, SOARS_OWN, Facts, Resolver
from knomic.rules.lifting.sequences import Feature
from knomic.rules.lifting.translating import NEW, OPERATOR, PROPOSED, Stored, Translation, Write, text_of
from knomic.rules.places import ANY, OUTPUT, Place

STATE_NAMES = {("name",), ("superstate", "operator", "name")}
SELECTED = (*OPERATOR, "name")
_ABOVE = ("superstate", *OPERATOR)


class SortedRules(Resolver):
    """Without `remembers`, what application rules leave on a state is opaque."""

    def __init__(
        self, draft: Draft, rules: Sequence[Translation], links: frozenset[str], remembers: bool
    ) -> None:
        self._links = links
        self._known_owners: dict[Translation, list[str | None]] = {}
        self._proposals: dict[str, list[Translation]] = defaultdict(list)
        self._preferences: dict[str, list[tuple[Translation, Write]]] = defaultdict(list)
        self._carriers: list[Place] = []  # such as `^operator.actions`, whose parts a general rule sends
        self._writes = {each: [w for w in each.writes if not self._is_plumbing(w)] for each in rules}
        for each in filter(lambda each: each.proposes, rules):
            if len(names := each.written(*SELECTED)) == 1 and (name := text_of(names[0])) is not None:
                self._proposals[name].append(each)
        others = [each for each in rules if not each.proposes and self._writes[each]]
        elaborations = [each for each in others if not each.persists and self._elaborates(each)]
        super().__init__(draft, ((each, write) for each in elaborations for write in self._writes[each]))
        self._applications: dict[str | None, list[Translation]] = defaultdict(list)
        self._features: dict[Place, dict[t.Const, Feature]] = defaultdict(dict)
        self._samples: dict[Place, tuple[Translation, Write]] = {}
        self._paths: dict[str, list[OperatorPath]] = defaultdict(list)
        self._not_in_substates = _not_in_substates(rules)
        self.unknown.update(_set_unseen(rules))
        self._file_rules(set(others).difference(elaborations), rules, remembers)

    def test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term | None:
        if stored.place == ("type",) and (relation, right) in (("=", t.Const("state")), ("!=", ANYTHING)):
            return t.TRUE  # rules may give it further values
        if stored.place in self._features and stored.place[0] not in self.unknown:
            features = self._features[stored.place]
            if relation == "=" and isinstance(right, t.Const):
                return features.get(right, t.FALSE)
            return any_of(
                *(all_of(each, compared(value, relation, right)) for value, each in features.items())
            )
        if right == ANYTHING and isinstance(sample := self.value(stored), AtStart):
            return t.Running(sample.operator)
        return None

    def value(self, stored: Stored) -> t.Term | None:
        if stored.place in self._features and stored.place[0] not in self.unknown:
            return chosen(*(t.Case(each, value) for value, each in self._features[stored.place].items()))
        if stored.place in self._samples:
            each, write = self._samples[stored.place]
            if len(paths := self._paths[self._owners(each)[0] or ""]) == 1:
                self.draft.approximates(paths[0], each, f"is taken to set ^{stored.place[0]} as it starts")
                self.draft.owns(paths[0], each)
                return AtStart(self.resolved(each, write.value, paths[0], {}), paths[0])
        return None

    def facts_for(self, elaboration: Translation) -> Facts | None:
        return None if elaboration.selected or self._named(elaboration, STATE_NAMES) else facts_in(t.EPISODE)

    def _is_plumbing(self, write: Write) -> bool:
        """Whether it links states, hands something down to a substate, or clears a command away."""
        place, value = write.target.place, write.value
        if (
            place[:2] == OUTPUT
            and write.preference == "+"
            and place[2:] == (ANY,)
            and isinstance(value, Stored)
        ):
            if carries := value.place[:1] == OPERATOR and value.place[-1] == ANY:
                self._carriers.append(value.place[:-1])
            return carries
        if write.preference == "-":
            return place[:2] == OUTPUT
        if not isinstance(value, Stored):
            return place[:2] == OUTPUT and any(each.startswith("knomic-") for each in place)
        return self._links.issuperset(value.place) or value.place in (place, (*_ABOVE, *place))

    def _elaborates(self, each: Translation) -> bool:
        return all(
            len(w.target.place) == 1 and w.target.place[0] not in (ANY, *OPERATOR) and w.preference == "+"
            for w in self._writes[each]
        )

    def _file_rules(self, acting: set[Translation], rules: Sequence[Translation], remembers: bool) -> None:
        """Sort the rules that prefer or apply operators, and find what each leaves on a state."""
        kept = defaultdict(list)
        for each in (each for each in rules if each in acting or each.proposes):
            for write in self._writes[each]:
                place = write.target.place
                if place == OPERATOR and isinstance(write.value, Stored) and write.value.record:
                    self._preferences[write.value.record[1]].append((each, write))
                elif place[0] not in ("io", *OPERATOR, *PROPOSED):
                    followed = remembers and each.persists and len(place) == 1 and self._owners(each)
                    kept[place].append((each, write)) if followed else self.unknown.add(place[0])
            for name in self._owners(each) if each in acting else ():
                self._applications[name].append(each)
        for place, writes in kept.items():
            made = [(each, write) for each, write in writes if write.preference == "+"]
            constants = [w.value for _, w in made if isinstance(w.value, t.Const) and w.value is not NEW]
            if len(constants) == len(made):
                self._features[place] = {value: Feature(place[0], value) for value in constants}
            elif len(made) == 1 and made[0][1].value is not NEW and self._samples_once(*made[0]):
                self._samples[place] = made[0]
            else:
                self.unknown.add(place[0])
        self.unknown.update(place[0] for place, own in self.writers.items() if any(v is NEW for _, v in own))

    def _samples_once(self, each: Translation, write: Write) -> bool:
        rest = [
            e for e in conjuncts(each.condition) if not isinstance(e, t.Present) and not _names(e, {SELECTED})
        ]
        return rest == [t.Not(t.Present(write.target))] and len(self._owners(each)) == 1

    def _named(self, each: Translation, places: Set[Place]) -> list[str]:
        """The operators, one of which a rule needs to find at one of the places."""
        for part in conjuncts(each.condition):
            if (names := _names(part, places)) and not self._proposals.keys().isdisjoint(names):
                return names
        return []

    def _owners(self, each: Translation) -> list[str | None]:
        """The operators under which a rule acts. None is the episode."""
        if each not in self._known_owners:
            names = self._named(each, {SELECTED}) or ([] if each.on_top else self._named(each, STATE_NAMES))
            self._known_owners[each] = [*names] if names or each.selected else [None]
        return self._known_owners[each]


def _set_unseen(rules: Sequence[Translation]) -> set[str]:
    """The attributes that a substate takes from its operator, or that a rule may set without naming them."""
    writes = [w for each in rules for w in each.writes if w.preference == "+"]
    named = {w.target.place[0] for w in writes}
    taken = {w.target.place[0] for w in writes if isinstance(w.value, Stored) and w.value.place[:2] == _ABOVE}
    tested = set[str]().union(*(each.own for each in rules if ANY in named))
    return (taken | (tested - named)) - {"name"}


def _not_in_substates(rules: Sequence[Translation]) -> set[str]:
    """The attributes that rules test on their own state, and that only the top state is given."""
    given, made, anywhere = set(), {"io", "name", ANY}, {"io", "name", "top-state"}
    for each in rules:
        for target, value, *_ in each.writes:
            anywhere.add(attribute := target.place[0])
            if not each.on_top and (attribute != "io" or len(target.place) == 1):
                given.add(attribute)
            if not (isinstance(value, Stored) and value.place in ((attribute,), ("superstate", attribute))):
                made.add(attribute)  # and not merely handed down
    tested = set[str]().union(*(each.own for each in rules))
    tested = tested if ANY in anywhere else tested & anywhere
    return set() if ANY in given else tested - (given & made) - (SOARS_OWN - {"io", "top-state"})


def _names(test: t.Term, places: Set[Place]) -> list[str]:
    """The constants that a test allows at one of the places, if that is all it does."""
    names = []
    for each in disjuncts(test):
        match each:
            case t.Compare(Stored(place), "=", t.Const() as name) if place in places:
                names.append(text_of(name) or "")
            case _:
                return []
    return names


@lru_cache(1 << 12)
def facts_in(state: OperatorPath, selected: str | None = None) -> Facts:
    """What a rule finds in the state below an operator. The top state's name is a feature like any other."""
    facts: dict[Place, str | None] = {("superstate",): "a state" if state else "nil"}
    facts["top-state", "superstate"] = "nil"
    if state:
        facts |= dict.fromkeys(STATE_NAMES, state[-1]) | {("top-state", *SELECTED): state[0]}
        facts |= {("superstate", "name"): state[-2]} if len(state) > 1 else {}
    if selected is not None:
        facts |= {OPERATOR: "an operator", SELECTED: selected}
    return {Stored(place): _symbol(value) for place, value in facts.items()}


def _symbol(text: str | None) -> t.Const:
    return t.Const({"true": True, "false": False}.get(text or "", text))
