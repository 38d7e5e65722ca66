"""From a trace with lists of objects to one with only sensors: the stages of the search, in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.learning.objects.attention import Attention, attentions
from knomic.learning.objects.glances import add_glances
from knomic.learning.objects.outlook import Outlook
from knomic.learning.objects.perceived import Perceived
from knomic.learning.objects.picking import Picked, Picker
from knomic.learning.objects.scene import Scene, fields_of
from knomic.learning.objects.surveying import Entry, Survey
from knomic.learning.objects.unread import Unread, readings_of, unread_beside
from knomic.learning.objects.values import add_regressors, leaning_picks
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.people.recognition import is_by_hand
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.promptness import in_step
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.logic import conjuncts
from knomic.program.objects import Member, Pick
from knomic.program.statements import Program
from knomic.program.terms import inputs_of
from knomic.traces.declared import with_ranges_of
from knomic.traces.trace import Trace

_MOSTLY = 0.7


def perceived(trace: Trace, unread: Unread | None = None) -> Perceived:
    if not any(len(lists.rows) for lists in trace.objects.values()):
        return Perceived(replace(trace, objects={}))
    with quietly():
        catalogue = Catalogue(trace)
        timeline = in_step(Timeline.of(trace), catalogue)
        filled = (name for name, lists in trace.objects.items() if len(lists.rows))
        vocabularies = {name: Vocabulary(timeline, name, catalogue, unread or {}) for name in filled}
        picked = _named_picks(timeline, vocabularies)
        outlook, entries = (_glanced if is_by_hand(trace) else _surveyed)(timeline, vocabularies, picked)
        again = [_reconsidered(each, vocabularies[each.pick.objects], entries) for each in picked]
        if not all(_alike(first.pick, second.pick) for first, second in zip(picked, again, strict=True)):
            outlook, _ = _surveyed(timeline, vocabularies, picked := again)
    senses = outlook.senses
    named = [(new, senses.picks[old.pick]) for old, new in zip(picked, again, strict=True)]
    named += [(each, senses.picks[each.pick]) for each in outlook.unnamed if each.pick in senses.picks]
    picks = {name: pick for pick, name in senses.picks.items()}
    fields = {
        k: f"{picks[e.pick].objects}.{e.field}" for k, e in senses.terms.items() if isinstance(e, Member)
    }
    seen = replace(trace, inputs={**trace.inputs, **senses.series}, objects={})
    return Perceived(
        with_ranges_of(seen, fields),
        picks,
        senses.terms,
        {name: each for each, name in reversed(named)},
        senses.signed,
    )


def second_look(trace: Trace, seen: Perceived, program: Program) -> Perceived | None:
    """Perceived anew, if a choice may as well go by a field or a parameter for which `program` has no use."""
    picks = {k: e.term for k, e in program.lets.items() if k in seen.picked and isinstance(e.term, Pick)}
    unread = unread_beside(picks.values(), program, trace)
    idle = {each for each, worth in unread.items() if worth} - readings_of(program.operators)
    with quietly():
        for each in (seen.picked[name] for name in picks if idle):
            each.vocabulary.unread, each.vocabulary.familiar = unread, {}
            again = Picker(each.attention, each.vocabulary, each.awaited).picks()
            if len(again) == 1 and again[0].missed <= each.missed and readings_of(again[0].pick) & idle:
                return perceived(trace, unread)
    return None


def _glanced(
    timeline: Timeline, vocabularies: dict[str, Vocabulary], picked: Sequence[Picked]
) -> tuple[Outlook, list[Entry]]:
    add_glances(outlook := Outlook(timeline, vocabularies, picked, len(picked)))
    outlook.add_waiting()
    return outlook, []


def _surveyed(
    timeline: Timeline, vocabularies: dict[str, Vocabulary], picked: Sequence[Picked]
) -> tuple[Outlook, list[Entry]]:
    """What explains an action only roughly comes last, so that the conditions can suggest its filter."""
    outlook = Outlook(timeline, vocabularies, picked, len(picked))
    add_regressors(outlook, rough=False)
    entries = (survey := Survey(outlook)).run()
    if leaning := list(leaning_picks(outlook, survey.unexplained)):
        outlook = Outlook(timeline, vocabularies, picked, len(picked))
        for pick in leaning:
            outlook.add_measures(pick)
            outlook.make_familiar(pick.objects, pick.where)
        add_regressors(outlook, rough=False)
        entries = Survey(outlook).run()
    add_regressors(outlook, rough=True)
    outlook.add_waiting()
    return outlook, entries


def _named_picks(timeline: Timeline, vocabularies: dict[str, Vocabulary]) -> list[Picked]:
    """One that nothing explains may go by another's object, as the berth goes by the boat."""
    found, unexplained = list[Picked](), list[tuple[Attention, list[Picked]]]()
    for name, vocabulary in vocabularies.items():
        for attention in attentions(Scene(timeline, name), vocabulary):
            picker = Picker(attention, vocabulary)
            if picker.explains(picks := picker.picks()):
                found += picks
            else:
                unexplained.append((attention, picks))
    for attention, picks in unexplained:
        if found:
            informed = Outlook(timeline, vocabularies, found, len(found) + 1).senses.timeline
            objects = attention.scene.objects
            vocabulary = Vocabulary(
                informed, objects, Catalogue(informed.trace), vocabularies[objects].unread
            )
            picker = Picker(replace(attention, scene=Scene(informed, objects)), vocabulary)
            if (better := picker.picks()) and (
                not picks or sum(e.total for e in better) < sum(e.total for e in picks)
            ):
                vocabularies[objects], picks = vocabulary, better
        found += picks
    return found


def _reconsidered(picked: Picked, vocabulary: Vocabulary, entries: Sequence[Entry]) -> Picked:
    """Sought again, given the filters that some object passes whenever the expert comes to choose."""
    attention, pick = picked.attention, picked.pick
    timeline, starts = attention.scene.timeline, attention.stretches.start
    near = np.zeros(len(timeline.leaf), bool)
    near[
        (starts[:, None] + np.arange(-2 * timeline.drift, 2 * timeline.drift + 1)).clip(0, len(near) - 1)
    ] = True
    keys = (
        pick.keys if all(len(fields_of(each)) == 1 for each in pick.keys) else ()
    )  # others may stand in for a test
    awaited = [
        Pick(pick.objects, keys, some.where)
        for rows, some in entries
        if some.objects == pick.objects
        and near[rows].mean() > _MOSTLY
        and inputs_of(some) <= timeline.trace.inputs.keys()
    ]
    if not awaited:
        return picked
    vocabulary.familiar = {}
    again = Picker(attention, vocabulary, awaited).picks()
    return again[0] if len(again) == 1 and again[0].missed <= picked.missed + bool(timeline.drift) else picked


def _alike(first: Pick, second: Pick) -> bool:
    tests = [[set(conjuncts(each.where)), set(conjuncts(each.keep))] for each in (first, second)]
    return tests[0] == tests[1] and (first.keys, first.when) == (second.keys, second.when)
