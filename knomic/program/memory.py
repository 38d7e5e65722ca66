"""The phrases for what an agent remembers. Each is a register in other words."""

from dataclasses import dataclass

from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program.logic import all_of, any_of
from knomic.program.terms import (
    EPISODE,
    FALSE,
    NOTHING,
    TRUE,
    Case,
    Cases,
    Clock,
    Compare,
    Const,
    Ends,
    Itself,
    LastSent,
    Not,
    Present,
    Previous,
    Register,
    Running,
    Starts,
    Term,
    call,
    either,
)

ZERO, ONE = Const(0), Const(1)


@dataclass(frozen=True)
class AtStart(Term):
    """It keeps that value after the operator has ended, and is absent before it has started."""

    PATTERNS = ("{term} at the start of {operator}",)
    term: Term
    operator: OperatorPath

    def meaning(self) -> Term:
        return _sampled(self.term, Starts(self.operator))


@dataclass(frozen=True)
class AtEnd(Term):
    PATTERNS = ("{term} at the end of {operator}",)
    term: Term
    operator: OperatorPath

    def meaning(self) -> Term:
        return _sampled(self.term, Ends(self.operator))


@dataclass(frozen=True)
class SinceStart(Term):
    """Seconds since an operator last started, or since the episode did if it has not."""

    PATTERNS = ("time since {operator} started",)
    operator: OperatorPath

    def meaning(self) -> Term:
        return _timer(Starts(self.operator))


@dataclass(frozen=True)
class SinceEnd(Term):
    PATTERNS = ("time since {operator} ended",)
    operator: OperatorPath

    def meaning(self) -> Term:
        return _timer(Ends(self.operator))


@dataclass(frozen=True)
class Elapsed(Term):
    """Absent while the operator is not running."""

    PATTERNS = ("time in {operator}",)
    operator: OperatorPath

    def meaning(self) -> Term:
        return either(Running(self.operator), _timer(Starts(self.operator)))


@dataclass(frozen=True)
class TimeSpent(Term):
    """Seconds in an operator, over all its runs."""

    PATTERNS = ("total time in {operator}", "total time in {operator} since {since} started")
    operator: OperatorPath
    since: OperatorPath = EPISODE

    def meaning(self) -> Term:
        return TimeWith(Running(self.operator), self.since)


@dataclass(frozen=True)
class TimeWith(Term):
    """Seconds for which a condition has held. Each step on which it holds counts up to the next."""

    PATTERNS = ("total time with {term}", "total time with {term} since {since} started")
    term: Term
    since: OperatorPath = EPISODE

    def meaning(self) -> Term:
        longer = call("+", Itself(), call("-", Clock(), Previous(Clock())))
        total = Register(ZERO, either(Previous(self.term), longer, Itself()), Starts(self.since))
        return call("seconds", total, ZERO)


@dataclass(frozen=True)
class Runs(Term):
    PATTERNS = ("runs of {operator}", "runs of {operator} since {since} started")
    operator: OperatorPath
    since: OperatorPath = EPISODE

    def meaning(self) -> Term:
        return _counter(Starts(self.operator), self.since)


@dataclass(frozen=True)
class Onsets(Term):
    """How often a condition has turned true."""

    PATTERNS = ("onsets of {term}", "onsets of {term} since {since} started")
    term: Term
    since: OperatorPath = EPISODE

    def meaning(self) -> Term:
        return _counter(all_of(self.term, Not(Previous(self.term))), self.since)


@dataclass(frozen=True)
class Latest(Term):
    """Of several operators, this one started most recently."""

    PATTERNS = ("{operator} ran last of {among}",)
    operator: OperatorPath
    among: tuple[OperatorPath, ...]

    def meaning(self) -> Term:
        started = [Case(Starts(each), Const(join_path(each))) for each in sorted(self.among, reverse=True)]
        latest = Register(Cases(tuple(started)), Cases((*started, Case(TRUE, Itself()))))
        return Compare(latest, "=", Const(join_path(self.operator)))


@dataclass(frozen=True)
class HasRun(Term):
    PATTERNS = ("{operator} has run",)
    operator: OperatorPath

    def meaning(self) -> Term:
        return Latch(Starts(self.operator), FALSE)


@dataclass(frozen=True)
class Latch(Term):
    """Where both conditions hold, the first wins."""

    PATTERNS = ("from {condition} until {release}",)
    condition: Term
    release: Term

    def meaning(self) -> Term:
        kept = all_of(Itself(), Not(self.release))
        return Register(either(self.condition, TRUE, FALSE), any_of(self.condition, kept))


@dataclass(frozen=True)
class Held(Term):
    """A condition has held on every step for at least so many seconds."""

    condition: Term
    seconds: Term

    def meaning(self) -> Term:
        unbroken = _timer(Not(all_of(self.condition, Previous(self.condition))))
        return all_of(self.condition, Compare(unbroken, ">=", self.seconds))


@dataclass(frozen=True)
class Highest(Term):
    """With an `operator`, the highest in its latest run, which includes the step on which it ended."""

    PATTERNS = ("highest {term}", "highest {term} since {since} started", "highest {term} in {operator}")
    term: Term
    since: OperatorPath = EPISODE
    operator: OperatorPath = EPISODE

    def meaning(self) -> Term:
        return _extreme("max", self.term, self.since, self.operator)


@dataclass(frozen=True)
class Lowest(Term):
    PATTERNS = ("lowest {term}", "lowest {term} since {since} started", "lowest {term} in {operator}")
    term: Term
    since: OperatorPath = EPISODE
    operator: OperatorPath = EPISODE

    def meaning(self) -> Term:
        return _extreme("min", self.term, self.since, self.operator)


@dataclass(frozen=True)
class Integral(Term):
    """Each step adds its value times the seconds since the step before. An absent value adds nothing."""

    PATTERNS = ("integral of {term}", "integral of {term} since {since} started")
    term: Term
    since: OperatorPath = EPISODE

    def meaning(self) -> Term:
        more = call("+", Itself(), call("*", self.term, _STEP))
        return Register(ZERO, either(Present(self.term), more, Itself()), Starts(self.since))


@dataclass(frozen=True)
class Change(Term):
    """Since the step before. It is zero if the value was absent then."""

    PATTERNS = ("change in {term}",)
    term: Term

    def meaning(self) -> Term:
        before = Previous(self.term)
        return call("-", self.term, either(Present(before), before, self.term))


@dataclass(frozen=True)
class Rate(Term):
    """The change for each second. It is zero where no time has passed."""

    PATTERNS = ("rate of {term}",)
    term: Term

    def meaning(self) -> Term:
        moving = Case(Compare(_STEP, ">", ZERO), call("/", Change(self.term), _STEP))
        return Cases((moving, Case(Present(self.term), ZERO)))


@dataclass(frozen=True)
class Smoothed(Term):
    """On each step it goes a share of the way to the value. It waits while that is absent."""

    PATTERNS = ("{term} smoothed by {share}",)
    term: Term
    share: Term

    def meaning(self) -> Term:
        moved = call("+", Itself(), call("*", self.share, call("-", self.term, Itself())))
        known = either(Present(Itself()), moved, self.term)
        return Register(self.term, either(Present(self.term), known, Itself()))


@dataclass(frozen=True)
class Tick(Term):
    """True on the first step at or after each multiple of so many seconds in an operator."""

    PATTERNS = ("each {term} s in {operator}",)
    term: Term
    operator: OperatorPath

    def meaning(self) -> Term:
        periods = call("floor", call("seconds", call("/", Elapsed(self.operator), self.term), ZERO))
        return Compare(periods, ">", Previous(periods))


@dataclass(frozen=True)
class SinceChange(Term):
    """Seconds since an action was last given another value, or its first."""

    PATTERNS = ("time since new {action}",)
    action: str

    def meaning(self) -> Term:
        last = LastSent(self.action)
        changed = all_of(Present(last), Not(Compare(last, "=", Previous(last))))
        return call("seconds", Clock(), _sampled(Previous(Clock()), changed))


_STEP = call("seconds", Clock(), Previous(Clock()))


def _sampled(term: Term, event: Term) -> Register:
    return Register(either(event, term), Itself(), event)


def _timer(restart: Term) -> Term:
    return call("seconds", Clock(), Register(Clock(), Itself(), restart))


def _counter(event: Term, since: OperatorPath) -> Register:
    return Register(
        either(event, ONE, ZERO), either(event, call("+", Itself(), ONE), Itself()), Starts(since)
    )


def _extreme(function: str, term: Term, since: OperatorPath, operator: OperatorPath) -> Register:
    watching = any_of(Running(operator), Ends(operator)) if operator else TRUE
    update = (
        Case(Not(all_of(watching, Present(term))), Itself()),
        Case(Present(Itself()), call(function, Itself(), term)),
        Case(TRUE, term),
    )
    return Register(either(watching, term, NOTHING), Cases(update), Starts(operator or since))
