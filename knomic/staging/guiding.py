"""A few annotated demonstrations give the others their operators.

The commands say which operators are possible on each step, and the annotated ones' agent chooses.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.checking.replaying import rows_of
from knomic.learning.material import Material
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.stages.emissions import Emissions, given_by, is_noisy
from knomic.learning.stages.hidden import before_end, hidden_switches, passages, within
from knomic.learning.stages.pieces import Pieces
from knomic.learning.stages.pricing import Prices, edges_of
from knomic.learning.stages.regimes import costs_to_go, switch_costs
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.lowering import lowered
from knomic.support.progress import part
from knomic.targets.following import Follower
from knomic.traces.trace import NO_EXAMPLE

# Costs, in nats.
_UNLIKE, _VAGUE = 2.0, 0.2  # on each step, for a command that an operator never gave: plainly, or perhaps
_STARTED = 0.7  # more, where a plain one starts
_SWITCH, _UNSEEN, _SILENT = 1.0, 8.0, 4.0  # for a switch, a new kind of one, and one that no longer shows
_MARGIN = 0.5  # by which the agent's own choice may be dearer than the best

_MOST_STRANGE = 0.3  # of an episode's steps, beyond which it is left out


def guided(material: Material, guides: Sequence[int]) -> Material:
    """With operators in every episode that has no annotation, unless it is too unlike the `guides`."""
    trace, timeline = material.trace, Timeline.of(material.trace)
    with part("Learning from the annotated"):
        agent = Follower(lowered(material.learned(guides)[0]))
    pieces = None if is_noisy(trace) else Pieces(trace, Catalogue(trace), sloppy=False)
    surprise, switches, shown, strange = _exact(timeline, pieces) if pieces else _noisy(timeline)
    ahead = costs_to_go(surprise, switches, timeline.opening[:-1], shown)
    leaves, labels, whole = timeline.leaves, np.full(len(trace), NO_EXAMPLE), material.whole
    bare = np.zeros(len(trace), bool)
    for start, stop in timeline.episodes:
        if timeline.example[start:stop].any() or strange[start:stop].mean() > _MOST_STRANGE:
            continue
        agent.reset()
        bare[start:stop], leaf = True, -1
        seen, done = (rows_of(whole, each, start, stop) for each in (whole.given, whole.actions))
        for row, (time, inputs), (_, sent) in zip(range(start, stop), seen, done, strict=True):
            costs = switches[shown[row], leaf] + ahead[row]
            if leaf >= 0:
                costs[leaf] -= _MARGIN / 10  # of equals, it stays
            possible = {leaves[k]: k for k in np.flatnonzero(costs <= costs.min() + _MARGIN)}
            issued = {name: value for name, value in sent.items() if value is not None}
            agent.follow(inputs, time, leaves[costs.argmin()], issued, possible)
            labels[row] = leaf = int(possible.get(agent.stack, costs.argmin()))
    if pieces:
        labels = _retimed(pieces, timeline, np.where(bare, labels, timeline.leaf), bare & ~strange)
    rows = np.flatnonzero(bare)
    paths = [tuple(filter(None, each)) for each in leaves]
    return replace(material, trace=trace.annotated(rows, np.where(strange, NO_EXAMPLE, labels)[rows], paths))


def _retimed(pieces: Pieces, guides: Timeline, labels: Indices, guessed: Mask) -> Indices:
    """A switch that shows in no command was timed by a rule that the few guides may fit by chance.

    Any other timing that agrees with them is better, if it lets both operators end for cheaper causes.
    """
    trace, stages = guides.trace, tuple((str(k),) for k in range(len(guides.leaves)))
    timeline = Timeline(trace, stages, labels, guides.example | guessed)
    prices, shown, time = Prices(pieces, trace), pieces.any_cut, trace.time
    for pair in edges_of(timeline):
        later, both = passages(timeline, *pair)
        now = timeline.segments.start[later]
        known = guides.example[now]
        if known.all() or not known.any() or shown[now].all():
            continue
        lasted = time[np.minimum(both.stop, len(time) - 1)] - time[now]
        guesses = [*hidden_switches(prices, timeline, both, np.inf)]
        guesses.append(before_end(timeline, both, np.full(len(now), np.median(lasted[known]))))
        options = [
            timeline.moved(now, np.where(within(rows, both), rows, now))
            for rows in guesses
            if np.array_equal(rows[known], now[known])
        ]
        if options:
            costs = [sum(prices.ending(e, stages[k]).cost for k in pair) for e in (timeline, *options)]
            timeline = (timeline, *options)[np.argmin(costs)]
    return timeline.leaf


def _exact(timeline: Timeline, pieces: Pieces) -> tuple[Floats, Floats, Indices, Mask]:
    """The cost of each operator on each row, and of each switch where no command starts and where one does.

    Then which of the two each row is, and the rows whose commands are like no operator's.
    """
    count, example = len(timeline.leaves), timeline.example
    surprise, cuts = np.zeros((count, len(example))), np.zeros(len(example), bool)
    for track in pieces.tracks:
        modes, plain = track.modes
        known = np.zeros((count, modes.max() + 1), bool)
        known[timeline.leaf[example], modes[example]] = True
        within = track.cuts & example & ~timeline.switch[:-1]
        if (
            len(np.unique(timeline.leaf[within])) > 1
            and within.sum() > (track.cuts & timeline.switch[:-1]).sum()
        ):
            continue  # it goes its own way
        sure = np.bincount(timeline.leaf[example], ~plain[example], count) == 0
        discrete = track.series.labels or known.any(axis=0).all()
        surprise += ~known[:, modes] * np.where(
            sure[:, None] & plain, _UNLIKE / (1 if discrete else 2), _VAGUE
        )
        surprise += _STARTED * (~known[:, modes] & plain & track.cuts)
        cuts |= track.cuts
    rows = np.flatnonzero(timeline.switch)
    before, after = timeline.leaf[rows - 1], timeline.leaf[rows]
    switches = np.full((2, count + 1, count), _UNSEEN)
    switches[:, before, after] = _SWITCH
    switches[0] += _SILENT
    switches[0, before[~cuts[rows]], after[~cuts[rows]]] = _SWITCH
    switches[:, -1, timeline.leaf[timeline.episodes.start[example[timeline.episodes.start]]]] = 0
    switches[:, range(count), range(count)] = 0
    return surprise, switches, cuts.astype(np.intp), surprise.min(axis=0) >= _UNLIKE


def _noisy(timeline: Timeline) -> tuple[Floats, Floats, Indices, Mask]:
    """The same for noisy commands, where any row may have a switch."""
    trace, example, count = timeline.trace, timeline.example, len(timeline.leaves)
    every = np.arange(len(trace))
    emissions = Emissions(trace, Catalogue(trace), every)
    settled = np.ones(emissions.sent.shape, bool)
    for _ in range(2):
        laws = [
            emissions.fitted(np.flatnonzero(example & (timeline.leaf == k)), settled) for k in range(count)
        ]
        settled = emissions.adapt(given_by(laws, timeline.leaf), example)
    switches = switch_costs(timeline.leaf[example], timeline.opening[:-1][example], count)
    nowhere = np.zeros(len(trace), bool)
    return np.array([*map(emissions.surprise, laws)]), switches[None], nowhere.astype(np.intp), nowhere
