"""The cases of an operator's actions, from the rules that send them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.statements import Command, Timing
from knomic.rules.lifting.choices import ordered, overlaps, without_idle_presence
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.translating import Translation, Write, plain_words, text_of
from knomic.rules.places import ANY, OUTPUT, Place


class Sending(NamedTuple):
    source: Translation
    action: str
    value: t.Term
    when: t.Term
    timing: Timing
    only_after: t.Term = t.FALSE  # where it waits until a case that is sent once has been sent


def action_of(write: Write, root: Place = OUTPUT) -> str | None:
    """The action that a write below `root` sets, if it is one that a host takes."""
    place = write.target.place
    if place[: len(root)] != root or write.preference != "+" or ANY in place:
        return None
    parts = place[len(root) :]
    if not parts or any(each.startswith("knomic-") for each in parts):
        return None
    return ".".join(parts[:-1] if parts[1:] == ("value",) else parts)


def add_commands(
    draft: Draft, path: OperatorPath, sendings: Iterable[Sending], context: t.Term = t.TRUE
) -> None:
    """`context` holds whenever the operator acts."""
    by_action = defaultdict(list)
    for each in sendings:
        draft.owns(path, each.source)
        if each.when != t.FALSE and each.value != t.NOTHING:
            by_action[each.action].append(each)
    for action in sorted(by_action):
        draft.statements[path] += _cases(draft, path, by_action[action], context)


def _cases(draft: Draft, path: OperatorPath, sendings: list[Sending], context: t.Term) -> Iterator[Command]:
    """Cases that are sent once come first. When they are spent, the others get their turn."""
    action = sendings[0].action
    is_text = any((each.role, each.name, each.kind) == ("action", action, "text") for each in draft.columns)
    once = [each for each in sendings if each.timing == Timing.ONCE]
    for group in filter(None, (once, [each for each in sendings if each.timing != Timing.ONCE])):
        cases = [(each.when, (each.value, each.timing)) for each in group]
        cases = draft.untied(
            cases, [(path, each.source, plain_words(each.value)) for each in group] * (len(group) > 1)
        )
        plainer = [(without_idle_presence(when, outcome[0]), outcome) for when, outcome in cases]
        if not any(overlaps(plainer)) and len(group) == len(sendings):
            cases = plainer
        for when, (value, timing) in ordered(cases, context):
            as_text = is_text and isinstance(value, t.Const) and isinstance(value.value, bool)
            yield Command(action, t.Const(text_of(value)) if as_text else value, when, timing)
