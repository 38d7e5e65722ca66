"""A judgement in words: what fails, by how much, and what to demonstrate next."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from knomic.interfaces.paths import join_path
from knomic.program.statements import IDLE
from knomic.program.words import counted
from knomic.verdict.following import Fault
from knomic.verdict.judging import Judgement, Verdict

_MOST_LISTED = 8


def verdict_lines(judgement: Judgement, units: Mapping[str, str]) -> Iterator[str]:
    yield f"Verdict: {judgement.verdict}. {_grounds(judgement)}"
    places = list(judgement.by_place.values())
    yield from (f"  {fault_words(faults, units)}" for faults in places[:_MOST_LISTED])
    if len(places) > _MOST_LISTED:
        yield f"  and {len(places) - _MOST_LISTED} more, which --json lists"
    if judgement.verdict != Verdict.HOLDS:
        yield f"Next: {_advice(judgement)}"


def fault_words(faults: Sequence[Fault], units: Mapping[str, str]) -> str:
    """The faults of one operator at one thing."""
    first, wrong, total = faults[0], sum(each.wrong for each in faults), sum(each.total for each in faults)
    where = f"in {first.episode}" + f" and {len(faults) - 1} more" * (len(faults) > 1)
    if first.switching:
        return f"{_name(first)} {first.at}, in {wrong} of {counted(total, 'run')} {where}"
    errors = [each.error for each in faults if each.error is not None]
    size = f"off by {median(errors):.3g} {units.get(first.at, '')}".strip() if errors else "wrong"
    return f"{_name(first)}: {first.at} is {size} on {wrong:,} of {counted(total, 'step')} {where}"


def _grounds(judgement: Judgement) -> str:
    missed, tried = judgement.missed, counted(judgement.tried, "demonstration")
    if judgement.held_out:
        return f"Of {tried} left out of trial learnings, {judgement.tried - missed} passed."
    if missed:
        which = f"{missed} of the {tried}" if judgement.tried > 1 else "the one demonstration"
        return f"The agent departs from {which} that it was learned from."
    return "One demonstration leaves none to test the agent on."


def _advice(judgement: Judgement) -> str:
    if judgement.guessed:
        return "settle the doubts above, since no demonstration so far can test what they are about."
    names = list(dict.fromkeys(_name(faults[0]) for faults in judgement.by_place.values()))[:3]
    if not names:
        return "demonstrate again, from another start and with other parameters."
    if judgement.held_out:
        return f"demonstrate {', '.join(names)} again, from other starts and with other parameters."
    return (
        f"check that all that the expert goes by in {', '.join(names)} is recorded. If it is, give that "
        "as a derived sensor with --hints, or edit the program."
    )


def _name(fault: Fault) -> str:
    return join_path(tuple(each for each in fault.operator if each != IDLE)) or "the top level"
