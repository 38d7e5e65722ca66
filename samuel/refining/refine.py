"""Refining an agent, from start to finish."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from knomic.exporting.export import FORMS, save_program
from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Program
from knomic.running.playing import opened
from knomic.soar.header import REFINE, restamped, write_rules
from knomic.soar.writing.agent_file import soar_text
from samuel.advice.audience import Audience
from samuel.ordered import with_used_declarations
from samuel.practice.drafts import ProgramDraft
from samuel.practice.knobs import Move
from samuel.practice.lines import numbered
from samuel.practice.practice import Agent, Generation, Pace, Practice
from samuel.practice.restructuring import ProgramPractice
from samuel.practice.trials import Standing, Trials, staffed_trials
from samuel.refining.changes import Changes, Rewrite, kept_lines, with_marks
from samuel.refining.rule_text import annotated
from samuel.refining.subjects import RulePractice, open_subject
from samuel.survey import Survey
from samuel.workers import Map

_UNDOING, _TESTING = 0.06, 0.09  # shares of the steps
LEAST_TESTS, _MOST_TESTS = 20, 2000


@dataclass(frozen=True)
class Refined:
    """`before` and `after` are mean payoffs, on the same fresh seeds. Unless `kept`, nothing has changed.

    They are None if the steps did not reach to the end of one such episode.
    """

    text: str  # the Soar rules, as `save` writes them
    kept: bool
    before: float | None
    after: float | None
    success_before: float | None
    success_after: float | None
    moves: tuple[Move, ...]
    knobs: int  # how many numbers could move
    episodes: int  # on which the two were compared
    steps: int  # all simulated time steps
    program: Program | None = None  # if the agent holds one
    rewrites: tuple[Rewrite, ...] = ()
    tried: int = 0  # changed versions that were played. With none, the steps were too few

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the form that the suffix names, as `knomic.export` does, and else the Soar rules.

        Without `force`, it replaces only an unedited refined file.
        """
        check_form(path, self.program is not None)
        if self.program and Path(path).suffix.lower() in FORMS.keys() - {".soar"}:
            save_program(self.program, path, REFINE, force=force)
        else:
            write_rules(path, self.text, force)


class _Test(NamedTuple):
    old: Standing | None
    new: Standing | None  # None unless it is clearly better
    tried: int

    def summary(self, domain: Domain) -> str:
        assert self.old and self.new
        return (
            f"Refined by practice in {domain.name}: mean payoff {self.new.payoff:.4g}, "
            f"from {self.old.payoff:.4g}, on {self.old.episodes:,} fresh episodes."
        )

    def refined(self, text: str, moves: Iterable[Move], knobs: int, steps: int, *more: Any) -> Refined:
        sides = self.old, self.new or self.old
        before, after = (each.payoff if each else None for each in sides)
        rates = [None if not each or math.isnan(each.success) else each.success for each in sides]
        episodes = self.old.episodes if self.old else 0
        refined = Refined(
            text, bool(self.new), before, after, rates[0], rates[1], (*moves,), knobs, episodes, steps, *more
        )
        return replace(refined, tried=self.tried)


def refine(
    domain: str | Path | Domain,
    agent: str | Path,
    *,
    settings: Mapping[str, Value] | None = None,
    steps: int = 600_000,
    generations: int | None = None,
    population: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    map: Map | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> Refined:
    """Improve an agent by at most `steps` time steps of practice: its numbers, and a program's structure too.

    Versions go to a Dask `scheduler`'s address or to `map`, if there is one. Otherwise a domain that is given
    by name is played in `workers` processes, by default one for each core, and a `Domain` in this one.
    The result is the same.
    """
    if steps < 1 or seed < 0 or (generations is not None and generations < 1) or (population or 2) < 2:
        raise KnomicError("Refining takes a step, a generation, a population of two and a seed of 0 or more.")
    subject, notes = open_subject(agent)
    workers = 1 if isinstance(domain, Domain) and not (map or scheduler) else workers
    pace = Pace((1 - _UNDOING - _TESTING) * steps, generations, population)
    with (
        opened(domain, agent, settings) as (world, _),
        staffed_trials(world, seed, steps, workers, map, scheduler) as trials,
    ):
        if isinstance(subject, Program):
            return _refine_program(subject, notes, trials, pace, seed, on_progress)
        return _refine_rules(subject, str(agent), trials, pace, seed, on_progress)


def check_form(path: str | Path, holds_program: bool) -> None:
    if not holds_program and Path(path).suffix.lower() in FORMS.keys() - {".soar"}:
        raise KnomicError(
            f"The agent is Soar rules with no program, so it cannot be written as {path}. Use .soar."
        )


def _refine_program(
    given: Program,
    notes: Sequence[str],
    trials: Trials,
    pace: Pace,
    seed: int,
    show: Callable[[float], object],
) -> Refined:
    """It may come to read any input whose type the domain declares."""
    start, offered = numbered(given), Survey(trials.domain, 0).declared_inputs()
    start, kept = Audience("", start).knowing(offered).program, kept_lines(start)
    practice, drafts = ProgramPractice(start, trials, pace, seed, kept), list[ProgramDraft]()

    def prepare() -> None:
        drafts.append(practice.draft())

    test = _practised(practice, prepare, lambda program: Changes(drafts[0], program).undone(), show)
    knobs = len(drafts[0].knobs) if drafts else 0
    if not test.new:
        return test.refined(soar_text(given, notes, REFINE), (), knobs, trials.steps, given)
    changes, summary = Changes(drafts[0], practice.best).tidied(), test.summary(trials.domain)
    moves, rewrites, program = changes.moves(), changes.rewrites(), changes.program
    evidence = {
        path: text if text.endswith("before refining") else f"{text}; before refining"
        for path, text in program.evidence.items()
    }
    needed = (each for each in with_used_declarations(program).declarations if each not in given.declarations)
    closing = (*program.closing, summary, *(f"  {each}" for each in (*moves, *rewrites)))
    program = replace(
        program, declarations=(*given.declarations, *needed), evidence=evidence, closing=closing
    )
    program = with_marks(program, kept)
    text = soar_text(program, [*notes, summary], REFINE)
    return test.refined(text, moves, knobs, trials.steps, program, tuple(rewrites))


def _refine_rules(
    text: str, name: str, trials: Trials, pace: Pace, seed: int, show: Callable[[float], object]
) -> Refined:
    practice, knobs = RulePractice((), trials, pace, seed), []
    practice.text = text

    def prepare() -> None:
        knobs.extend(practice.rules.knobs)
        if not knobs:
            raise KnomicError(f"{name} has no threshold, gain or timer to refine.")

    def undone(values: Sequence[float]) -> Iterator[tuple[object, Sequence[float]]]:
        moved = (k for k, value in enumerate(values) if value != knobs[k].value)
        return ((k, [*values[:k], knobs[k].value, *values[k + 1 :]]) for k in moved)

    test, moves = _practised(practice, prepare, undone, show), []
    if test.new:
        moves = [knob.move(e) for knob, e in zip(knobs, practice.best, strict=True) if e != knob.value]
        text = annotated(practice.rules.player(practice.best), moves, test.summary(trials.domain))
    return test.refined(restamped(text, REFINE), moves, len(knobs), trials.steps)


def _practised(
    practice: Practice[Agent],
    prepare: Callable[[], None],
    undone: Callable[[Agent], Iterable[tuple[object, Agent]]],
    show: Callable[[float], object],
) -> _Test:
    """Practise, take back each change that earns nothing, and test the result on whole episodes."""
    trials, start, steps = practice.trials, practice.best, practice.trials.limit
    tried = 0

    def note(generation: Generation) -> None:
        nonlocal tried
        tried += len(generation.standings)
        show(min(practice.progress, 1) * (1 - _UNDOING - _TESTING))

    practice.on_generation = note
    with trials.sparing(_TESTING * steps):
        prepare()
    reserve = trials.reserve(_TESTING, steps, 2 * LEAST_TESTS)
    practice.pace = replace(practice.pace, steps=(1 - 1.3 * _UNDOING) * steps - reserve)
    with trials.sparing(reserve + _UNDOING * steps / 2):
        practice.run()
    with trials.sparing(reserve):
        if practice.best is not start:
            _undo_idle_changes(practice, undone, min(trials.limit - trials.steps, _UNDOING * steps))
    show(1 - _TESTING)
    practice.survival.stop()
    rivals = [start] if practice.best is start else [start, practice.best]
    episodes = min(trials.affordable(_TESTING * steps / 2, LEAST_TESTS), _MOST_TESTS)
    if not (standings := trials.test([*map(practice.player, rivals)], episodes)):
        return _Test(None, None, tried)
    old, *others = standings
    return _Test(old, next((each for each in others if each.beats(old)), None), tried)


def _undo_idle_changes(
    practice: Practice[Agent], undone: Callable[[Agent], Iterable[tuple[object, Agent]]], steps: float
) -> None:
    """A change whose worth is in doubt stays. Two that stand in for each other do not both go."""
    trials, plainer = practice.trials, dict(undone(practice.best))
    episodes = trials.affordable(steps / 2 / (len(plainer) + 1), 2)
    best, *others = trials.play([*map(practice.player, [practice.best, *plainer.values()])], episodes)
    seeds = trials.last_seeds
    for key, alone in zip(plainer, others, strict=True):
        if alone.lead(best, 1.0) >= 0 and (agent := dict(undone(practice.best)).get(key)) is not None:
            [standing] = trials.play([practice.player(agent)], seeds)
            if standing.payoff >= best.payoff and practice.holds_its_gains(agent):
                practice.best = agent
