"""Differences for the terminal. Users' text is shown as it is, never as markup."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from knomic.interfaces.paths import join_path
from knomic.program.words import counted
from knomic.rules.comparing import Difference, Side
from knomic.rules.pairing import Changes, Pair
from knomic.rules.wording import Wording
from knomic.soar.parsing.model import Rule

if TYPE_CHECKING:
    from knomic.rules.behaviour import Behaviour

MAX_LISTED = 10

Line = tuple[str, str]  # text and style


def difference_lines(difference: Difference) -> Iterator[Line]:
    """The report rule by rule, a line at a time: thousands of rules are too many to lay out."""
    yield from _changed_lines(
        difference.first, difference.second, difference.changed, difference.first.only, difference.second.only
    )
    if difference.behaviour:
        yield from _behaviour(difference.behaviour)
    yield from skipped_lines(difference)
    yield from summary_lines(difference)


def rule_lines(difference: Difference, rules: Sequence[Rule]) -> Iterator[Line]:
    """The part of that report which is about some of the rules."""
    sides = difference.first, difference.second
    yield from _changed_lines(*sides, difference.pairs_with(rules), *(side.unpaired(rules) for side in sides))


def skipped_lines(difference: Difference) -> Iterator[Line]:
    for file in difference.files:
        yield from ((f"Skipped {each}", "") for each in file.skipped[:MAX_LISTED])
        if len(file.skipped) > MAX_LISTED:
            yield f"Skipped {len(file.skipped) - MAX_LISTED:,} more, which --json lists.", ""


def _changed_lines(
    first: Side, second: Side, pairs: Iterable[Pair], only_first: list[Rule], only_second: list[Rule]
) -> Iterator[Line]:
    for pair in pairs:
        yield f"{_heading(first, pair.first)}: {pair.first.name} against {pair.second.name}", "cyan"
        yield from _changes(pair.conditions, "if")
        yield from _changes(pair.actions, "then")
        if not pair.conditions.any and not pair.actions.any:
            yield "  the same tests and actions, but joined, repeated or ordered differently", "yellow"
        yield from _lacking(first, pair.first)
    for side, label, only in ((first, "first", only_first), (second, "second", only_second)):
        for rule in only:
            yield f"{_heading(side, rule)}: {rule.name}, only in the {label}", "cyan"
            wording = Wording(side.analysis, rule)
            yield "  if    " + " and ".join(each.text for each in wording.conditions()), ""
            yield "  then  " + ", ".join(each.text for each in wording.actions()), ""
            yield from _lacking(side, rule)


def _heading(side: Side, rule: Rule) -> str:
    job = side.analysis.jobs[rule][0]
    return f"{'general' if job.operator is None else job.operator} {job.role}"


def _changes(changes: Changes, part: str) -> Iterator[Line]:
    yield from ((f"  {part:5} missing    {text}", "red") for text in changes.missing)
    yield from ((f"  {part:5} extra      {text}", "green") for text in changes.extra)
    for ours, theirs in changes.different:
        yield f"  {part:5} different  {ours}  against  {theirs}", "yellow"


def _lacking(side: Side, rule: Rule) -> Iterator[Line]:
    if reason := side.why_lacking(rule):
        yield f"  no counterpart: {reason}", ""
    yield "", ""


def summary_lines(difference: Difference) -> Iterator[Line]:
    first, second = difference.first, difference.second
    if difference.identical:
        yield f"The same {counted(first.rules, 'rule')}.", "green"
        return
    only = f"{len(first.only):,} only in the first, {len(second.only):,} only in the second"
    yield f"{len(difference.same):,} same, {len(difference.changed):,} changed, {only}", "yellow"
    for side in (first, second):
        exact = f"{side.exact:,} match exactly ({side.exact_share:.1%})"
        near = f"{len(side.counterparts):,} have a counterpart ({side.counterpart_share:.1%})"
        yield f"{side.analysis.file.path}: of {counted(side.rules, 'rule')}, {exact} and {near}", ""


def _behaviour(behaviour: "Behaviour") -> Iterator[Line]:
    agreement = f"operators agree on {behaviour.operator_agreement:.1%}"
    yield (
        f"On {counted(behaviour.steps, 'step')}, {agreement} and actions on {behaviour.action_agreement:.1%}",
        "cyan",
    )
    for each in behaviour.departures[:MAX_LISTED]:
        yield (
            f"  {each.episode}, time {each.start:.15g} to {each.end:.15g} ({counted(each.steps, 'step')})",
            "yellow",
        )
        for label, path, actions in (
            ("first ", each.first_operators, each.first_actions),
            ("second", each.second_operators, each.second_actions),
        ):
            commands = "".join(f", {name} = {value}" for name, value in actions.items())
            yield f"    {label}  {join_path(path) or 'no operator'}{commands}", ""
    if len(behaviour.departures) > MAX_LISTED:
        yield f"  and {len(behaviour.departures) - MAX_LISTED:,} more, which --json lists", ""
    yield "", ""
