"""A starting plan from demonstrations: for each action, the leaves of a small decision tree on the grid."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import NO_EXAMPLE, Series, Trace
from samuel.attributes import ABSENT, ANY, Attribute, Cells, Kind
from samuel.plan import Plan, PlanRule, random_plan
from samuel.playing import run
from samuel.survey import Survey

Ints = NDArray[np.int64]
_TRIAL_SEED, _TRIAL_EPISODES = 2**27, 20


def imitate(domain: Domain, traces: Sources, rules: int = 30) -> Plan:
    """A plan of at most about that many rules which acts as the demonstrations do, as far as it can.

    A plan issues a command on every step. Where the demonstrations gave none, that may mean "as before" or
    "nothing", so both are tried in the domain.
    """
    trace, blank = read_traces(traces), random_plan(Survey(domain))
    for what, columns, attributes in (
        ("input", trace.inputs, blank.sensors),
        ("action", trace.actions, blank.actions),
    ):
        names = [attribute.name for attribute in attributes]
        if not columns.keys() & names:
            first = next(iter(columns), "")
            raise KnomicError(f"The traces have no {what} that {domain.name} has. {suggestion(first, names)}")
    readings = {
        each: _cells(each, trace.inputs[each.name]) for each in blank.sensors if each.name in trace.inputs
    }
    commands = {
        each: _cells(each, trace.actions[each.name]) for each in blank.actions if each.name in trace.actions
    }
    plans: list[Plan] = []
    for fill in (_held, _at_rest):
        found: list[PlanRule] = []
        for action, issued in commands.items():
            chosen = fill(trace, action, issued)
            examples = np.flatnonzero((chosen != ABSENT) & (trace.operator != NO_EXAMPLE))
            found += _Tree(readings, action, chosen).rules(examples, max(2, rules // len(commands)))
        if found and (plan := replace(blank, rules=tuple(found))) not in plans:
            plans.append(plan)
    if not plans:
        raise KnomicError(f"The traces hold no command that {domain.name} takes.")
    if len(plans) == 1:
        return plans[0]
    return max(plans, key=lambda plan: run(domain, plan, _TRIAL_EPISODES, _TRIAL_SEED).mean_reward)


def _cells(attribute: Attribute, series: Series) -> Ints:
    values, rows = np.unique(series.data, return_inverse=True)
    return np.array([attribute.cell(series.decode(value)) for value in values.tolist()], np.int64)[rows]


def _held(trace: Trace, action: Attribute, issued: Ints) -> Ints:
    latest = issued != ABSENT
    latest[[episode.start for episode in trace.episodes]] = True
    return issued[np.maximum.accumulate(np.where(latest, np.arange(len(issued)), 0))]


def _at_rest(trace: Trace, action: Attribute, issued: Ints) -> Ints:
    """Zero, or false. A symbolic action that has neither is learned from the steps where it was issued."""
    return np.where(issued == ABSENT, action.cell(0), issued)


class _Split(NamedTuple):
    gain: float  # in nats, less a charge for the many splits that it was picked from
    sensor: Attribute
    cells: Cells


@dataclass(eq=False)
class _Leaf:
    conditions: dict[str, Cells]
    rows: Ints
    split: _Split | None


class _Tree:
    def __init__(self, readings: Mapping[Attribute, Ints], action: Attribute, chosen: Ints) -> None:
        self._readings, self._action, self._chosen = readings, action, chosen
        self._width = len(action.values)

    def rules(self, examples: Ints, most: int) -> Iterator[PlanRule]:
        """The leaf with most to gain splits first. A rule is as strong as it is often right."""
        leaves = [self._leaf({}, examples)] if len(examples) else []
        while len(leaves) < most and (splits := [(each.split, each) for each in leaves if each.split]):
            (_, sensor, cells), leaf = max(splits, key=lambda pair: pair[0].gain)
            leaves.remove(leaf)
            inside = (cells >> self._readings[sensor][leaf.rows] & 1).astype(bool)
            absent = 1 << ABSENT if ABSENT in self._readings[sensor] else 0
            before = leaf.conditions.get(sensor.name, sensor.every | absent)
            for side, rows in ((cells, inside), (ANY ^ cells, ~inside)):
                leaves.append(self._leaf({**leaf.conditions, sensor.name: before & side}, leaf.rows[rows]))
        for leaf in leaves:
            votes = np.bincount(self._chosen[leaf.rows])
            strength = round(0.5 + 0.5 * int(votes.max()) / (len(leaf.rows) + 1), 3)
            yield PlanRule(leaf.conditions, self._action.name, 1 << int(votes.argmax()), strength)

    def _leaf(self, conditions: dict[str, Cells], rows: Ints) -> _Leaf:
        best = max((self._split(sensor, rows) for sensor in self._readings), key=lambda split: split.gain)
        return _Leaf(conditions, rows, best if best.gain > 0 else None)

    def _split(self, sensor: Attribute, rows: Ints) -> _Split:
        pairs = self._readings[sensor][rows] * self._width + self._chosen[rows]
        votes = np.bincount(pairs, minlength=(ABSENT + 1) * self._width).reshape(-1, self._width)
        sets = np.array(list(_cuts(sensor)), np.int64)
        inside = (sets[:, None] >> np.arange(ABSENT + 1) & 1) @ votes
        total = votes.sum(axis=0)
        gains = _surprise(total) - _surprise(inside) - _surprise(total - inside)
        best = np.flatnonzero(gains >= gains.max() - 1e-9)
        cost = math.log(len(sets) * len(self._readings) * self._width) / 2
        return _Split(float(gains.max()) - cost, sensor, int(sets[best[len(best) // 2]]))  # mid-way in a gap


def _cuts(sensor: Attribute) -> Iterator[Cells]:
    """One side of each way to split a sensor's cells in two. The absent reading goes with the other."""
    count = len(sensor.values)
    if sensor.kind == Kind.STRUCTURED:
        yield from (*(1 << cell for cell in range(count)), *sensor.families.values())
    elif sensor.kind == Kind.CYCLIC:
        yield from ((1 << stop) - (1 << start) for stop in range(count + 1) for start in range(stop))
    else:
        yield from ((1 << stop) - 1 for stop in range(1, count))
        yield from (sensor.every >> start << start for start in range(1, count))
    yield sensor.every


def _surprise(votes: Ints) -> NDArray[np.float64]:
    """The entropy of each row of votes, times their number."""
    shares = np.maximum(votes, 1) / np.maximum(votes.sum(axis=-1, keepdims=True), 1)
    surprise: NDArray[np.float64] = -(votes * np.log(shares)).sum(axis=-1)
    return surprise
