"""The names that cannot be written out, such as a pick's: which of them mean the same in two programs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from knomic.program import objects as o
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of
from knomic.program.solving import disagree, unequal
from knomic.rules.meaning.quantities import OTHER, Quantities


def with_names(term: t.Term, names: Mapping[str, str]) -> t.Term:
    def change(part: Any) -> t.Term | None:
        match part:
            case t.Named(name) if name in names:
                return t.Named(names[name])
            case o.Member(pick, field) if pick in names:
                return o.Member(names[pick], field)
        return None

    return t.rewritten(term, change) if names else term


def names_in(whole: object) -> list[str]:
    parts = (each for each in t.parts_of(whole) if isinstance(each, t.Named | o.Member))
    return list(dict.fromkeys(each.name if isinstance(each, t.Named) else each.pick for each in parts))


def renamed_definitions(
    ours: Mapping[str, t.Term], theirs: Mapping[str, t.Term], quantities: Quantities
) -> dict[str, str]:
    """The names of `theirs` that go by another in `ours`.

    A definition goes with one that means the same, or else with its namesake. The rest pair off in order.
    """
    found: dict[str, str] = {}
    for name, term in theirs.items():
        for own in sorted(ours, key=lambda each: each != name):
            if same_definition(ours[own], with_names(term, found | {name: own}), quantities):
                found[name] = own
                break
    found |= {name: name for name in theirs if name in ours and name not in {*found, *found.values()}}
    for source in {_source(each) for each in theirs.values()}:
        spare = [name for name in ours if _source(ours[name]) == source and name not in found.values()]
        left = [name for name in theirs if _source(theirs[name]) == source and name not in found]
        found.update(zip(left, spare, strict=True) if len(left) == len(spare) else ())
    found |= {name: name + OTHER for name in theirs if name in ours and name not in found}
    return {name: own for name, own in found.items() if name != own}


def same_definition(one: t.Term, other: t.Term, quantities: Quantities) -> bool:
    if one == other or _source(one) != _source(other):
        return one == other
    if not (isinstance(one, o.Pick) and isinstance(other, o.Pick)):
        return not quantities.possible(unequal(one, other))
    if (one.held, one.by if one.held else "") != (other.held, other.by if other.held else ""):
        return False
    both = one, other
    eligible = [all_of(each.where, *(t.Present(key.term) for key in each.keys)) for each in both]
    rivals = all_of(eligible[0], _of_rival(eligible[0]))
    conditions = (
        disagree(*eligible),
        disagree(one.when, other.when),
        disagree(one.keep, other.keep),
        # A pick that is held also ranks the objects that share its id, whether or not they are eligible.
        all_of(t.TRUE if one.held else rivals, disagree(*(_ahead(each, quantities) for each in both))),
    )
    return not any(map(quantities.possible, conditions))


def _source(term: t.Term) -> str:
    return term.objects if isinstance(term, o.Pick) else ""


def _ahead(pick: o.Pick, quantities: Quantities) -> t.Term:
    """That the object in question comes before a rival. The lowest id breaks any tie."""
    keys = [*pick.keys, o.Key("least", o.Field(o.ID))]
    ahead: t.Term = t.FALSE
    for end, key in reversed(keys):
        if quantities.kind(key) == "bool":
            key = t.either(key, t.Const(1), t.Const(0))
        better = t.Compare(key, "<" if end == "least" else ">", _of_rival(key))
        ahead = any_of(better, all_of(t.Compare(key, "=", _of_rival(key)), ahead))
    return ahead


def _of_rival(term: t.Term) -> t.Term:
    def change(part: Any) -> Any:
        if isinstance(part, o.Field):
            return replace(part, name=part.name + OTHER)
        return part if hasattr(part, "objects") else None

    return t.rewritten(term, change)
