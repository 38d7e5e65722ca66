"""An evolved program without what earns nothing, and with each rule's share of the steps."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import eq
from typing import NamedTuple

import numpy as np

from knomic.interfaces.domain import Signal, Value, Values
from knomic.interfaces.episode import Moment
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import MIRRORED, all_of, conjuncts, negation
from knomic.program.references import lets_used
from knomic.program.simplifying import compared
from knomic.program.solving import possible, shortened
from knomic.targets.evaluating import Evaluator
from knomic.targets.python import python_agent
from samuel.cps.policy import BiddingPolicy
from samuel.ordered import without_hidden_cases
from samuel.plan import Plan
from samuel.practice.laws import bare, takes_laws
from samuel.practice.lines import fixed_lines, lines_of, with_lines
from samuel.practice.sample import Sample
from samuel.practice.scores import contests, with_last_scores_zero, without_scores
from samuel.practice.sums import short, weighted_sum, weights
from samuel.practice.trials import Episode

_TOLERANCES = (0.0, 0.01, 0.03, 0.08)  # shares of the commands that may change
SLIGHT = 0.01
_ALIKE = 0.002  # the share by which a number may change when its rule goes as a duplicate
_RARE = 0.05  # a share of the steps
_COLLINEAR, _TINY = 0.01, 1e-12  # keep a fit from huge weights of opposite sign
_MOST_REMOVALS, _MOST_ROWS = 120, 800
_IMAGINED, _LEVELS = 2000, 101  # steps, and the readings of one input among which they choose


class _Removal(NamedTuple):
    """Of a whole line, of one of its tests, or of a feature from one of its sums."""

    line: int
    test: int | None = None  # its place among the line's tests at first, which is also where a sum stands
    feature: t.Term | None = None


def without_dead_rules(program: s.Program) -> s.Program:
    """Without cases that cannot be reached, tests that make no difference, and lets that nothing uses."""
    changed: dict[int, s.Statement | None] = {}
    vetoed = {line.action for _, line in lines_of(program) if isinstance(line, s.Veto)}
    for operator in program.operators:
        earlier: dict[object, list[t.Term]] = {}
        for line in (each for each in operator.all(s.Command) if each.timing == s.Timing.EVERY_STEP):
            failed = earlier.setdefault((line.action, line.override), [])
            reached = possible(line.when, *failed)
            changed[line.line] = (
                replace(line, when=shortened(line.when, all_of(*failed))) if reached else None
            )
            failed += [negation(line.when)] * (line.action not in vetoed)
    program = without_hidden_cases(with_lines(program, changed))
    used = lets_used([line for _, line in lines_of(program) if not isinstance(line, s.Let)], program.lets)
    return with_lines(program, {each.line: None for name, each in program.lets.items() if name not in used})


def imagined(episodes: Sequence[Episode], inputs: Mapping[str, Signal]) -> list[Episode]:
    """Like these, with half the readings drawn at random, so that a rule for a rare event has its turn."""
    rng, moments = random.Random(0), [moment for each in episodes for moment in each.moments]
    readings = {name: _readings(each, [e.inputs.get(name) for e in moments]) for name, each in inputs.items()}

    def redrawn(moment: Moment) -> Moment:
        drawn = {name: rng.choice(own) for name, own in readings.items() if own and rng.random() < 0.5}
        return moment._replace(inputs={**moment.inputs, **drawn})

    chosen = rng.choices(episodes, k=math.ceil(_IMAGINED * len(episodes) / len(moments)))
    return [each._replace(moments=[*map(redrawn, each.moments)]) for each in chosen]


def _readings(signal: Signal, seen: Sequence[object]) -> Sequence[Value]:
    """Those that it declares. Where it has no bound, they go beyond those `seen` by as much as they span."""
    if signal.choices or signal.fields:
        return signal.choices
    if any(isinstance(each, bool | np.bool_) for each in seen):
        return False, True
    numbers = [float(e) for e in seen if isinstance(e, int | float | np.number) and math.isfinite(e)]
    low, high = signal.low, signal.high
    if numbers:
        span = max(numbers) - min(numbers) or 1.0
        low, high = min(numbers) - span if low is None else low, max(numbers) + span if high is None else high
    if low is None or high is None or not math.isfinite(high - low):
        return ()
    levels: list[float] = np.linspace(low, high, _LEVELS).tolist()
    return levels if any(isinstance(each, float | np.floating) for each in seen) else [*map(round, levels)]


def without_idle_rules(sample: Sample, exactly: bool) -> s.Program:
    """Without the rules and tests that make no difference to any command in the sample's episodes.

    Unless that must hold `exactly`, a number may change slightly.
    """
    tests = [each for _, each in _removals(sample) if each.test is not None and not each.feature]
    return without_dead_rules(_without(sample, _idle(sample, [*_whole_lines(sample), *tests], exactly)))


def without_idle_bidders(plan: Plan, episodes: Sequence[Episode]) -> Plan:
    """A plan on a grid, without the rules that won no bidding in these episodes."""
    policy, winners = BiddingPolicy(plan), set[int]()
    for episode in episodes:
        policy.reset(episode.seed)
        for moment in episode.moments:
            policy.step(moment.inputs)
            winners.update(policy.winners)
    ranked = sorted(range(len(plan.rules)), key=lambda place: -plan.rules[place].strength)
    return replace(plan, rules=tuple(plan.rules[place] for place in sorted(ranked[e] for e in winners)))


def simpler_programs(sample: Sample, actions: Mapping[str, Signal]) -> dict[s.Program, float]:
    """Ever smaller ones, each with the share of the sample's commands that it may change."""
    episodes, program = _first_rows(sample.episodes), sample.program
    usual, taken = list(_commands(program, episodes)), _idle(sample, _whole_lines(sample))
    found = {program: 0.0, without_dead_rules(_without(sample, taken)): 0.0}

    def departure(*more: _Removal) -> float:
        return _departure(usual, _commands(_without(sample, [*taken, *more]), episodes), actions)

    gone = {each.line for each in taken}
    removals = sorted((pair for pair in _removals(sample) if pair[1].line not in gone), key=lambda e: e[0])
    alone = {each: departure(each) for _, each in removals[:_MOST_REMOVALS]}
    for tolerance in _TOLERANCES:
        for removal in sorted(alone, key=alone.__getitem__):
            if alone[removal] <= tolerance and removal not in taken and departure(removal) <= tolerance:
                taken.append(removal)
        found.setdefault(without_dead_rules(_without(sample, taken)), tolerance)
    return found


def without_rare_scores(sample: Sample) -> s.Program:
    """Without those that win on few of the sample's steps. The last that remains is zero."""
    lost: list[str] = []
    for names in contests(sample.program).values():
        winners = np.argmax([sample.numbers(t.Named(each)) for each in names], axis=0)
        lost += (name for place, name in enumerate(names) if np.mean(winners == place) < _RARE)
    return with_last_scores_zero(without_dead_rules(without_scores(sample.program, lost)))


def rare_rules(program: s.Program, episodes: Sequence[Episode], inputs: Mapping[str, Signal]) -> set[int]:
    """The lines that seldom or never acted in these episodes, but have their turn in imagined ones."""
    shares, turns = _shares(program, episodes), _shares(program, imagined(episodes, inputs))
    return {line for line, share in shares.items() if share < SLIGHT and turns[line]}


def with_shares(program: s.Program, episodes: Sequence[Episode]) -> s.Program:
    """Beside each rule stands the share of the steps on which it acted."""
    shares = _shares(program, episodes)
    rules = (line for _, line in lines_of(program) if line.line in shares)
    return with_lines(program, {e.line: replace(e, remark=_share_words(shares[e.line])) for e in rules})


def _shares(program: s.Program, episodes: Sequence[Episode]) -> dict[int, float]:
    evaluator, counts, steps = Evaluator(program), Counter[int](), 0
    rng, share = random.Random(0), _MOST_ROWS / max(sum(len(each.moments) for each in episodes), 1)
    actions = {line.action for _, line in lines_of(program) if isinstance(line, s.Command)}
    for episode in episodes:
        evaluator.reset()
        for moment in episode.moments:
            sent = evaluator.step(moment.inputs, moment.time)
            if rng.random() > share:
                continue
            steps += 1
            tried = (
                each
                for name in actions & sent.keys()
                for each in evaluator.cases(name, evaluator.moments[-1])
            )
            counts.update(each.command.line for each in tried if each.chosen)
    return {
        e.line: counts[e.line] / steps for _, e in lines_of(program) if isinstance(e, s.Command) and steps
    }


def _share_words(share: float) -> str:
    return f"{share:.0%} of steps" if share >= 0.01 else "under 1% of steps"


def _first_rows(episodes: Sequence[Episode]) -> Sequence[Episode]:
    totals = np.cumsum([len(each.moments) for each in episodes])
    first = episodes[: 1 + int(np.searchsorted(totals, _MOST_ROWS))]
    return [each._replace(moments=each.moments[: 3 * _MOST_ROWS]) for each in first]


def _whole_lines(sample: Sample) -> list[_Removal]:
    """From the last up, so that a rule stays in preference to one that it hides."""
    return [each for _, each in _removals(sample) if each == _Removal(each.line)][::-1]


def _idle(sample: Sample, removals: Sequence[_Removal], exactly: bool = False) -> list[_Removal]:
    """Those that together change no command."""
    usual, idle = list(_commands(sample.program, sample.episodes)), list[_Removal]()
    alike = eq if exactly else _are_alike
    for removal in (each for each in removals if _Removal(each.line) not in idle):
        if all(map(alike, usual, _commands(_without(sample, [*idle, removal]), sample.episodes))):
            idle.append(removal)
    return idle


def _are_alike(first: Values, second: Values) -> bool:
    """Numbers may differ slightly, unless both are whole, as codes are."""

    def alike(a: object, b: object) -> bool:
        if isinstance(a, int | float) and isinstance(b, int | float) and (a % 1 or b % 1):
            return math.isclose(a, b, rel_tol=_ALIKE)
        return a == b

    return first == second or all(alike(first.get(name), second.get(name)) for name in {**first, **second})


def _commands(program: s.Program, episodes: Sequence[Episode]) -> Iterator[Values]:
    agent = python_agent(program)
    for episode in episodes:
        agent.reset()
        yield from (agent.step(each.inputs, each.time) for each in episode.moments)


def _departure(usual: Sequence[Values], other: Iterable[Values], actions: Mapping[str, Signal]) -> float:
    """The share of steps with another command. A quantity counts in full if it moves by half its range."""
    total, widths = 0.0, {n: ((e.high or 0) - (e.low or 0)) / 2 for n, e in actions.items() if takes_laws(e)}
    for first, second in zip(usual, other, strict=True):
        for name in {**first, **second} if first != second else ():
            a, b = first.get(name), second.get(name)
            graded = widths.get(name) and isinstance(a, int | float) and isinstance(b, int | float)
            total += min(abs(float(a or 0) - float(b or 0)) / widths[name], 1.0) if graded else a != b
    return total / len(usual)


def _sums(line: s.Statement) -> Iterator[tuple[int | None, t.Term]]:
    """Each with the place of its test, or None for the line's value."""
    if isinstance(line, s.Let | s.Command):
        yield None, line.term if isinstance(line, s.Let) else bare(line.value)
    tests = conjuncts(line.when) if isinstance(line, s.Command) else ()
    yield from ((place, each.left) for place, each in enumerate(tests) if isinstance(each, t.Compare))


def _removals(sample: Sample) -> Iterator[tuple[float, _Removal]]:
    """Each with a guess at how much it matters."""
    scores = {name for contest in contests(sample.program).values() for name in contest}
    fixed = fixed_lines(sample.program)
    for line in (each for _, each in lines_of(sample.program) if each.line not in fixed):
        if isinstance(line, s.Command):
            yield from [(-1.0, _Removal(line.line))] * (
                line.when != t.TRUE
            )  # a domain may count on a default
            yield from ((0.0, _Removal(line.line, place)) for place in range(len(conjuncts(line.when))))
        if isinstance(line, s.Let) and line.name in scores:
            yield -2.0, _Removal(line.line)
        for place, total in _sums(line):
            parts = [(weight, feature) for weight, feature in weights(total) if feature]
            for weight, feature in parts if len(weights(total)) > 1 else ():
                say = (
                    abs(weight)
                    * np.std(sample.numbers_or_nan(feature))
                    / (np.std(sample.numbers_or_nan(total)) or 1)
                )
                yield from [(float(say), _Removal(line.line, place, feature))] if np.isfinite(say) else ()


def _without(sample: Sample, removals: Sequence[_Removal]) -> s.Program:
    changed: dict[int, s.Statement | None] = {}
    for _, line in lines_of(sample.program):
        if not (own := [each for each in removals if each.line == line.line]):
            continue
        smaller: dict[int, t.Term] = {}
        for place, total in _sums(line):
            if gone := [each.feature for each in own if each.test == place and each.feature]:
                smaller[id(total)] = _refitted(total, gone, sample)
        new = t.rewritten(line, lambda part, smaller=smaller: smaller.get(id(part)))  # type: ignore[misc]
        if isinstance(new, s.Command):
            dropped = {each.test for each in own if not each.feature}
            tests = (_plain(each) for place, each in enumerate(conjuncts(new.when)) if place not in dropped)
            new = replace(new, when=all_of(*tests))
        changed[line.line] = None if _Removal(line.line) in own else new
    lost = [name for name, let in sample.program.lets.items() if _Removal(let.line) in removals]
    return without_scores(with_lines(sample.program, changed), lost)


def _refitted(total: t.Term, gone: Sequence[t.Term], sample: Sample) -> t.Term:
    """The weights that remain make up for the features that have gone, as far as they can."""
    kept = [(weight, each) for weight, each in weights(total) if each and each not in gone]
    columns = np.column_stack([*(sample.numbers(e) for _, e in kept), np.ones(len(sample.moments))])
    lack = sample.numbers(total) - columns[:, :-1] @ [weight for weight, _ in kept]
    sizes, spread = np.sqrt((columns**2).mean(axis=0)) + _TINY, float(np.std(sample.numbers(total)))
    *more, constant = np.linalg.lstsq(columns / sizes, lack, rcond=_COLLINEAR)[0] / sizes
    parts = zip(kept, more, sizes, strict=False)
    refitted = [(short(weight + extra, spread / size), each) for (weight, each), extra, size in parts]
    return weighted_sum([*refitted, (short(constant, spread), None)])


def _plain(test: t.Term) -> t.Term:
    """With all its constants on the right, and no weight on a lone input."""
    if not (
        isinstance(test, t.Compare) and isinstance(test.right, t.Const) and test.relation not in ("=", "!=")
    ):
        return test
    parts = weights(test.left)
    features = [(weight, each) for weight, each in parts if each]
    bound = float(test.right.value or 0) - sum(weight for weight, each in parts if not each)
    if len(features) != 1 or not (weight := features[0][0]):
        return compared(weighted_sum(features), test.relation, t.Const(short(bound, digits=9)))
    if (weight, bound) == (1, test.right.value):
        return test
    relation = test.relation if weight > 0 else MIRRORED[test.relation]
    return t.Compare(features[0][1], relation, t.Const(short(bound / weight, digits=4)))
