"""`knomic.teach`: rounds of learning, playing alone, and asking the expert."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count, islice, product
from pathlib import Path
from typing import Any

from knomic.exporting.export import FORMS
from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.episode import Score
from knomic.interfaces.errors import KnomicError
from knomic.learned import Learned, learn_from
from knomic.learning.hints import Hints
from knomic.learning.knowledge import Doubt
from knomic.learning.material import Material
from knomic.program.statements import STEP_INPUT, TIME_INPUT, Program
from knomic.program.terms import EPISODE
from knomic.program.words import counted
from knomic.running.playing import opened_domain
from knomic.running.recording import HUMAN
from knomic.soar.agent import Agent
from knomic.soar.header import write_rules
from knomic.teaching.asking import Interview
from knomic.teaching.experts import opened_expert
from knomic.teaching.likeness import agreement
from knomic.teaching.mending import mended
from knomic.teaching.pruning import count_tests, prunings
from knomic.teaching.rounds import Round, final
from knomic.teaching.scouting import contenders, doubtful_first, is_telling, negligible, score, slight
from knomic.teaching.sketching import MOST_CASES, Sketches, can_sketch
from knomic.teaching.slanted import sizes_up_to
from knomic.teaching.teachers import EXACT, HumanTeacher, Lesson, ProgramTeacher, Pupil, Teacher
from knomic.traces.tables import LazyTable
from knomic.traces.trace import Trace
from knomic.verdict.judging import Verdict

MAKER = "knomic teach"
_DEMONSTRATIONS = 2  # before the agent first drives
_GROWTH = 2  # a round adds one lesson for every so many that there are
_RIVALS = 2  # earlier agents, whose disagreement with the latest marks a doubt
_QUIET = 2  # lessons in a row with no correction, before the verdict is asked for
_DRAWS = 4  # sketches of each size, since equally faithful ones play very differently
_MENDING = 4  # times the trials: the seeds on which an agent is mended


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
    questions: int = 1000,
    settings: Mapping[str, Value] | None = None,
    hints: Hints | str | Path | None = None,
    traces: str | Path | None = None,
    operators: str | Path | None = None,
    on_round: Callable[[Round], None] | None = None,
) -> Taught:
    """Learn an agent from an expert who watches it drive, in at most `episodes` episodes.

    `expert` is whatever `record` takes. In Gymnasium it may also be a function of the observation, or a model
    with `predict`. The agent makes at most `max_tests` different tests. Each agent plays `trials` episodes
    alone for its score, and more if it is inexact or loses. An expert with no memory and no exact law is
    also asked `questions` made-up inputs for each episode. The lessons are kept in the folder `traces`,
    as a person's always are: by default in `lessons`. `operators` is as for `record`.
    """
    for name, number, least in (
        ("episodes", episodes, 1),
        ("trials", trials, 1),
        ("questions", questions, 0),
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
        interview = None
        if human:
            teacher = HumanTeacher(world, Path(operators) if operators else None, Path(traces or "lessons"))
        else:
            policy = stack.enter_context(opened_expert(world, expert))
            teacher = ProgramTeacher(world, policy, Path(traces) if traces else None)
            interview = Interview(world, policy, questions, hints) if questions else None
        course = _Course(world, seed, trials, max_tests, hints, interview)
        for each in course.taught_by(teacher, episodes):
            if on_round:
                on_round(each)
        return course.result()


class _Course:
    def __init__(
        self,
        domain: Domain,
        seed: int,
        trials: int,
        max_tests: int | None,
        hints: Hints,
        interview: Interview | None = None,
    ) -> None:
        self._domain, self._trials, self._max_tests, self._hints = domain, trials, max_tests, hints
        self._interview = interview
        self._unplayed = count(seed)
        self._first_seeds = self._fresh(_DEMONSTRATIONS)
        self._trial_seeds = self._fresh(trials)  # which the expert never sees
        self._lessons: list[Lesson] = []
        self._rounds: list[Round] = []
        self._scores: dict[str, Score] = {}
        self._agreements: dict[tuple[Program, Trace], list[float]] = {}

    def taught_by(self, teacher: Teacher, budget: int) -> Iterator[Round]:
        seeds, pupil = self._first_seeds[:budget], None
        while seeds:
            if self._interview and self._interview.spoiled:
                raise KnomicError(
                    "Made-up inputs changed the expert's answers for good, so it cannot teach on. Start it "
                    "afresh with --questions 0, or give a class, which is made anew for each episode."
                )
            given = list(teacher.lessons(seeds, pupil))
            self._lessons += given
            last = len(given) < len(seeds) or len(self._lessons) == budget
            if any(each.steps for each in given):
                yield from self._learn(last)
                if last or len(self._lessons) + self._batch() >= budget:
                    yield from self._mend()
            if not self._rounds:
                raise KnomicError("No demonstration was kept, so there is nothing to learn from.")
            if last:
                return
            pupil = Pupil(self._rounds[-1].learned, self._is_exact(self._rounds[-1]))
            wanted = min(budget - len(self._lessons), self._batch())
            seeds = self._next_seeds()[:wanted]

    def _batch(self) -> int:
        """The next lessons, which are chosen from as many seeds as there are trials."""
        return max(1, min(len(self._lessons) // _GROWTH, self._trials))

    def _learn(self, last: bool) -> Iterator[Round]:
        """An inexact agent gets a sketch as its rival. While those play better, only the last lesson is
        worth another search for exact laws, and only if the expert may have a memory, which sketches lack."""
        tables, found = [each.steps for each in self._lessons if each.steps], list[Round]()
        material = Material(*self._hints.read(tables), False, STEP_INPUT, TIME_INPUT)
        sketchable = can_sketch(material.trace)
        leading = sketchable and self._rounds and self._rounds[-1].sketches
        sketches = self._sketches(material, tables) if leading else None
        if not sketches or (last and not sketches.asked):
            found.append(self._round(learn_from(material)))
        if sketchable and not (found and self._is_exact(found[0], found[0].learned.trace)):
            sketches = sketches or self._sketches(material, tables)
            found.append(self._sketched(sketches))
            if last and sketches.asked:
                found += self._unasked(sketches, found[-1].score)
        better = found[contenders([each.score for each in found])[0]]
        for each in sorted(found, key=lambda each: each is better):
            self._rounds.append(each)
            yield each

    def _sketches(self, material: Material, tables: Sequence[LazyTable]) -> Sketches:
        most = MOST_CASES * len(material.trace.actions) - 1
        return Sketches(
            material.trace,
            material.derived,
            material.hidden,
            False,
            STEP_INPUT,
            TIME_INPUT,
            tests=most if self._max_tests is None else min(most, self._max_tests),
            asked=self._interview.about(tables) if self._interview else {},
        )

    def _unasked(self, sketches: Sketches, bar: Score) -> list[Round]:
        """The sketch of the lessons alone, if it plays better: an expert may talk nonsense beside them."""
        plain = self._sketched(replace(sketches, asked={}, fitted={}))
        return [] if 0 in contenders([bar, plain.score]) else [plain]

    def _sketched(self, sketches: Sketches) -> Round:
        return replace(self._round(Learned(sketches)), sketches=sketches)

    def result(self) -> Taught:
        rounds, best = self._rounds, self._best(self._rounds)
        exact, doubtful = self._is_exact(best), best.sketches or any(each.mended for each in rounds)
        if exact and not doubtful:  # a hair's lead over others that repeat every lesson is luck
            best = self._best(list(filter(self._is_exact, rounds)), slight(best.score))
        elif exact or is_telling(best.score):
            others = [*self._halved(best), *self._redrawn()]
            slack = negligible([each.score for each in (*rounds, *others)])
            distinct = {_text(each.learned.program): each for each in self._allowed([*rounds, *others])}
            finalists = final(self._domain, list(distinct.values()), self._unplayed, slack)
            best = self._best(finalists, slack)
            played_on = {each.learned: each for each in finalists}
            shown = [e for e in others if e.learned in played_on or not (e.sketches and e.sketches.draw)]
            rounds = [played_on.get(each.learned, each) for each in (*rounds, *shown)]
        kept, seeds = self._facing_all(best), tuple(each.outcome.seed for each in self._lessons)
        return Taught(kept, tuple(kept if each is best else each for each in rounds), seeds)

    def _mend(self) -> Iterator[Round]:
        """A better agent than the latest, if that has the expert's operators and loses episodes.

        It comes before the last lessons too, so that those are about what mending leaves wrong.
        """
        agents = [each.learned for each in self._rounds]
        can_lose = any(each.score.success_rate is not None for each in self._rounds)
        if can_lose and any(agents[-1].trace.paths) and not agents[-1].material.origin:
            seeds = self._fresh(_MENDING * self._trials)
            if learned := mended(self._domain, agents, seeds, self._is_allowed):
                self._rounds.append(replace(self._round(learned), mended=True))
                yield self._rounds[-1]

    def _is_allowed(self, program: Program) -> bool:
        return self._max_tests is None or count_tests(program) <= self._max_tests

    def _facing_all(self, best: Round) -> Round:
        """An earlier agent's verdict must take in the later lessons that go against it."""
        latest, own = self._rounds[-1], best.learned
        if best.episodes < latest.episodes and not self._is_exact(best):
            text = (
                f"the agent and its evidence come from the first {best.episodes} of {latest.episodes} "
                "lessons, and it does not repeat them all."
            )
            doubt = Doubt(EPISODE, text, unexplained=True, decisive=True)
            knowledge = replace(own.knowledge, doubts=[*own.knowledge.doubts, doubt])
            best = replace(best, learned=latest.learned.revised(own.program, knowledge))
        return best

    def _fresh(self, number: int) -> list[int]:
        return list(islice(self._unplayed, number))

    def _round(self, learned: Learned) -> Round:
        """The agent is first cut down to the limit, as far as that can be done."""
        if not self._is_allowed(learned.program):
            program = learned.program
            for program in prunings(learned.program, learned.trace):
                if self._is_allowed(program):
                    break
            learned = learned.revised(program)
        program = learned.program
        if (text := _text(program)) not in self._scores:
            self._scores[text] = score(self._domain, program, self._trial_seeds)
        return Round(len(self._lessons), learned, count_tests(program), self._scores[text])

    def _next_seeds(self) -> list[int]:
        """The most doubtful first. None, if there is nothing left to ask."""
        latest = self._rounds[-1]
        programs = [each.learned.program for each in self._rounds[::-1][: 1 + _RIVALS]]
        played = doubtful_first(self._domain, programs, latest.learned.trace, self._fresh(self._trials))
        recent = self._lessons[-_QUIET:]
        loses = any(each.success is False for each in (*played, *latest.score.outcomes))
        expert_loses = all(each.outcome.success is False for each in recent)
        quiet = not any(each.corrected for each in recent) and (expert_loses or not loses)
        return [] if quiet and latest.learned.verdict == Verdict.HOLDS else [each.seed for each in played]

    def _agreement(self, each: Round, lessons: Trace | None = None) -> list[float]:
        """With each of the lessons: by default, all so far."""
        key = each.learned.program, lessons or self._rounds[-1].learned.trace
        if key not in self._agreements:
            self._agreements[key] = agreement(*key)
        return self._agreements[key]

    def _is_exact(self, each: Round, lessons: Trace | None = None) -> bool:
        return min(self._agreement(each, lessons)) >= EXACT

    def _redrawn(self) -> Iterator[Round]:
        """The latest sketch at each smaller size and at the limit, from several samples of its examples."""
        latest = (e.sketches for e in self._rounds if e.sketches and e.episodes == self._rounds[-1].episodes)
        for sketches, draw in product(latest, range(_DRAWS)):
            for tests in reversed(sizes_up_to(sketches.tests)):  # the largest fits the others on its way
                if tests < sketches.tests or (draw and self._max_tests == tests):
                    yield self._sketched(replace(sketches, tests=tests, draw=draw))

    def _halved(self, whole: Round) -> Iterator[Round]:
        """Smaller versions of an agent that is no sketch, each with half the tests of the last."""
        learned, tests = whole.learned, whole.tests
        if whole.sketches:
            return
        for program in prunings(learned.program, learned.trace):
            if count_tests(program) <= tests // 2:
                tests = count_tests(program)
                yield replace(
                    self._round(learned.revised(program)), episodes=whole.episodes, mended=whole.mended
                )

    def _allowed(self, rounds: Sequence[Round]) -> list[Round]:
        limit = self._max_tests
        allowed = [each for each in rounds if limit is None or each.tests <= limit]
        if not allowed:
            raise KnomicError(
                f"No agent has at most {counted(limit or 0, 'test')}. The smallest needs "
                f"{min(each.tests for each in rounds)}, to switch operators and time its commands."
            )
        return allowed

    def _best(self, rounds: Sequence[Round], slack: float = 0.0) -> Round:
        """Of those that play best, one whose laws repeat every lesson, then the smallest and the latest."""
        allowed = self._allowed(rounds)

        def rank(each: Round) -> tuple[bool, float, int, int]:
            shares = self._agreement(each)
            likeness = 0.0 if is_telling(each.score) else sum(min(share, EXACT) for share in shares)
            return bool(each.sketches) or min(shares) < EXACT, -likeness, each.tests, -each.episodes

        return min(
            (allowed[place] for place in contenders([each.score for each in allowed], slack)), key=rank
        )


def _text(program: Program) -> str:
    return str(replace(program, evidence={}))
