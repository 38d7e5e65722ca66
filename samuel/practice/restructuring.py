"""Practice for a program, whose rounds also try other structures."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

import numpy as np

from knomic.interfaces.domain import signals
from knomic.program import statements as s
from knomic.program.tokens import ProgramError
from samuel.practice.drafts import Draft, ProgramDraft
from samuel.practice.laws import takes_laws
from samuel.practice.lines import lines_of, rule_count, size_of
from samuel.practice.mutations import Mutator
from samuel.practice.players import Template, Version
from samuel.practice.practice import CHECKING, CONFIDENCE, HARMLESS, TUNING, Generation, Pace, Practice
from samuel.practice.sample import Sample
from samuel.practice.scores import with_last_scores_zero
from samuel.practice.tidying import SLIGHT, simpler_programs, without_dead_rules, without_rare_scores
from samuel.practice.trials import Episode, Standing, Trials
from samuel.practice.tuning import Tuning

_RACING = 0.08  # the share of the steps for a round that tries other structures
_FINE_BOLDNESS = 0.2
_LEAST_CHECKS = 8  # episodes
_FOUNDING_QUANTITIES, _FOUNDING_CHOICES = 2.0, 1.0  # boldness. A quantity has a whole range to span
_MOST_FOUNDING = 0.3  # the share of the steps for which random programs are drawn, while all tie
_SETTLING = 200  # episodes for each knob, before tuning is taken to have stalled
_STAGE_EPISODES = 40  # the fewest for each knob, in one stage of tuning
_FIRST_STAGE, _LAST_STAGE = 0.6, 0.15  # a stage's boldness, at the start of practice and at its end
_MOST_SETTLING = 0.6  # the share of the steps that this may take, where the start's numbers are sensible
_SPRINTING = 0.85  # the share of the steps that go by without a check, where episodes are few
_PATIENCE = 3  # rounds that a venture gets
_WIDE_EPISODES = 400  # for each knob, that must be left for sums to gain products
_MOST_PRUNING = 5000  # episodes
PRICE = 0.0001  # of each line and each reading of an input, as a share of the range of payoffs


class ProgramPractice(Practice[s.Program]):
    """The program's lines have numbers of their own. Those in `locked`, and advice, are left alone."""

    def __init__(
        self,
        start: s.Program,
        trials: Trials,
        pace: Pace,
        seed: int,
        locked: Collection[int] = (),
        most_rules: float = math.inf,
    ) -> None:
        super().__init__(start, trials, pace, seed)
        domain, self._locked, self._most_rules = trials.domain, locked, max(most_rules, rule_count(start))
        self.actions = {each.name: each for each in signals(domain.actions)}
        self._inputs = {each.name: each for each in signals([*domain.sensors, *domain.params])}
        self._numbers = _numbers_after(start)
        self._sample: Sample | None = None
        self._widened = False  # whether the last stage has begun, in which sums hold products
        self._templates: dict[int, Template] = {}

    def player(self, agent: s.Program) -> Version:
        """Lowering is dear, so those of one round are kept."""
        return Version(self._templates.setdefault(id(agent), Template(agent)))

    def _is_sound(self, program: s.Program) -> bool:
        try:
            return bool(self.player(program).template.machine)
        except ProgramError:
            return False

    def sample_of(self, program: s.Program, episodes: Sequence[Episode]) -> Sample:
        self._sample = Sample(program, episodes, self._inputs)
        return self._sample

    def sample(self) -> Sample:
        """Of the best program's own play."""
        fresh = self._sample is not None and self._sample.program is self.best
        return self._sample if self._sample and fresh else self.sample_of(self.best, self.watch())

    def draft(self, program: s.Program | None = None) -> ProgramDraft:
        return ProgramDraft(program or self.best, self.sample(), self.actions, self._locked)

    def agent(self, draft: Draft, values: Sequence[float]) -> s.Program:
        assert isinstance(draft, ProgramDraft)
        return draft.program(values)

    def price(self, agent: s.Program) -> float:
        return PRICE * max(self.trials.best - self.trials.worst, 0.0) * size_of(agent)

    def run(self, growing: bool = False) -> None:
        """If it is `growing`, it ventures further where neither a race nor tuning pays."""
        self._climb_if_short()
        settled = self.progress < 1 and self._settle()
        failures, racing = int(settled), True
        while self.progress < 1:
            paid = self.race() if racing or not (self._tuning or self.draft().knobs) else self.tune()
            failures, racing = (0, racing or not settled) if paid else (failures + 1, not racing)
            if growing and failures >= 2 and self.progress < 1 - _PATIENCE * TUNING and self._is_ample():
                failures, racing = 0, False
                self._venture()

    def race(self) -> bool:
        """Changed programs race on shared seeds, half going out in each heat. Returns whether it paid."""
        self.survival.stop()
        self._loosen()
        before, racers = self.best, self._mutants(self._field(), Mutator.mutant)
        self._check(*self._heats(racers, mending=True), 2 * CONFIDENCE)
        if self.best is not before:
            self._tuning, self.tuned = None, False
        self._sample = None  # the next race starts from other episodes
        return self.best is not before

    def _single_changes(self, count: int) -> list[s.Program]:
        moved = super()._single_changes(count - 1)
        return [*moved, *self._mutants(count - len(moved), Mutator.mutant)]

    def _field(self) -> int:
        """How many programs run in a race."""
        return self.pace.population or min(max(self.trials.affordable(_RACING * self.pace.steps) // 3, 8), 64)

    def _heats(self, racers: list[s.Program], mending: bool) -> tuple[s.Program, list[Standing]]:
        """The winner, and the standings of the first heat."""
        steps = _RACING * self.pace.steps
        self.generations += 1
        heats = max(math.ceil(math.log2(max(len(racers), 1))) - 1, 1)
        players, totals, played = [*map(self.player, racers)], np.zeros(len(racers)), 0
        running, standings = np.arange(len(racers)), list[Standing]()
        while len(running) > 2 or (len(running) and not played):
            episodes = self.trials.affordable(steps / heats / (len(running) + 1))
            seeds = self._poorest_seed() if mending and episodes == 1 and not played else episodes
            best, *heat = self.trials.play([self.player(self.best), *(players[k] for k in running)], seeds)
            standings, played = standings or heat, played + episodes
            totals[running] += [episodes * (each.payoff - best.payoff) for each in heat]
            merit = [totals[k] / played - self.price(racers[k]) for k in running]
            order = running[np.argsort(np.negative(merit), kind="stable")]
            running = order[: math.ceil(len(order) / 2)]
            if not (totals[order] > 0).any() and played > 2:
                running = running[:1]
        return racers[running[0]] if racers else self.best, standings

    def _loosen(self) -> None:
        """An input that does no harm in the place of a constant stays, since a second change may need it."""
        for program in self._mutants(1, Mutator.loosened):
            old, new = self.trials.play(
                [self.player(self.best), self.player(program)], self._check_episodes()
            )
            if new.lead(old, CONFIDENCE) >= -HARMLESS * (self.trials.best - self.trials.worst):
                self.best, self._tuning, self.tuned = program, None, False

    def _poorest_seed(self) -> range:
        """For a heat of one episode, since the changes are meant to mend that one."""
        seed = min(self.sample().episodes, key=lambda each: each.payoff).seed
        return range(seed, seed + 1)

    def prune(self, watched: Sequence[Episode], steps: float) -> None:
        """Go on with the smallest form of the best program that loses no more than its size is worth."""
        whole = with_last_scores_zero(without_dead_rules(self.best))
        simpler = simpler_programs(self.sample_of(whole, watched), self.actions)
        alike = [each for each, change in simpler.items() if not change]
        self.best, self._tuning, self.tuned = alike[-1], None, False  # in case the steps run out
        steps = min(steps, 0.7 * (self.trials.limit - self.trials.steps))
        episodes = min(self.trials.affordable(steps / len(simpler)), _MOST_PRUNING)
        standings = self.trials.play([*map(self.player, simpler)], episodes)
        self.best = whole
        for (rival, change), standing in zip(simpler.items(), standings, strict=True):
            lead = standing.lead(standings[0], -1.5 * CONFIDENCE if change <= SLIGHT else 0.0)
            if lead + self.price(whole) - self.price(rival) >= 0 and (
                episodes >= _LEAST_CHECKS or not change
            ):
                self.best = rival

    def found(self, drawn: Callable[[], s.Program], episodes: Sequence[Episode]) -> None:
        """Start from one that is `drawn` at random. `episodes` show the inputs that occur.

        Choices start from the winner of a race. Laws do not, since those that win at first are dead ends.
        """
        self.best, self._founded, self.tuned = drawn(), True, True
        searching = self._only_chooses()
        while searching and self.progress < _MOST_FOUNDING:
            self.best, standings = self._heats([drawn() for _ in range(self._field())], mending=False)
            self.on_generation(Generation(standings, None))
            searching = len({each.payoff for each in standings}) == 1
        self._numbers = _numbers_after(self.best)
        self.sample_of(self.best, episodes)
        chosen = all(each.choices for each in self.actions.values())
        self.boldness = _FOUNDING_CHOICES if chosen else _FOUNDING_QUANTITIES

    def _settle(self) -> bool:
        """Tune in peace, since a long plateau is usual at first. Returns whether it did.

        Sensible numbers are not worth that on a budget within which they cannot settle.
        """
        draft, paid = self.draft(), True
        least = _SETTLING * len(draft.knobs)
        if not least or (not self._founded and least * self.trials.length > _MOST_SETTLING * self.pace.steps):
            return False
        self._tuning, self._sample = self._new_tuning(draft), None  # the sample may be of random play
        if self._founded and not self._only_chooses() and not self.pace.generations:
            self._sprint(self._tuning)
        while self.progress < (1 if self._founded else _MOST_SETTLING) and (
            paid or self.trials.episodes < least
        ):
            paid = self.tune()
        if not self.tuned:
            self._tuning, self.boldness = None, _FINE_BOLDNESS
        return True

    def _sprint(self, tuning: Tuning) -> None:
        """Where the episodes are too few for a stage, they go to generations, and none to checks between."""
        if self.trials.affordable(self.pace.steps) >= _STAGE_EPISODES * len(tuning.draft.knobs):
            return
        while self.progress < _SPRINTING:
            standings = tuning.generation(self.trials, self.pace.episodes or 1)
            self.best, self.generations = self.agent(tuning.draft, tuning.values(1)), self.generations + 1
            self.on_generation(Generation(standings, None))

    def tune(self) -> bool:
        """Laws that began at random are tuned in stages, each in finer moves that suit the latest play.

        One long tuning would keep the units of random play, and a score's size would drift without limit.
        But a stage with products lasts to the end, since they are slow to tune.
        """
        if self._founded:
            tuning = self._tuning
            staged = self.tuned and not self._widened
            if staged and tuning and tuning.episodes >= _STAGE_EPISODES * len(tuning.draft.knobs):
                self.best, self._tuning = with_last_scores_zero(self.best), None
            if not self._tuning:
                self.boldness = _FIRST_STAGE * (_LAST_STAGE / _FIRST_STAGE) ** self.progress
                if wide := self._widened_draft():
                    self._tuning, self._widened = self._new_tuning(wide), True
        return super().tune() or self._widened

    def _widened_draft(self) -> ProgramDraft | None:
        """Choices lose their idle scores and gain products of inputs, if the steps left can tune those."""
        episodes = (self.pace.steps - self.trials.steps) / self.trials.length
        if not (self.progress >= TUNING and self._only_chooses() and episodes >= _WIDE_EPISODES):
            return None
        lean = Sample(without_rare_scores(self.sample()), self.sample().episodes, self._inputs)
        wide = Mutator(lean, self.actions, self._locked, self._numbers, self._rng).widened()
        draft = self.draft(wide) if wide else None
        return draft if draft and episodes >= _WIDE_EPISODES * len(draft.knobs) else None

    def _only_chooses(self) -> bool:
        return not any(map(takes_laws, self.actions.values()))

    def _is_ample(self) -> bool:
        """Whether the checks are long enough to tell a gain from luck."""
        return self._check_episodes() >= _LEAST_CHECKS

    def _venture(self) -> None:
        """Tune a larger structure for a few rounds, and go on with it if it wins."""
        if self._founded:
            self.prune(self.watch(), CHECKING * self.pace.steps)
        before, tuning, tuned = self.best, self._tuning, self.tuned
        for program in self._mutants(1, Mutator.grown):
            self.boldness = _FINE_BOLDNESS
            self._tuning, self.tuned = self._new_tuning(self.draft(program)), False
            for _ in range(_PATIENCE):
                if self.progress < 1:
                    self.tune()
        if self.best is before:
            self._tuning, self.tuned = tuning, tuned

    def _mutants(self, count: int, change: Callable[[Mutator], s.Program | None]) -> list[s.Program]:
        mutator = Mutator(self.sample(), self.actions, self._locked, self._numbers, self._rng)
        found: dict[s.Program, None] = {}
        self._templates.clear()
        for _ in range(8 * count + 24):
            program = change(mutator) if len(found) < count else None
            if (
                program
                and program != self.best
                and rule_count(program) <= self._most_rules
                and self._is_sound(program)
            ):
                found[program] = None
        return list(found)


def _numbers_after(program: s.Program) -> Iterator[int]:
    return count(1 + max((line.line for _, line in lines_of(program)), default=0))
