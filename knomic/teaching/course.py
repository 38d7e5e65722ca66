"""`knomic.teach`: rounds of learning, playing alone, and asking the expert."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from knomic.exporting.export import FORMS
from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.episode import Score
from knomic.interfaces.errors import KnomicError
from knomic.learned import Learned, learn
from knomic.learning.hints import Hints
from knomic.program.statements import STEP_INPUT, TIME_INPUT, Program
from knomic.program.words import counted
from knomic.running.playing import opened_domain
from knomic.running.recording import HUMAN
from knomic.soar.agent import Agent
from knomic.soar.header import write_rules
from knomic.teaching.experts import opened_expert
from knomic.teaching.likeness import agreement
from knomic.teaching.pruning import count_tests, prunings
from knomic.teaching.scouting import contenders, doubtful_first, is_telling, score
from knomic.teaching.sketching import MOST_CASES, Sketches, can_sketch
from knomic.teaching.teachers import EXACT, HumanTeacher, Lesson, ProgramTeacher, Teacher
from knomic.verdict.faults import ranges_of
from knomic.verdict.judging import Verdict

MAKER = "knomic teach"
_DEMONSTRATIONS = 2  # before the agent first drives
_GROWTH = 2  # a round adds one lesson for every so many that there are
_RIVALS = 2  # earlier agents, whose disagreement with the latest marks a doubt
_QUIET = 2  # lessons in a row with no correction, before the verdict is asked for


@dataclass(frozen=True)
class Round:
    """An agent that was learned from the first `episodes` lessons, with its score on the trial seeds."""

    episodes: int
    learned: Learned
    tests: int
    score: Score
    sketches: Sketches | None = field(default=None, repr=False)  # if it is one of those

    def __str__(self) -> str:
        rate = self.score.success_rate
        success = "" if rate is None else f"success {rate:.0%}, "
        size = f"{counted(self.episodes, 'episode')}, {counted(self.tests, 'test')}"
        size += ", weighted sums" if self.sketches else ""
        return f"{size}: {success}mean reward {self.score.mean_reward:.4g}"


@dataclass(frozen=True)
class Taught:
    """The `best` of the `rounds`. The expert saw the episodes of `seeds`."""

    best: Round
    rounds: tuple[Round, ...]
    seeds: tuple[int, ...]

    @property
    def learned(self) -> Learned:
        return self.best.learned

    @property
    def program(self) -> Program:
        return self.learned.program

    @property
    def episodes(self) -> int:
        return len(self.seeds)

    @property
    def rules(self) -> int:
        return self.learned.rules

    @property
    def verdict(self) -> str:
        return self.learned.verdict

    def agent(self) -> Agent:
        return self.learned.agent()

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the form that the suffix names. Without `force`, it replaces only an unedited taught file."""
        form = FORMS.get(Path(path).suffix.lower(), FORMS[".soar"])
        notes = [f"Taught in {counted(self.episodes, 'episode')}.", *map(str, self.learned.knowledge.doubts)]
        write_rules(path, form(self.program, Path(path), MAKER, notes), force)

    def __str__(self) -> str:
        return str(self.learned)


def teach(
    domain: Domain | str | Path,
    expert: Any = None,
    *,
    episodes: int = 12,
    seed: int = 0,
    max_tests: int | None = None,
    trials: int = 30,
    settings: Mapping[str, Value] | None = None,
    hints: Hints | str | Path | None = None,
    traces: str | Path | None = None,
    operators: str | Path | None = None,
    on_round: Callable[[Round], None] | None = None,
) -> Taught:
    """Learn an agent from an expert who watches it drive, in at most `episodes` episodes.

    `expert` is whatever `record` takes. In Gymnasium it may also be a function of the observation, or a model
    with `predict`. The agent asks at most `max_tests` different questions. Each agent plays `trials` episodes
    alone for its score, and as many to find the next lessons. The lessons are kept in the folder `traces`,
    as a person's always are: by default in `lessons`. `operators` is as for `record`.
    """
    for name, number, least in (
        ("episodes", episodes, 1),
        ("trials", trials, 1),
        ("max_tests", max_tests, 0),
    ):
        if number is not None and number < least:
            raise KnomicError(f"{name} must be at least {least}, not {number}.")
    human = isinstance(expert, str) and expert == HUMAN
    if operators and not human:
        raise KnomicError("--operators is for the expert `human`. Any other names its own operators.")
    with ExitStack() as stack:
        hints, world = Hints.of(hints), stack.enter_context(opened_domain(domain, settings))
        teacher: Teacher
        if human:
            teacher = HumanTeacher(world, Path(operators) if operators else None, Path(traces or "lessons"))
        else:
            folder = Path(traces or stack.enter_context(TemporaryDirectory()))
            teacher = ProgramTeacher(world, stack.enter_context(opened_expert(world, expert)), folder)
        course = _Course(world, seed, trials, max_tests, hints)
        for each in course.taught_by(teacher, episodes):
            if on_round:
                on_round(each)
        return course.result()


class _Course:
    def __init__(self, domain: Domain, seed: int, trials: int, max_tests: int | None, hints: Hints) -> None:
        self._domain, self._trials, self._max_tests, self._hints = domain, trials, max_tests, hints
        self._unplayed = count(seed)
        self._first_seeds = self._fresh(_DEMONSTRATIONS)
        self._trial_seeds = self._fresh(trials)  # which the expert never sees
        self._lessons: list[Lesson] = []
        self._rounds: list[Round] = []
        self._scores: dict[str, Score] = {}
        self._agreements: dict[Program, list[float]] = {}

    def taught_by(self, teacher: Teacher, budget: int) -> Iterator[Round]:
        seeds, pupil = self._first_seeds[:budget], None
        while seeds:
            given = list(teacher.lessons(seeds, pupil))
            self._lessons += given
            last = len(given) < len(seeds) or len(self._lessons) == budget
            if any(each.path for each in given):
                yield from self._learn(last)
            if not self._rounds:
                raise KnomicError("No demonstration was kept, so there is nothing to learn from.")
            if last:
                return
            pupil = self._rounds[-1].learned
            wanted = min(budget - len(self._lessons), max(1, len(self._lessons) // _GROWTH))
            seeds = self._next_seeds()[:wanted]

    def _learn(self, last: bool) -> Iterator[Round]:
        """An inexact agent gets a sketch as its rival. While those play better, only the last lesson is
        worth another search for exact laws."""
        paths, found = [each.path for each in self._lessons if each.path], list[Round]()
        trace, derived, hidden = self._hints.read(paths)
        sketchable = can_sketch(trace)
        if last or not (sketchable and self._rounds and self._rounds[-1].sketches):
            found.append(self._round(learn(paths, hints=self._hints)))
        if sketchable and not (
            found and min(agreement(found[0].learned.program, found[0].learned.trace)) >= EXACT
        ):
            cases = MOST_CASES if self._max_tests is None else min(self._max_tests + 1, MOST_CASES)
            sketches = Sketches(
                trace, derived, hidden, False, STEP_INPUT, TIME_INPUT, cases=cases, tests=self._max_tests
            )
            found.append(self._sketched(sketches))
        better = found[contenders([each.score for each in found])[0]]
        for each in sorted(found, key=lambda each: each is better):
            self._rounds.append(each)
            yield each

    def _sketched(self, sketches: Sketches) -> Round:
        return replace(self._round(Learned(sketches)), sketches=sketches)

    def result(self) -> Taught:
        best = self._best(self._rounds)
        smaller = list(self._halved(best))
        rounds = (*self._rounds, *smaller)
        seeds = tuple(each.outcome.seed for each in self._lessons)
        best = self._best(rounds) if smaller else best
        kept = self._facing_all(best)
        return Taught(kept, tuple(kept if each is best else each for each in rounds), seeds)

    def _facing_all(self, best: Round) -> Round:
        """An earlier agent's verdict must take in the later lessons that go against it."""
        latest, own = self._rounds[-1], best.learned
        if best.episodes < latest.episodes and min(self._agreement(own.program)) < EXACT:
            best = replace(best, learned=latest.learned.revised(own.program, own.knowledge))
        return best

    def _fresh(self, number: int) -> list[int]:
        return list(islice(self._unplayed, number))

    def _round(self, learned: Learned) -> Round:
        """The agent is first cut down to the limit, as far as that can be done."""
        if self._max_tests is not None and count_tests(learned.program) > self._max_tests:
            program = learned.program
            for program in prunings(learned.program, learned.trace):
                if count_tests(program) <= self._max_tests:
                    break
            learned = learned.revised(program)
        program = learned.program
        if (text := str(replace(program, evidence={}))) not in self._scores:
            self._scores[text] = score(self._domain, program, self._trial_seeds)
        return Round(len(self._lessons), learned, count_tests(program), self._scores[text])

    def _next_seeds(self) -> list[int]:
        """The most doubtful first. None, if there is nothing left to ask."""
        latest = self._rounds[-1]
        programs = [each.learned.program for each in self._rounds[::-1][: 1 + _RIVALS]]
        played = doubtful_first(
            self._domain, programs, ranges_of(latest.learned.trace), self._fresh(self._trials)
        )
        recent = self._lessons[-_QUIET:]
        loses = any(each.success is False for each in (*played, *latest.score.outcomes))
        expert_loses = all(each.outcome.success is False for each in recent)
        quiet = not any(each.corrected for each in recent) and (expert_loses or not loses)
        return [] if quiet and latest.learned.verdict == Verdict.HOLDS else [each.seed for each in played]

    def _agreement(self, program: Program) -> list[float]:
        """With each of the lessons, once the last has been given."""
        if program not in self._agreements:
            self._agreements[program] = agreement(program, self._rounds[-1].learned.trace)
        return self._agreements[program]

    def _halved(self, whole: Round) -> Iterator[Round]:
        """Smaller versions of it, each with half the tests of the last. An exact agent is left whole."""
        learned, tests = whole.learned, whole.tests
        if not is_telling(whole.score) or min(self._agreement(learned.program)) >= EXACT:
            return
        if sketches := whole.sketches:
            sizes = (sketches.cases >> k for k in range(1, sketches.cases.bit_length()))
            smaller = (self._sketched(replace(sketches, cases=each)) for each in sizes)
            yield from (replace(each, episodes=whole.episodes) for each in smaller if each.tests < tests)
            return
        for program in prunings(learned.program, learned.trace):
            if count_tests(program) <= tests // 2:
                tests = count_tests(program)
                yield replace(self._round(learned.revised(program)), episodes=whole.episodes)

    def _best(self, rounds: Sequence[Round]) -> Round:
        """Of those that play best, one that repeats every lesson, and then the smallest and the latest."""
        limit = self._max_tests
        allowed = [each for each in rounds if limit is None or each.tests <= limit]
        if not allowed:
            raise KnomicError(
                f"No agent has at most {counted(limit or 0, 'test')}. The smallest needs "
                f"{min(each.tests for each in rounds)}, to switch operators and time its commands."
            )

        def rank(each: Round) -> tuple[bool, float, int, int]:
            shares = self._agreement(each.learned.program)
            likeness = 0.0 if is_telling(each.score) else sum(shares)
            return min(shares) < EXACT, -likeness, each.tests, -each.episodes

        return min((allowed[place] for place in contenders([each.score for each in allowed])), key=rank)
