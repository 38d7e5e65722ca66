"""One side of a difference, in plain words. With `named`, memory goes by its name."""

from collections.abc import Iterable, Sequence

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import any_of
from knomic.program.solving import shortened
from knomic.rules.meaning.view import View

BY_RUN = (s.Timing.ONCE, s.Timing.ON_ENTRY_AND_CHANGE)
"""The timings that start afresh with each run of the operator in which they stand."""
_LONGEST_LIST = 3  # of the ways in which an operator starts


def starts_words(
    view: View, path: OperatorPath, sources: Sequence[OperatorPath | None] | None, named: bool
) -> str:
    """Every way in which an operator starts. Of many, only those that differ."""
    ways: list[tuple[OperatorPath | None, str]] = []
    for each in (e for e in view.openings(path[:-1]) if s.within(e.target, path)):
        opening = "is selected" if each.selected else "starts first"
        ways.append((None, opening + _proviso(view, shortened(each.when), path[:-1], named)))
    for source, operator in view.operators.items():
        if not any(
            s.within(to, path) for e in operator.all(s.Ending) for then in e.thens for to in then.targets
        ):
            continue
        exits = [each for each in view.exits(source, source) if not each.selected]
        if own := [e.when for e in exits if s.within(e.target, path) and e.depth <= len(path)]:
            when = t.TRUE if len(own) == len(exits) else shortened(any_of(*own), view.leaving(source, source))
            ways.append((source, f"starts after {view.name(source)}{_proviso(view, when, source, named)}"))
    if len(ways) > _LONGEST_LIST and sources is not None:
        ways = [each for each in ways if each[0] in sources] or ways[:_LONGEST_LIST]
    return "; ".join(words for _, words in ways) or "never starts"


def _proviso(view: View, when: t.Term, stack: OperatorPath, named: bool) -> str:
    return "" if when == t.TRUE else f" if {view.said(when, stack, named)}"


def openings_words(view: View, parent: OperatorPath, named: bool) -> str:
    choices: Iterable[s.Selection | s.Start] = [
        *view.operators[parent].all(s.Selection),
        *view.operators[parent].all(s.Start),
    ]
    said = (
        " or ".join(map(view.name, e.targets if isinstance(e, s.Start) else [e.target]))
        + _proviso(view, e.when, parent, named)
        for e in choices
    )
    return f"starts with {', otherwise '.join(said) or 'no operator'}"


def ending_words(view: View, owners: list[OperatorPath], stack: OperatorPath, named: bool) -> str:
    """How the first of `owners` ends, by its own exits or by those of the others."""
    said: list[str] = []
    for owner in owners:
        exits = [each for each in view.exits(owner, stack) if each.depth <= len(owners[0])]
        said += (
            f"gives way to {view.name(e.target)}{_proviso(view, shortened(e.when), stack, named)}"
            for e in exits
            if e.selected
        )
        if own := [each.when for each in exits if not each.selected]:
            whole = len(exits) == len(view.exits(owner, stack)) and len(own) == len(exits)
            when = shortened(view.leaving(owner, stack) if whole else any_of(*own))
            place = f" in {view.name(owner)}" * (owner != owners[0])
            said.append(
                f"ends{place} "
                + ("after one step" if when == t.TRUE else f"when {view.said(when, stack, named)}")
            )
    return "; ".join(said) or "has no ending of its own"


def command_words(stack: OperatorPath, action: str, timed: bool, owned: bool, view: View, named: bool) -> str:
    said: list[str] = []
    for index, (when, value, timing, owner) in enumerate(view.cases(stack, action)):
        proviso = _proviso(view, when, stack, named) or " otherwise" * bool(index)
        shown = timed or timing != s.Timing.EVERY_STEP
        span = f" in each run of {view.name(owner)}" if owner else " in the episode"
        said.append(
            f"{view.said(value, stack, named)}{proviso}"
            + f", {timing}" * shown
            + span * (owned and timing in BY_RUN)
        )
        if when == t.TRUE and timing != s.Timing.ONCE:
            break
    return f"{action} = {'; '.join(said)}" if said else f"does not send {action}"
