"""What a person has changed in a learned program, as its fingerprints show."""

from collections import defaultdict
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.fingerprints import Fingerprints, Identity, Mark, Marker, Place, digest, places
from knomic.program.references import lets_used
from knomic.program.terms import EPISODE


class Choice(NamedTuple):
    """The lines in one place."""

    lines: tuple[s.Statement, ...]
    learned: list[Mark]  # of those that the learner put there
    own: list[s.Statement]  # changed, added or put in another order
    pinned: list[s.Statement]  # those, and the learned ones that use a let of the person's
    altered: bool  # a learned line has been changed, moved or deleted, or is pinned

    @property
    def touched(self) -> bool:
        return self.altered or bool(self.own)


class Edits:
    def __init__(self, program: s.Program) -> None:
        self.program, self.prints, self.places = program, Fingerprints.read(program.learned), places(program)
        self.identities: dict[OperatorPath, Identity] = {EPISODE: ()}
        self.marker = Marker(self.identities, program.lets)
        self._places_of: dict[OperatorPath, list[Place]] = defaultdict(list)
        for place in self.places:
            self._places_of[place.operator].append(place)
        children = defaultdict(list)
        for operator in program.operators[1:]:
            children[operator.path[:-1]].append(operator.path)
        for parent, paths in children.items():
            self._identify(self.identities[parent], paths)
        self.own_lets = {
            name
            for name, let in program.lets.items()
            if self.marker.mark(let) not in self.learned(Place(EPISODE, "let", name))
        }
        self._choices: dict[Place, Choice] = {}

    def learned(self, place: Place) -> list[Mark]:
        marks = self.prints.operators.get(self.identities.get(place.operator, ("",)))
        return marks.lines.get(place.key, []) if marks else []

    def choice(self, place: Place) -> Choice:
        if place not in self._choices:
            self._choices[place] = self._compared(self.places.get(place, ()), self.learned(place))
        return self._choices[place]

    def cause(self, statement: s.Statement) -> s.Statement:
        """The person's own let that a pinned line uses, or else the line itself."""
        used = lets_used(statement, self.program.lets)
        return next((let for name, let in used.items() if name in self.own_lets), statement)

    def is_own(self, operator: OperatorPath) -> bool:
        """Whether the person added it, renamed it, or wrote anything in it."""
        identity, heading = self.identities[operator], self.program.by_path[operator]
        return (
            identity not in self.prints.operators
            or identity[-1:] != tuple(map(digest, operator[-1:]))
            or any(each.comments or each.remark for each in (heading, *heading.statements))
            or any(isinstance(each, s.Let) for each in heading.statements)
            or any(self.choice(place).own for place in self._places_of[operator])
        )

    def _compared(self, lines: tuple[s.Statement, ...], learned: list[Mark]) -> Choice:
        marks = [*map(self.marker.mark, lines)]
        # A line is known by its text alone, since a let that it uses may have come to read other inputs.
        wholes = [each.whole for each in learned]
        surviving = [each.whole for each in marks if each.whole in wholes]
        reordered = surviving != [each for each in wholes if each in surviving]
        own = [line for line, mark in zip(lines, marks, strict=True) if reordered or mark.whole not in wholes]
        pinned = [line for line in lines if line in own or self.cause(line) is not line]
        return Choice(lines, learned, own, pinned, surviving != wholes or len(pinned) > len(own))

    def _identify(self, parent: Identity, paths: list[OperatorPath]) -> None:
        """An operator with a new name is taken for the missing one that its lines are most like."""
        missing = {
            own.name: each for each, own in self.prints.operators.items() if each and each[:-1] == parent
        }
        unknown = []
        for path in paths:
            if identity := missing.pop(digest(path[-1]), None):
                self.identities[path] = identity
            else:
                unknown.append(path)
        likeness = [
            (len(traits & self._learned_traits(identity)), path, identity)
            for path in unknown
            for traits in [self._traits(path)]
            for identity in missing.values()
        ]
        free = set(missing.values())
        for shared, path, identity in sorted(likeness, key=lambda each: -each[0]):
            if (
                path not in self.identities
                and identity in free
                and (shared or self._both_bare(path, identity))
            ):
                self.identities[path] = identity
                free.remove(identity)
        for path in unknown:
            identity = (*parent, digest(path[-1]))
            taken = identity in self.prints.operators  # by one that has been renamed
            self.identities.setdefault(path, (*parent, digest(f"{path[-1]} anew")) if taken else identity)

    def _traits(self, path: OperatorPath) -> set[tuple[str, str]]:
        marks = ((p.key, self.marker.mark(line)) for p in self._places_of[path] for line in self.places[p])
        return {(key, trait) for key, mark in marks for trait in ("", *mark)}

    def _learned_traits(self, identity: Identity) -> set[tuple[str, str]]:
        lines = self.prints.operators[identity].lines
        return {(key, trait) for key, marks in lines.items() for mark in marks for trait in ("", *mark)}

    def _both_bare(self, path: OperatorPath, identity: Identity) -> bool:
        return not (self._places_of[path] or self.prints.operators[identity].lines)
