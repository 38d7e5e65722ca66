"""Evolving a plan, from start to finish: by practice, or by the paper's GA."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from knomic.interfaces.domain import Domain
from knomic.interfaces.episode import Moment
from knomic.interfaces.errors import KnomicError
from knomic.program import statements as s
from samuel.advice.audience import Audience
from samuel.attributes import Kind
from samuel.ga.checkpoint import Saver, is_classic, read_log, save_log, stored_start
from samuel.ga.evolution import TEST_EPISODES, Record, Settings
from samuel.ga.evolve import Evolved, evolve_classic
from samuel.ordered import (
    AnyPlan,
    OrderedPlan,
    flat_program,
    grid_declarations,
    ordered_lines,
    with_used_declarations,
)
from samuel.plan import Plan
from samuel.practice.laws import founding_lines
from samuel.practice.lines import fixed_lines, lines_of, numbered, rule_count, with_lines
from samuel.practice.players import Player, Template, Version
from samuel.practice.practice import GENERATIONS, Generation, Pace
from samuel.practice.restructuring import ProgramPractice
from samuel.practice.scores import without_zero_scores
from samuel.practice.sums import without_idle_numbers
from samuel.practice.tidying import (
    imagined,
    rare_rules,
    with_shares,
    without_dead_rules,
    without_idle_bidders,
    without_idle_rules,
)
from samuel.practice.trials import Episode, Standing, Trials, staffed_trials
from samuel.start import Start, may_have_given, open_start
from samuel.survey import SURVEY_STEPS, Survey
from samuel.workers import Map

QUICK_STEPS, STEPS = 15_000_000, 3_000_000  # by default: side by side in a compiled world, and step by step
_SURVEYING, _OPENING, _TIDYING, _PROVING, _REPORTING = 0.015, 0.005, 0.04, 0.06, 0.03  # shares of the steps
_LEAST_PROOFS = 40  # episodes, of the start and the result together
_MOST_WATCHED = 4000  # steps, from which a plan is tidied
_LEAST_WATCHED = 8  # episodes, before a rule of the start may go as idle
_FROM = "from the advice: "
_RULES_EACH = 12  # for each action, beside the start's


def evolve(
    domain: Domain,
    start: Start = None,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    map: Map | None = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    on_generation: Callable[[Record], object] | None = None,
) -> Evolved:
    """Improve a plan by practice. The result depends on the start and the settings alone.

    The work is shared among `workers`, by default one for each core. With the address of a Dask `scheduler`,
    or with a `map`, it goes there instead. The run goes on from `checkpoint` if that file exists, and keeps
    it up to date. Delete it once the result is safe.
    """
    settings = settings or Settings()
    resuming = checkpoint if checkpoint and checkpoint.exists() else None
    if settings.is_classic or (resuming and is_classic(resuming)):
        if settings.steps:
            restart = "" if settings.is_classic else f" {resuming} is of such a run: --restart discards it."
            raise KnomicError(f"The paper's GA counts --generations, and takes no --steps.{restart}")
        stored = stored_start(resuming) if resuming else None
        fits = stored and may_have_given(start, stored)
        given = stored if fits else open_start(domain, start, on_grid=True)
        if not isinstance(given, Plan):
            raise KnomicError("The paper's GA breeds plans on a grid, and this start is an ordered plan.")
        return evolve_classic(domain, given, settings, workers, map, scheduler, checkpoint, on_generation)
    survey = Survey(domain, int(min(SURVEY_STEPS, _SURVEYING * (settings.steps or STEPS))))
    plan = open_start(domain, start, survey=survey)
    plan.check_fits(domain)
    with staffed_trials(domain, settings.seed, settings.steps or math.inf, workers, map, scheduler) as trials:
        run = _Run(plan, survey, trials, settings)
        trials.log, resumed_at = read_log(resuming, domain, plan, settings) if resuming else ([], None)
        saver = Saver(
            lambda path: save_log(path, domain, plan, settings, trials.log, len(run.history) - 1), checkpoint
        )

        def note(record: Record) -> None:
            if record.generation > (-1 if resumed_at is None else resumed_at):
                saver.save_if_due()
                if on_generation:
                    on_generation(record)

        run.on_record = note
        return replace(run.evolved(), resumed_at=resumed_at)


class _Run:
    def __init__(self, start: AnyPlan, survey: Survey, trials: Trials, settings: Settings) -> None:
        self._start, self._survey, self._trials, self._settings = start, survey, trials, settings
        self.history: list[Record] = []
        self.on_record: Callable[[Record], object] = lambda record: None
        program = self._program = numbered(_program_of(start, survey))
        quick = trials.is_quick(Template(program))
        self._tests = settings.test_episodes or (TEST_EPISODES if quick else 100)
        self._steps, generations = settings.steps or (QUICK_STEPS if quick else STEPS), settings.generations
        if generations is not None and not settings.steps:
            self._steps = max(self._steps * generations // GENERATIONS, 1)
        steps = (1 - _TIDYING - _REPORTING) * self._steps
        by_generations = generations is not None and not settings.steps
        pace = Pace(steps, generations, settings.population, settings.episodes, by_generations)
        self._most_rules = settings.max_rules or rule_count(program) + _RULES_EACH * len(survey.actions)
        self._practice = ProgramPractice(program, trials, pace, settings.seed, (), self._most_rules)
        self._practice.on_generation = self._record
        self._founders = None if start.rules else self._drawer(program)
        self._start_watched: list[Episode] = []
        trials.steps = survey.steps

    def evolved(self) -> Evolved:
        trials, practice, plan = self._trials, self._practice, self._start
        proof = 0.0
        with trials.sparing(_REPORTING * self._steps):
            [first] = trials.play(
                [_player(plan)], min(self._tests, trials.affordable(_OPENING * self._steps))
            )
            self._record(Generation([first], first))
            proof = trials.reserve(_PROVING, self._steps, _LEAST_PROOFS) if plan.rules else 0.0
            practice.pace = replace(practice.pace, steps=practice.pace.steps - proof)
            with trials.sparing(proof + trials.reserve(_TIDYING, self._steps, 10)):
                if self._founders:
                    practice.found(self._founders, self._wandered())
                practice.run(growing=True)
        practice.survival.stop()
        better = None
        if practice.generations and practice.best is not self._program:
            better = self._proven(proof) if plan.rules else self._tidied(0.0)
        if better:
            plan = better
        elif plan.rules and self._settings.generations != 0:
            plan = self._tidied_start()
        last = next(iter(trials.test([_player(plan)], self._tests)), None)
        success = None if not last or math.isnan(last.success) else last.success
        reward, episodes = (last.reward, last.episodes) if last else (None, 0)
        history = tuple(self.history) or (Record(0, 0, trials.steps, math.nan, math.nan, len(plan.rules)),)
        return Evolved(plan, history, trials.steps, success, reward, episodes, improved=bool(better))

    def _wandered(self) -> list[Episode]:
        rows = self._survey.seen or [{}]
        self._trials.length = max(self._survey.steps / max(self._survey.episodes, 1), 1.0)
        return [Episode([Moment(0.0, each, {}, (), 0.0) for each in rows], 0.0)]

    def _drawer(self, program: s.Program) -> Callable[[], s.Program]:
        """Each call gives the program with other random laws."""
        sample = self._practice.sample_of(program, self._wandered())
        rng = np.random.default_rng(self._settings.seed)
        actions, episodes = [*self._survey.actions.values()], self._steps / self._trials.length

        def drawn() -> s.Program:
            lines = founding_lines(actions, sample, self._most_rules, episodes, rng)
            top = replace(program.operators[0], statements=(*program.operators[0].statements, *lines))
            return numbered(replace(program, operators=(top, *program.operators[1:])))

        return drawn

    def _proven(self, steps: float) -> AnyPlan | None:
        """What practice made of the start, if it is clearly better within so many steps."""
        trials, plan, start = self._trials, self._tidied(steps), _player(self._start)
        goal, length = trials.steps + steps, trials.length
        with trials.sparing(_REPORTING * self._steps):
            self._start_watched = trials.watch(start, min(self._telling_steps, steps / 2 - length))
            trials.length = max(trials.length, length)  # the result may last far longer than the start
            if trials.is_better(_player(plan), start, self._start_watched, goal - trials.steps):
                return plan
        return None

    @property
    def _telling_steps(self) -> float:
        """Enough to tell which rules are idle."""
        return max(_MOST_WATCHED, _LEAST_PROOFS / 2 * self._trials.length)

    def _tidied_start(self) -> AnyPlan:
        """It acts as the start did in all the episodes that were watched, and in imagined ones.

        A plan may lose by the merging of near duplicates, or by leaving its grid. Play decides on those.
        """
        latest = self._watch_start(0.5) or self._start_watched  # the rest is for meeting those seeds again
        if len(self._start_watched) < _LEAST_WATCHED:
            self._watch_start(1.0)
        start, watched = self._start, self._start_watched
        telling = len(watched) >= _LEAST_WATCHED or _steps_of(watched) >= _MOST_WATCHED / 2
        program = without_dead_rules(self._program)
        exact = near = program
        if telling:
            sample = self._practice.sample_of(program, [*watched, *imagined(watched, self._survey.inputs)])
            exact, near = (without_idle_rules(sample, exactly) for exactly in (True, False))
        if near != exact and self._loses_nothing(plan := self._written(near, watched), latest):
            return plan
        plan = self._written(exact, watched)
        if isinstance(start, OrderedPlan) or self._loses_nothing(plan, latest):
            return plan
        return without_idle_bidders(start, sample.episodes) if telling else start

    def _watch_start(self, share: float) -> list[Episode]:
        """Some more, if need be, within that share of the steps that are left."""
        trials, spared, more = self._trials, _REPORTING * self._steps / 2, list[Episode]()
        left = share * (trials.limit - trials.steps - spared) - trials.length
        if (steps := min(self._telling_steps - _steps_of(self._start_watched), left)) > 0:
            with trials.sparing(spared):
                more = trials.watch(_player(self._start), steps)
        self._start_watched = [*self._start_watched, *more]
        return more

    def _loses_nothing(self, plan: OrderedPlan, watched: list[Episode]) -> bool:
        standings: list[Standing] = []
        with self._trials.sparing(_REPORTING * self._steps / 2):
            standings = self._trials.against(watched, _player(plan))
        is_tested = standings and standings[0].episodes >= _LEAST_PROOFS / 2
        return bool(is_tested) and standings[1].payoff >= standings[0].payoff

    def _tidied(self, spared: float) -> AnyPlan:
        practice = self._practice
        practice.best, watched = without_dead_rules(practice.best), list[Episode]()
        with self._trials.sparing(spared + _REPORTING * self._steps):
            steps = min(_TIDYING * self._steps / 5, _MOST_WATCHED)
            watched = self._trials.watch(practice.player(practice.best), steps)
            practice.best = self._with_rare_advice_fixed(practice.best, watched)
            practice.prune(watched, 0.7 * _TIDYING * self._steps)
        return self._written(_with_rules_freed(practice.best), watched)

    def _with_rare_advice_fixed(self, program: s.Program, watched: list[Episode]) -> s.Program:
        """So little play cannot tell what a rule for a rare event is worth, and the adviser's word stands."""
        advised = [e for _, e in lines_of(program) if any(note.startswith(_FROM) for note in e.comments)]
        rare = rare_rules(program, watched, self._survey.inputs) if advised else set()
        return with_lines(program, {e.line: replace(e, advice=True) for e in advised if e.line in rare})

    def _written(self, program: s.Program, watched: list[Episode]) -> OrderedPlan:
        """As a plan, with each rule's share of the `watched` steps."""
        best = without_zero_scores(program)
        fixed = fixed_lines(best)
        best = with_lines(
            best, {e.line: without_idle_numbers(e) for _, e in lines_of(best) if e.line not in fixed}
        )
        best = replace(with_shares(best, watched), learned=(), evidence={})
        return OrderedPlan(with_used_declarations(best), self._trials.domain.name)

    def _record(self, generation: Generation) -> None:
        payoffs = [each.payoff for each in generation.standings if math.isfinite(each.payoff)] or [math.nan]
        rules, checked = rule_count(self._practice.best), generation.checked
        counts = len(self.history), self._trials.episodes, self._trials.steps
        tested = (checked.success, checked.reward, rules) if checked else ()
        self.history.append(Record(*counts, sum(payoffs) / len(payoffs), max(payoffs), rules, *tested))
        self.on_record(self.history[-1])


def _steps_of(episodes: list[Episode]) -> int:
    return sum(len(each.moments) for each in episodes)


def _player(plan: AnyPlan) -> Player:
    return Version(Template(plan.program)) if isinstance(plan, OrderedPlan) else plan


def _program_of(plan: AnyPlan, survey: Survey) -> s.Program:
    """With every name of the domain. Only its vetoes stay advice, since practice is to change the rest."""
    audience = Audience.of_domain(survey)
    if isinstance(plan, Plan):
        clocks = [e.name for e in plan.sensors if e.kind == Kind.CYCLIC and audience.is_listed(e.name)]
        advised = all(each.note for each in plan.rules)
        lines = ordered_lines(replace(plan, partial_matching=plan.partial_matching and not advised), clocks)
        own = [each for each in grid_declarations(plan) if each.column.kind in ("text", "bool")]
        program = without_dead_rules(
            numbered(Audience("", flat_program(lines, own)).knowing(survey.declarations).program)
        )
    else:
        program = numbered(Audience("", plan.program).knowing(survey.declarations).program)
    return _with_rules_freed(program)


def _with_rules_freed(program: s.Program) -> s.Program:
    free = (line for _, line in lines_of(program) if not isinstance(line, s.Veto))
    return with_lines(program, {each.line: _freed(each) for each in free})


def _freed(line: s.Statement) -> s.Statement:
    """The advice's words stay above it, as where it came from."""
    notes = tuple(
        each if each.startswith(_FROM) or not _is_advice(each) else _FROM + each for each in line.comments
    )
    return replace(
        line, advice=False, comments=notes, remark="" if line.remark.endswith("of steps") else line.remark
    )


def _is_advice(comment: str) -> bool:
    return bool(re.search(r"(?i)\bthen\b|^(always|achieve|otherwise) ", comment))
