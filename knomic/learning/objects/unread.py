"""What was recorded is mostly there for something. If nothing else reads it, the choice of object may."""

from collections.abc import Collection, Mapping
from math import fsum, log
from typing import TypeAlias

from knomic.learning.objects import priors
from knomic.program.logic import conjuncts
from knomic.program.objects import ID, Field, Member, Pick
from knomic.program.statements import Program
from knomic.program.terms import TRUE, Input, Term, parts_of, rewritten
from knomic.traces.trace import Trace

Unread: TypeAlias = Mapping[Term, float]
"""Fields and parameters, each with how much cheaper a pick is for reading it."""


def unread_beside(picks: Collection[Pick], program: Program, trace: Trace) -> Unread:
    """Those that only these picks and their tests read, if anything does. The more, the less each counts."""
    own = {*picks, *(test for each in picks for test in conjuncts(each.where))}
    rest = rewritten(program.operators, lambda part: TRUE if isinstance(part, Term) and part in own else None)
    read, chosen_by = readings_of(rest), readings_of(tuple(picks))
    fields = {Field(name) for each in picks for name in trace.objects[each.objects].fields if name != ID}
    params = {Input(name) for name, each in trace.inputs.items() if each.column.role == "param"}
    found: dict[Term, float] = {}
    for terms, worth in ((fields, priors.UNREAD_FIELD), (params, priors.UNREAD_PARAMETER)):
        idle = len(terms - read - chosen_by)
        found |= dict.fromkeys(terms - read, max(worth - log(max(idle, 1)), 0))
    return found


def readings_of(whole: object) -> set[Term]:
    parts = (Field(each.field) if isinstance(each, Member) else each for each in parts_of(whole))
    return {each for each in parts if isinstance(each, Field | Input)}


def worth_of(term: Term, unread: Unread, is_key: bool = False) -> Unread:
    """What it gains by each that it reads. Any field can be worked into a key, so that gains less."""
    readings = readings_of(term) if unread else set()
    shared = is_key and sum(isinstance(each, Field) for each in readings) > 1
    return {each: unread[each] * (priors.WORKED_IN if shared else 1) for each in readings & unread.keys()}


def joint_worth(worths: Collection[Unread]) -> float:
    """Each field and parameter counts once."""
    return fsum(max(each.get(term, 0) for each in worths) for term in set[Term]().union(*worths))
