"""An explanation for the terminal, a line at a time with its colour."""

from collections.abc import Iterator

from knomic.explaining.results import ActionChoice, Check, Explanation, Rival, RuleMatch, StackLevel
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import join_path
from knomic.soar.syntax import printable

Line = tuple[str, str]

MAX_CASES = 4
"""Of one action, counting back from the last that was tried. `--json` has them all."""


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
    for index, choice in enumerate(explanation.choices):
        yield from [("", "")] * (index == 0)
        yield from _choice(choice, explanation.actions.get(choice.action))


def _level(level: StackLevel) -> Iterator[Line]:
    since = "" if level.since is None else f"{level.since:.10g}"
    if level.operator is None:
        under = f" under {level.parent[-1]}" if level.parent else ""
        yield f"No operator is selected{under}{since and ', since time ' + since}", "cyan"
    else:
        yield (
            f"{level.operator}: selected at time {since}{', and gone by the end of that step' * level.brief}",
            "cyan",
        )
        if not level.selected_by:
            yield "  by a general rule: none that names it matched", ""
    for opening, outcomes in (
        ("by", level.selected_by),
        ("ranked by", level.preferences),
        ("would end by", level.goals),
    ):
        for outcome in outcomes:
            yield from _match_lines(opening, outcome)
    if level.operator is not None and not level.goals and not level.brief:
        end = "while it is selected" if level.still_proposed else "until another takes its place"
        yield f"  has no ending of its own, and lasts {end}", ""
    far = [each.operator for each in level.rivals if not any(v.in_place for v in each.now + each.then)]
    for rival in (each for each in level.rivals if each.operator not in far):
        yield from _rival(rival, level)
    if far:
        yield f"  not {', '.join(far)}: no line leads there from here", "yellow"


def _rival(rival: Rival, level: StackLevel) -> Iterator[Line]:
    now = [each for each in rival.now if each.in_place]
    changed = [
        then
        for now, then in zip(rival.now, rival.then, strict=False)
        if then.in_place and not _same_reason(now, then)
    ]
    yield f"  not {rival.operator}{'' if now else ': no line leads there from here'}", "yellow"
    yield from _reasons(now, "    ")
    if changed:
        yield f"    and at time {level.since:.10g}", ""
        yield from _reasons([each for each in rival.then if each.in_place], "      ")


def _same_reason(now: RuleMatch, then: RuleMatch) -> bool:
    ours, theirs = ({check.condition for check in each.failed} for each in (now, then))
    return ours == theirs or bool(ours & theirs)


def _reasons(outcomes: list[RuleMatch], indent: str) -> Iterator[Line]:
    for outcome in outcomes:
        named = outcome.line is not None or len(outcomes) > 1
        if outcome.matches and outcome.line is None:
            yield f"{indent}{outcome.rule} proposes it too, but it is not preferred", ""
        elif outcome.matches:
            yield f"{indent}line {outcome.line} holds too, but does not come first: {outcome.rule}", ""
        elif named:
            yield indent + _name(outcome), ""
        yield from _checks(outcome.failed, indent + "  " * named)


def _choice(choice: ActionChoice, value: Value | None) -> Iterator[Line]:
    yield f"{choice.action}: nothing is sent" if value is None else _values({choice.action: value}), "cyan"
    if hidden := len(choice.cases[:-MAX_CASES]):
        yield f"  not by the first {hidden:,} of its lines, which --json lists", ""
    for case in choice.cases[-MAX_CASES:]:
        values = f"  [{_values(choice.values)}]" if case.matches and choice.values else ""
        yield f"  {'not by' if case.failed else 'by'} {_name(case)}{values}", ""
        yield from _checks(case.failed or case.checks, "    ")


def _match_lines(opening: str, outcome: RuleMatch) -> Iterator[Line]:
    bare = not outcome.checks and outcome.line is None
    yield f"  {opening} {_name(outcome)}{', with no further condition' * bare}", ""
    yield from _checks(outcome.checks, "    ")


def _name(outcome: RuleMatch) -> str:
    return outcome.rule if outcome.line is None else f"line {outcome.line}: {outcome.rule}"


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
