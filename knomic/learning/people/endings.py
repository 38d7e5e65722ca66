"""Why each of a person's stages ends, and which comes next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Doubt, Operators
from knomic.learning.levels.choices import Choice, Choices
from knomic.learning.people.causes import Cause
from knomic.learning.people.crossings import Decisions, telling
from knomic.learning.people.flight import Flight
from knomic.learning.people.quantities import Quantities
from knomic.learning.people.suspects import Suspects
from knomic.learning.preparing.timeline import Floats, Mask, spread
from knomic.learning.search.delays import Delays
from knomic.learning.search.switches import Explanation
from knomic.learning.terms.algebra import Conjunction, in_order, of_inputs_alone, owned_by
from knomic.program.logic import all_of
from knomic.program.statements import Ending, Selection, Start, Then
from knomic.program.terms import Term, inputs_of
from knomic.program.words import counted, operator_name, words
from knomic.traces.runs import Runs

_CHOICE = 6.0  # nats, for a test that chooses among the places that one cause leads to
_OVERRULED = 0.15  # the share of a stage on which a symbol may call for another
_SOON = 0.3  # seconds after a switch to a commoner stage, in which the cause of a rarer must not hold
_MOST_RUNS = 40


class Endings:
    """Fills in the operators' endings and choices. `starts` has the row on which each run began."""

    def __init__(
        self, flight: Flight, quantities: Quantities, suspects: Suspects, operators: Operators
    ) -> None:
        self._flight, self._quantities, self._suspects = flight, quantities, suspects
        timeline, self._catalogue = flight.timeline, quantities.catalogue
        self.starts: Floats = timeline.segments.start.astype(float)
        self.doubts: list[Doubt] = []
        self.explained: dict[OperatorPath, tuple[int, int]] = {}
        self._found: dict[OperatorPath, list[Conjunction]] = defaultdict(list)
        inexact = Explanation(Delays(scatter=1), [], np.arange(0), 0.0)
        choices = Choices(timeline, self._catalogue, inexact, [], [])
        for stage in reversed(flight.stages):
            operators[stage].endings += self._endings(stage, choices)
        for parent in filter(timeline.children, timeline.runs):
            operators[parent].choices = [Start(*each) for each in _ordered(choices.first(parent))]
            self._select(operators, parent)
        self.doubts = [*reversed(self.doubts), *choices.doubts]

    def _endings(self, stage: OperatorPath, choices: Choices) -> Iterator[Ending]:
        runs = self._flight.timeline.runs[stage]
        runs = runs[spread(np.arange(len(runs)), _MOST_RUNS)]
        for cause, made in self._causes(stage, runs):
            stops, when = (
                runs.stop[made],
                (*cause.conditions, *self._suspects.guards(stage, cause, runs[made])),
            )
            self._suspects.take(when)
            self._found[stage].append(cause.conditions)
            self._note(stage, cause, made)
            if cause.exact:
                self.starts[self._flight.run_of(stops)] = cause.times[made]
            thens = tuple(Then(*each) for each in _ordered(choices.after(stage, stops, stops)))
            yield Ending(all_of(*owned_by(when, stage)), thens)

    def _select(self, operators: Operators, parent: OperatorPath) -> None:
        """Where stages recur, one that runs whenever a symbol calls for it takes over from any other."""
        timeline, children = self._flight.timeline, self._flight.timeline.children(parent)
        if timeline.revisits(parent) < len(children):
            return
        frame = self._quantities.frame[
            (self._flight.inside(keys=True) == 1) & timeline.under(parent)[timeline.leaf]
        ]
        endings = [each for child in children for each in operators[child].endings]
        for when, then in dict.fromkeys((e.when, e.thens[0]) for e in endings if len(e.thens) == 1):
            target, symbolic = then.targets[0], inputs_of(when) <= set(self._catalogue.symbols)
            if symbolic and of_inputs_alone(when) and target in children:
                holds, leaf = frame.truth((when,)), timeline.leaf[frame.rows]
                shares = np.bincount(leaf, holds, len(timeline.leaves)) / np.bincount(
                    leaf, None, len(timeline.leaves)
                )
                if holds.any() and not (shares[~timeline.under(target)] > _OVERRULED).any():
                    operators[parent].choices.insert(0, Selection(target, when))
                    for child in children:
                        operators[child].endings = [
                            e for e in operators[child].endings if (e.when, e.thens) != (when, (then,))
                        ]

    def _causes(self, stage: OperatorPath, runs: Runs) -> list[tuple[Cause, Mask]]:
        """One for all its endings, or one for each stage that it leads to."""
        timeline = self._flight.timeline
        if not (made := timeline.switch[runs.stop]).any():
            return []
        together = [(self._cause(stage, runs, made), made)]
        after = timeline.leaf[np.minimum(runs.stop, len(timeline.leaf) - 1)]
        ways = [made & (after == each) for each in np.unique(after[made])]
        if len(ways) == 1:
            return together
        ways.sort(key=np.count_nonzero)  # the rarest comes first, and must not take the others' turn
        apart = [(self._cause(stage, runs, each, ways[k + 1 :]), each) for k, each in enumerate(ways)]
        common = together[0][0]
        alike = common.fit * (
            sum(map(telling, ways)) / telling(made) - 1
        )  # so that both have as much to explain
        cheaper = sum(cause.score for cause, _ in apart) > common.score + alike - _CHOICE * (len(ways) - 1)
        return apart if cheaper else together

    def _cause(self, stage: OperatorPath, runs: Runs, made: Mask, later: Sequence[Mask] = ()) -> Cause:
        flight, moves = self._flight, self._flight.moves
        spreads = flight.spreads(np.minimum(runs.stop, len(flight.timeline.leaf) - 1))
        unnoted = (flight.reaction + moves.offset + 2 * moves.looseness) / flight.step
        grace = np.where(flight.timeline.switch[runs.stop], 2 * spreads, unnoted)
        grace[np.any([np.zeros(len(runs), bool), *later], axis=0)] = -flight.rows(_SOON)
        entry_spread = float(flight.spreads(runs.start).mean())
        decisions = Decisions(
            flight.timeline,
            flight.step,
            runs.start,
            runs.stop,
            made,
            spreads,
            grace,
            runs.start,
            runs.stop,
            entry_spread,
            flight.tap_delay,
        )
        cause = self._suspects.cause_of(stage, decisions, banned := [*self._suspects.echoes(runs.stop[made])])
        following = set(flight.timeline.at(runs.stop[made], len(stage)))
        if cause.clauses and all(cause.conditions in self._found[each] for each in following):
            # It is what the next stage brings about, which would otherwise be over as it starts.
            return self._suspects.cause_of(stage, decisions, [*banned, *inputs_of(cause.conditions)])
        return cause

    def _note(self, stage: OperatorPath, cause: Cause, made: Mask) -> None:
        explained, total = self.explained.get(stage, (0, 0))
        missed = int((made & ~cause.explained).sum())
        self.explained[stage] = (
            explained + (int(made.sum()) - missed) * (not cause.guess),
            total + int(made.sum()),
        )
        if missed > made.sum() / 4:
            endings = counted(int(made.sum()), "ending")
            text = f"nothing in the inputs or the history explains {missed} of its {endings}."
            self.doubts.append(
                Doubt(stage, f"{text} The expert may go by something that is not recorded.", True)
            )
        elif cause.guess:
            text = "no input explains when it ends, so it is given its usual length, though that varied."
            self.doubts.append(
                Doubt(stage, f"{text} Record or derive what the expert goes by.", decisive=True)
            )
        elif cause.rival:
            ours, theirs = (words(all_of(*owned_by(each, stage))) for each in (cause.conditions, cause.rival))
            text = f'it ends when {ours}, but "{theirs}" fits as well.'
            self.doubts.append(
                Doubt(
                    stage, f"{text} Demonstrate {operator_name(stage)} where one holds well before the other."
                )
            )


def _ordered(choices: list[Choice]) -> list[tuple[tuple[OperatorPath, ...], Term]]:
    whens = in_order(when for when, _ in choices)
    return [(targets, all_of(*when)) for when, (_, targets) in zip(whens, choices, strict=True)]
