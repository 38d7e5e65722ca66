"""The report of `knomic diff`: whether two agents act alike, and then what differs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from knomic.interfaces.domain import Inputs
from knomic.program.scope import PAUSE
from knomic.program.words import counted, value_words
from knomic.rules.comparing import Difference
from knomic.rules.meaning.discrepancy import Discrepancy
from knomic.rules.printing import MAX_LISTED, Line, rule_lines, skipped_lines

MOST_SHOWN = 50
"""Of the differences, and of the changed rules that could not be lifted."""
LONGEST = 500
"""Characters that one side of a difference may take."""


def report_lines(difference: Difference) -> Iterator[Line]:
    yield from ((line, "green" if difference.alike else "yellow") for line in difference.verdict)
    width = max(map(len, names := difference.names))
    for each in difference.differences[:MOST_SHOWN]:
        # A difference at an edge takes one line less.
        yield each.heading + (f": {_cut(witness_words(each))}" if each.only and each.witness else ""), "cyan"
        yield from (
            (f"  {name:{width}}  {_cut(said)}", "")
            for name, said in zip(names, (each.first, each.second), strict=True)
        )
        if not each.only and witness_words(each):
            yield f"  {_cut(witness_words(each))}", "bright_black"
    if (more := len(difference.differences) - MOST_SHOWN) > 0:
        yield f"There are {more:,} more, which --json lists.", ""
    yield from ((each, "yellow") for each in [*difference.upsets[:MAX_LISTED], difference.untried] if each)
    yield from _unlifted_lines(difference)
    yield from skipped_lines(difference)


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST].rpartition(' ')[0]} ... (--json has the rest)"


def witness_words(each: Discrepancy) -> str:
    if each.witness is None:
        return ""
    values = _inputs_words(each.witness.values, each.only == "type")
    if each.witness.episode is None:
        steps = ", and on the next step ".join([*map(_inputs_words, each.witness.before), values])
        return f"as when {steps}" if values else "whatever the inputs"
    first = f"first in {each.witness.episode} at time {each.witness.time:.15g}"
    seen = f"seen on {counted(each.steps, 'step')}, {first}"
    return f"{seen}, with {values}" if values else seen


def _inputs_words(inputs: Inputs, typed: bool = False) -> str:
    """If `typed`, 5.0 is not written as 5."""
    return ", ".join(
        f"{name} is absent" if e is None else f"{name} = {_value_words(e, typed)}"
        for name, e in inputs.items()
    )


def _value_words(value: Any, typed: bool) -> str:
    if isinstance(value, list):
        return f"[{', '.join(f'({_inputs_words(each)})' for each in value)}]"
    if isinstance(value, float) and value.is_integer() and typed:
        return str(value)
    if isinstance(value, float):  # a time since 1970 keeps its fraction
        value = round(value, 5) if abs(value) >= 1e5 else float(f"{value:.10g}")
    return value_words(value)


def _unlifted_lines(difference: Difference) -> Iterator[Line]:
    for name, lifted in (
        zip(difference.names, difference.lifted, strict=True) if not difference.identical else ()
    ):
        by_operator = defaultdict(list)
        for each in lifted.unlifted:
            by_operator[(each.operator[-1] or PAUSE) if each.operator else "general rules"].append(each)
        if by_operator:
            yield "", ""
            yield (
                f"{counted(len(lifted.unlifted), 'rule')} of {name} could not be put in a program's terms:",
                "yellow",
            )
        for operator, own in list(by_operator.items())[:MAX_LISTED]:
            yield f"  {operator}: {own[0]}" + f", and {len(own) - 1:,} more" * (len(own) > 1), ""
        if len(by_operator) > MAX_LISTED:
            yield f"  and those of {len(by_operator) - MAX_LISTED:,} more operators, which --json lists", ""
    if difference.unlifted_changes:
        yield "", ""
        differ = "differs. It is" if len(difference.unlifted_changes) == 1 else "differ. They are"
        among = "Neither file sends a command. Of all their rules" if difference.commandless else "Of those"
        yield f"{among}, {len(difference.unlifted_changes):,} {differ} compared rule by rule:", "yellow"
        yield from rule_lines(difference, difference.unlifted_changes[:MOST_SHOWN])
    if (more := len(difference.unlifted_changes) - MOST_SHOWN) > 0:
        yield f"There are {more:,} more, which --rules lists.", ""
