"""An explanation for the terminal, a line at a time with its colour."""

from collections.abc import Iterator

from knomic.explaining.explanation import Explanation, Level, Rival
from knomic.explaining.verdicts import Check, Verdict
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import join_path
from knomic.soar.syntax import printable

Line = tuple[str, str]


def explanation_lines(explanation: Explanation) -> Iterator[Line]:
    return ((printable(text), colour) for text, colour in _lines(explanation))


def _lines(explanation: Explanation) -> Iterator[Line]:
    yield f"{explanation.episode}, time {explanation.time:.10g}", ""
    yield f"agent     {join_path(explanation.operators) or 'no operator'}", ""
    if (expert := explanation.expert) is not None:
        same = expert == explanation.operators
        yield f"expert    {'the same' if same else join_path(expert)}", "" if same else "red"
    yield f"commands  {_values(dict(explanation.actions)) or 'none'}", ""
    for level in explanation.levels:
        yield "", ""
        yield from _level(level)


def _level(level: Level) -> Iterator[Line]:
    if level.operator is None:
        yield f"No operator is selected{' under ' + level.parent[-1] if level.parent else ''}", "cyan"
    else:
        gone = ", and gone by the end of that step" * level.brief
        yield f"{level.operator}: selected at time {level.since:.10g}{gone}", "cyan"
        if not level.selected_by:
            yield "  by a general rule: none that names it matched", ""
        for verdict in level.selected_by:
            yield from _verdict("by", verdict, verdict.checks)
        for verdict in level.preferences:
            yield from _verdict("ranked by", verdict, verdict.checks)
        for verdict in level.goals:
            yield from _verdict("would end by", verdict, verdict.checks)
        if not level.goals and not level.brief:
            end = "while it is proposed" if level.still_proposed else "until another takes its place"
            yield f"  has no goal rule, and lasts {end}", ""
    for rival in level.rivals:
        yield from _rival(rival, level)


def _rival(rival: Rival, level: Level) -> Iterator[Line]:
    yield f"  not {rival.operator}", "yellow"
    yield from _reasons(rival.now, "    ")
    if not all(map(_same_reason, rival.now, rival.then)):
        yield f"    and at time {level.since:.10g}", ""
        yield from _reasons(rival.then, "      ")


def _same_reason(now: Verdict, then: Verdict) -> bool:
    ours, theirs = ({check.condition for check in each.failed} for each in (now, then))
    return ours == theirs or bool(ours & theirs)


def _reasons(verdicts: list[Verdict], indent: str) -> Iterator[Line]:
    for verdict in verdicts:
        if verdict.matches:
            yield f"{indent}{verdict.rule} proposes it too, but it is not preferred", ""
        elif len(verdicts) > 1:
            yield indent + verdict.rule, ""
        yield from _checks(verdict.failed, indent + "  " * (len(verdicts) > 1))


def _verdict(opening: str, verdict: Verdict, checks: list[Check]) -> Iterator[Line]:
    yield f"  {opening} {verdict.rule}{'' if checks else ', with no further condition'}", ""
    yield from _checks(checks, "    ")


def _checks(checks: list[Check], indent: str) -> Iterator[Line]:
    for check in checks:
        values = f"  [{_values(check.values)}]" if check.values else ""
        yield (
            f"{indent}{'met:  ' if check.holds else 'unmet:'} {check.condition}{values}",
            ("green" if check.holds else "red"),
        )
        yield from _checks(check.because, indent + "  ")


def _values(values: dict[str, Value | None]) -> str:
    return ", ".join(
        f"{name} is absent" if value is None else f"{name} = {_shown(value)}"
        for name, value in values.items()
    )


def _shown(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)
