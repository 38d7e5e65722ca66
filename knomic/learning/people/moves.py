"""When the hands moved at each switch, which a person's annotation gives only roughly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from knomic.learning.person import Key, Stick
from knomic.learning.preparing.timeline import Floats, Indices, Timeline

_REACH = 1.5  # seconds from an annotation within which the hands are looked for
_EXPECTED = 0.6  # and how far off it is thought to be beforehand
_AGREED, _UNRELATED = 0.2, 0.08  # seconds within which kinds of switch agree, and the odds that one does not
_SPAN = 0.3  # seconds over which a stick is averaged on each side of a move
_TAP = 0.8  # the longest press that is a tap
SHARP = 0.14
"""Seconds by which the time from a decision to the move varies."""
_NOISE, _GROWTH = 0.025, 0.07  # of a stick: as a share of its reach, and of its deflection
_CLEAR, _PRESS = 2.5, 6.0  # how far above the noise a move must stand, and how far a key's does
_MOST_PRESSES = 2  # in a run. A key that is worked more often changes near any switch by chance
_RIVAL = 0.65  # the share of a move's size at which another nearby makes it ambiguous
_QUICKER, _USUAL_WEIGHT = 0.07, 3  # seconds by which a key comes before a stick starts; as so many sightings
_BIAS = 0.4  # seconds by which a move no larger than the noise may always be placed wrongly
_NEARER = 0.5  # a move is another switch's if its squared gaps to that are so much smaller
_SURPRISING, _FOLLOWER = 3.0, 1.2  # standard errors


@dataclass(frozen=True)
class Moves:
    """For each annotated run, in thinned rows: where the sticks moved into it, and the doubt about that.

    The rest is in seconds. The annotation comes `offset` after the sticks, give or take `looseness`. Keys
    come `lead` before them. A stick takes `rise` to get to a new position.
    """

    starts: Floats
    spreads: Floats
    offset: float
    looseness: float
    lead: float
    rise: float
    keyed: bool  # no stick was seen to move, so the keys stand in


@dataclass(frozen=True)
class Sign:
    """One control's move at the switches of one kind, in rows after each annotation. NaN where unclear."""

    kind: int
    after: Floats
    keyed: bool
    tapped: bool
    width: float
    clarity: float  # its size, as a multiple of the noise

    @property
    def usual(self) -> float:
        return float(np.nanmean(self.after))


def moves_of(
    timeline: Timeline, starts: Floats, step: float, sticks: Sequence[Stick], keys: Sequence[Key]
) -> Moves:
    """`starts` are those of the annotation."""
    runs, kinds = switch_kinds(timeline)
    signs = list(signs_of(timeline, starts, step, sticks, keys))
    spread = [np.nanvar(each.after, ddof=1) for each in signs if np.isfinite(each.after).sum() > 2]
    looseness = float(np.sqrt(np.mean(spread))) if spread else _EXPECTED / 2 / step
    rise = float(np.median([each.width for each in signs if not each.keyed] or 2))
    lasting = [each for each in signs if not (each.tapped and sticks)] or signs
    by_stick, by_key = (_usual([each for each in lasting if each.keyed == keyed]) for keyed in (False, True))
    keyed, lead = not sticks or (not by_stick and bool(by_key)), _QUICKER / step + rise / 2
    more = [by_stick[kind] - by_key[kind] - lead for kind in by_stick if kind in by_key]
    more = [each for each in more if abs(each) < _SPAN / step]
    lead += sum(more) / (len(more) + _USUAL_WEIGHT)
    ahead = 0.0 if keyed else lead
    usual = {kind: each + ahead for kind, each in by_key.items()} | by_stick
    quicker = lead * keyed  # an annotation is expected about when a stick would have moved
    offset = _offset((np.array([*usual.values()]) + quicker) * step) / step - quicker

    moved, spreads = starts.copy(), np.full(len(starts), max(looseness, SHARP / step))
    moved[runs] += offset
    for kind in np.unique(kinds):
        if own := [each for each in signs if each.kind == kind]:
            shifts = np.nanmedian([each.after - each.usual for each in own], axis=0)
            switches, seen = runs[kinds == kind], np.isfinite(shifts)
            gaps = np.array([each.usual + ahead * each.keyed - offset for each in own])
            noted = max(looseness / np.sqrt(seen.sum()), SHARP / step / 2)
            moved[switches[seen]] += shifts[seen] + _common_shift(own, gaps * step, noted * step) / step
            spreads[switches[seen]] = SHARP / step
    return Moves(moved, spreads, -offset * step, looseness * step, float(lead * step), rise * step, keyed)


def _common_shift(signs: Sequence[Sign], gaps: Floats, noted: float) -> float:
    """For one kind of switch, from its signs' gaps to the annotations, whose mean is within `noted`.

    A move that is always far off is some other event, and an early tap may be the switch's cause. Of moves
    that disagree, the later are more likely to follow from the earlier.
    """
    doubts = np.array([_BIAS / each.clarity for each in signs])
    causing = (gaps < -_SPAN / 2) & [each.tapped for each in signs]
    surprises = np.where(causing, np.inf, np.abs(gaps) / (noted + doubts))
    fitting = surprises < _SURPRISING
    followers = gaps > gaps[fitting].min(initial=np.inf) + _SPAN
    anchor = gaps[np.argmin(surprises + _FOLLOWER * followers)]
    weights = (fitting & (np.abs(gaps - anchor) < _SPAN)) / doubts**2
    return float(weights @ gaps / (weights.sum() + noted**-2))


def _offset(usual: Floats) -> float:
    """The seconds after the annotation that most kinds of switch agree on, and that are not far from none."""
    tried = np.linspace(-_REACH, _REACH, 301)
    agreeing = np.exp(-0.5 * ((usual - tried[:, None]) / _AGREED) ** 2)
    return float(tried[np.argmax(np.log(agreeing + _UNRELATED).sum(axis=1) - (tried / _EXPECTED) ** 2)])


def _usual(signs: Sequence[Sign]) -> dict[int, float]:
    """For each kind of switch, that of its clearest sign."""
    return {each.kind: each.usual for each in sorted(signs, key=lambda each: each.clarity)}


def switch_kinds(timeline: Timeline) -> tuple[Indices, Indices]:
    """The runs that follow another, and for each a number that stands for the two stages."""
    runs = np.flatnonzero(~timeline.opening[timeline.segments.start])
    rows = timeline.segments.start[runs]
    return runs, timeline.leaf[rows - 1] * len(timeline.leaves) + timeline.leaf[rows]


def signs_of(
    timeline: Timeline, starts: Floats, step: float, sticks: Sequence[Stick], keys: Sequence[Key]
) -> Iterator[Sign]:
    """For each control and kind of switch, the way of moving that is commonest there."""
    runs, kinds = switch_kinds(timeline)
    if not len(runs):
        return
    at = starts[runs]
    reach, span, trace = round(_REACH / step), max(round(_SPAN / step), 1), timeline.trace
    episode = timeline.episode[at.astype(np.intp)]
    window = np.round(at).astype(np.intp)[:, None] + np.arange(-reach - span, reach + span)
    first, stop = timeline.episodes.start[episode, None], timeline.episodes.stop[episode, None]
    rows = window.clip(np.minimum(first + 2 * span, stop - 1), stop - 1)  # the first move is from no stage
    after = window[:, span : 2 * reach + span + 1] - at[:, None]
    switches = np.r_[np.where(timeline.opening[timeline.segments.start], np.inf, starts), np.inf]
    beside = switches[runs + np.array([[-1], [1]])] - at  # the annotations before and after
    likely = np.exp(-0.5 * (after * step / _EXPECTED) ** 2)
    for control in list[Stick | Key]((*sticks, *keys)):
        keyed = isinstance(control, Key)
        if isinstance(control, Key):
            change = (
                _PRESS * np.diff(control.pressed(trace)[rows].astype(float))[:, span - 1 : 2 * reach + span]
            )
            ways, widths = np.array([change, -change]), np.ones(change.shape)
            presses = np.add.reduceat(
                np.diff(control.pressed(trace).astype(int), prepend=0) > 0, timeline.segments.start
            )
        else:
            ways, widths = _stick_moves(control.deflection(trace)[rows] / control.reach, span)
        for kind in np.unique(kinds):
            own = np.flatnonzero(kinds == kind)
            if keyed and max(np.median(presses[runs[own] - k]) for k in (0, 1)) > _MOST_PRESSES:
                continue
            weighed = np.maximum(ways[:, own], 0) * likely[own]
            scores = np.log1p(weighed.max(axis=2)).sum(axis=1)
            tapped = keyed and _is_tapped(ways[0, own], round(_TAP / step))
            way = 0 if tapped else int(scores.argmax())
            sizes, peak = ways[way, own], weighed[way].argmax(axis=1)
            top, each = sizes[np.arange(len(own)), peak][:, None], np.arange(len(own))
            high = sizes > _RIVAL * top
            hills = np.cumsum(~high, axis=1)
            hill = high & (hills == hills[each, peak, None])
            clear = (top[:, 0] > _CLEAR) & ~(high & ~hill & (likely[own] > 0.2)).any(axis=1)
            if clear.mean() > 0.5:
                mass = np.where(hill, sizes - _RIVAL * top, 0)
                times = np.where(clear, (mass * after[own]).sum(axis=1) / mass.sum(axis=1), np.nan)
                times[np.abs(times - np.nanmedian(times)) * step > 1.5 * _EXPECTED] = np.nan
                width, clarity = (float(np.median(e[clear])) for e in (widths[own, peak], top))
                if np.nanmean((times - beside[:, own]) ** 2, axis=1).min() > _NEARER * np.nanmean(times**2):
                    yield Sign(int(kind), times, keyed, tapped, width, clarity)


def _stick_moves(near: Floats, span: int) -> tuple[Floats, Floats]:
    """How clearly it goes up, down, out and back at each row, and the rows that such a move takes."""
    sums = np.cumsum(np.pad(near, ((0, 0), (1, 0))), axis=1)
    means = (sums[:, span:] - sums[:, :-span]) / span
    before, after = means[:, :-span], means[:, span:]
    size = np.lib.stride_tricks.sliding_window_view(
        np.pad(np.abs(near), ((0, 0), (1, 1))), 2 * span + 2, axis=1
    ).max(axis=2)
    change, out = after - before, np.abs(after) - np.abs(before)
    speeds = np.lib.stride_tricks.sliding_window_view(np.abs(np.diff(near)), 2 * span - 1, axis=1)
    reached = np.ptp(near, axis=1, keepdims=True)
    widths = np.minimum(2 * np.abs(change), reached) / speeds.max(axis=2)
    return np.array([change, -change, out, -out]) / (_NOISE + _GROWTH * size), widths


def _is_tapped(changes: Floats, longest: int) -> bool:
    """Whether a key as a rule goes down and then soon comes up."""
    down, up = changes.argmax(axis=1), changes.argmin(axis=1)
    both = (changes.max(axis=1) > 0) & (changes.min(axis=1) < 0)
    return bool(np.mean(both & (up > down) & (up - down <= longest)) > 0.5)
