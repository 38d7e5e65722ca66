"""A newly learned program, merged with what a person changed in an earlier one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from knomic.interfaces.errors import suggestion
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import statements as s
from knomic.program.blending import Lines, followed, interleaved, revised
from knomic.program.edits import Edits
from knomic.program.fingerprints import Marker, Place, declaration_mark, digest, places
from knomic.program.naming import Names
from knomic.program.references import inputs_read, lets_used, operators_named, with_let_names, with_paths
from knomic.program.terms import EPISODE, Const, Term, Whole, with_parts
from knomic.program.tokens import ProgramError

SWITCHING = ("ends", "start", "select")


class Merge:
    """`fresh` is the new program under the person's names. Each place has `old` lines and `proposed` ones.

    The old ones may stand instead in the places that are `open`. Raises ProgramError.
    """

    def __init__(self, kept: s.Program, fresh: s.Program) -> None:
        self.kept, self.edits = kept, Edits(kept)
        self.identities = dict(self.edits.identities)
        self.paths = {EPISODE: EPISODE}  # from the demonstrations' to the person's
        self.deleted: set[OperatorPath] = set()
        self._follow_names(fresh)
        self.set_aside: dict[str, str] = {}  # new lets whose names were taken: from the name for now
        operators = with_let_names(
            with_paths(fresh.operators, self.paths.__getitem__), self._let_names(fresh)
        )
        evidence = {self.paths[path]: text for path, text in fresh.evidence.items()}
        self.fresh = replace(fresh, operators=_unnumbered(operators), evidence=evidence)
        self.lets = {**self.fresh.lets, **kept.lets}
        self.marker = Marker(self.identities, self.lets)
        self.old = {place: lines for place, lines in self.edits.places.items() if place.kind != "let"}
        self._learned = {
            place: lines
            for place, lines in places(self.fresh).items()
            if place.kind != "let" and place.operator not in self.deleted
        }
        everywhere = [*dict.fromkeys([*self.old, *self._learned, *self._emptied()])]
        guarded = set(self._guarded(everywhere))
        everywhere += [place for place in self._hand_down(guarded) if place not in everywhere]
        self.proposed = {place: self._proposal(place, place in guarded) for place in everywhere}
        self._gone = dict(self._gone_inputs())
        self._check_inputs()
        self.open = [
            place
            for place, lines in self.proposed.items()
            if lines != self.old.get(place, ()) and not self._gone_from(self.old.get(place, ()))
        ]

    def is_new(self, operator: OperatorPath) -> bool:
        return operator not in self.kept.by_path and operator not in self.deleted

    def _follow_names(self, fresh: s.Program) -> None:
        present = {identity: path for path, identity in self.identities.items()}
        sources: dict[OperatorPath, OperatorPath] = {}
        for operator in fresh.operators[1:]:
            parent, name = self.paths[operator.path[:-1]], operator.path[-1]
            identity = (*self.identities[parent], digest(name))
            self.paths[operator.path] = path = present.get(identity, (*parent, name))
            if sources.setdefault(path, operator.path) != operator.path:
                raise ProgramError(
                    f"You gave an operator the name {join_path(path)!r}, and the demonstrations have another "
                    "of that name. Rename yours.",
                    self.kept.by_path[path].line,
                )
            self.identities.setdefault(path, identity)
            known = identity in self.edits.prints.operators
            if path not in self.kept.by_path and (known or parent in self.deleted):
                self.deleted.add(path)

    def _let_names(self, fresh: s.Program) -> dict[str, str]:
        """A new let is an old one if it means the same, or if the person made that one from it."""
        taken = Names()
        declared = [each.name for each in (*self.kept.columns, *fresh.columns)]
        for name in {*declared, *self.kept.lets, *fresh.lets}:
            taken.take(name)
        names: dict[str, str] = {}
        marker = Marker({}, fresh.lets)
        for let in sorted(fresh.lets.values(), key=lambda each: len(lets_used(each, fresh.lets))):
            term = with_let_names(with_paths(let.term, self.paths.__getitem__), names)
            namesake = self.kept.lets.get(let.name)
            learned = self.edits.learned(Place(EPISODE, "let", let.name))
            if namesake and let.name in self.edits.own_lets and learned:
                numbers = isinstance(term, Const) and isinstance(namesake.term, Const)
                if numbers or marker.mark(let) in learned:
                    continue
            if namesake and namesake.term == term:
                continue
            alike = (
                e.name for e in self.kept.lets.values() if e.term == term and not isinstance(term, Const)
            )
            if twin := next(alike, None):
                names[let.name] = twin
            elif namesake or any(each.name == let.name for each in self.kept.columns):
                names[let.name] = taken.take(let.name)
                self.set_aside[names[let.name]] = let.name
        return names

    def _emptied(self) -> Iterator[Place]:
        """The places whose lines the person has all deleted."""
        actions = dict.fromkeys(
            e.name for e in (*self.kept.columns, *self.fresh.columns) if e.role == "action"
        )
        kinds = [Place(EPISODE, kind) for kind in SWITCHING]
        kinds += [Place(EPISODE, kind, name) for kind in ("send", "override", "never") for name in actions]
        by_key = {each.key: each for each in kinds}
        for path, identity in self.edits.identities.items():
            marks = self.edits.prints.operators.get(identity)
            learned = (
                by_key[key]._replace(operator=path) for key in (marks.lines if marks else ()) if key in by_key
            )
            yield from (place for place in learned if place not in self.old)

    def _guarded(self, everywhere: list[Place]) -> Iterator[Place]:
        """Where the learner says in another place what the person has touched, all those places stay."""
        families = defaultdict(list)
        for place in everywhere:
            parent = place.operator[:-1] if place.kind == "ends" else place.operator
            families[parent if place.kind in SWITCHING else (place.kind, place.name)].append(place)
        for family in families.values():
            touched = [place for place in family if self.edits.choice(place).touched]
            ever_learned = any(map(self.edits.learned, family))
            for place in family if touched else ():
                opens = place not in self.old and not self.edits.learned(place)
                exempt = self.is_new(place.operator) and (ever_learned or place.kind in SWITCHING)
                if opens and not exempt and any(_rivals(place, each) for each in touched):
                    yield from (e for e in family if e == place or (e in self.old and _related(place, e)))

    def _hand_down(self, guarded: set[Place]) -> Iterator[Place]:
        """A new operator gets as its own the cases that it was to inherit, where those are kept out."""
        withheld = (e for e in guarded if e.kind == "send" and e not in self.old and e in self._learned)
        arrivals = [e for e in self.fresh.by_path if self.is_new(e) and not self.is_new(e[:-1])]
        for place in sorted(withheld, key=lambda each: (-len(each.operator), each)):
            for path in (each for each in arrivals if s.within(each[:-1], place.operator)):
                above = (place._replace(operator=path[:depth]) for depth in range(len(path)))
                if not any(self.edits.choice(each).touched for each in above):
                    heir = place._replace(operator=path)
                    self._learned[heir] = followed(self._learned.get(heir, ()), self._learned[place])
                    yield heir

    def _proposal(self, place: Place, guarded: bool) -> Lines:
        choice, learned = self.edits.choice(place), self._learned.get(place, ())
        if place.operator not in self.fresh.by_path:
            return choice.lines
        fresh = tuple(each for each in learned if not self._names_deleted(each))
        wholly_own = choice.lines and not choice.learned
        if guarded or choice.altered or wholly_own or (choice.lines and fresh != learned):
            return revised(choice, fresh, self.marker, self.is_new)
        return interleaved(choice, fresh, self.marker)

    def _names_deleted(self, line: s.Statement) -> bool:
        named = operators_named((line, *lets_used(line, self.lets).values())) if self.deleted else set()
        return not named.isdisjoint(self.deleted)

    def _gone_inputs(self) -> Iterator[tuple[str, str]]:
        """Learned ones that the demonstrations lack or have in another type, each with which it is."""
        shown = {each.name: each for each in self.fresh.columns if each.role != "action"}
        for declaration in self.kept.declarations:
            column = declaration.column
            if column.role == "action" or not self.was_learned(declaration):
                continue
            if (now := shown.get(column.name)) is None and not (declaration.comments or declaration.remark):
                others = shown.keys() - {each.name for each in self.kept.columns}
                near = suggestion(column.name, others or shown) if others else ""
                yield column.name, f"which the demonstrations lack. {near}".strip()
            elif now and now.kind != column.kind and not (now.numeric and column.numeric):
                yield column.name, "which has another type in the demonstrations."

    def was_learned(self, declaration: s.Declaration) -> bool:
        return declaration_mark(declaration) in self.edits.prints.declarations

    def _gone_from(self, lines: Lines) -> list[str]:
        return sorted(inputs_read(lines, self.lets) & self._gone.keys()) if self._gone else []

    def _check_inputs(self) -> None:
        staying: list[s.Statement] = [self.kept.lets[name] for name in sorted(self.edits.own_lets)]
        for place, lines in self.proposed.items():
            shown = place.operator in self.fresh.by_path
            staying += [each for each in lines if each.line] if shown else self.edits.choice(place).own
        for line in staying:
            for name in self._gone_from((line,)):
                raise ProgramError(
                    f"This line is to be kept, and reads {name!r}, {self._gone[name]} Change the line. "
                    "To keep an input that was not recorded, put a comment on its declaration.",
                    line.line,
                )


def _unnumbered(whole: Whole) -> Whole:
    """Only the lines of the person's file have numbers."""
    copy: Any = whole if isinstance(whole, Term) else with_parts(whole, _unnumbered)
    return cast(Whole, replace(copy, line=0) if isinstance(copy, s.Line) else copy)


def _related(first: Place, second: Place) -> bool:
    nested = s.within(first.operator, second.operator) or s.within(second.operator, first.operator)
    return nested or first.kind in SWITCHING


def _rivals(first: Place, second: Place) -> bool:
    """A parent's cases and a child's, or priorities and a sequence, are two ways to say one thing."""
    if first.kind in SWITCHING:
        return (first.kind == "select") != (second.kind == "select")
    return first.kind == "send" and _related(first, second)
