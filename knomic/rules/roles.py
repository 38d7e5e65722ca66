"""What each rule of an agent is for, worked out from its structure and never from its name."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from knomic.rules.flow import Flow
from knomic.rules.model import Rule, Term, is_number, term_text
from knomic.rules.places import ANY, OPERATOR_NAME, OUTPUT, Footprint, Place, Write, dotted, state_links
from knomic.rules.reading import RuleFile
from knomic.soar.header import STEP_INPUT

Role: TypeAlias = Literal[
    "selection", "application", "goal", "removal", "preference", "elaboration", "clean-up", "monitor"
]
Feature: TypeAlias = tuple[Place, Term]


class Job(NamedTuple):
    """One thing that a rule does. A rule that issues two commands has two jobs."""

    operator: str | None  # None for a general rule
    role: Role
    target: str = ""  # the command or attribute that it sets
    value: str = ""  # what it sets that to, if that is a constant


class Analysis:
    """The operators of a set of rules, and each rule's jobs and tested inputs."""

    def __init__(self, file: RuleFile) -> None:
        self.file, rules = file, file.rules
        step_input = file.header.step_input if file.header else STEP_INPUT
        self.links = state_links(rules)
        self.footprints = {rule: Footprint(rule, self.links) for rule in rules}
        prints = self.footprints.values()
        self.proposals: dict[Term, list[Footprint]] = defaultdict(list)
        self.proposed = {each.rule: _proposed(each) for each in prints}
        for each in prints:
            for name in self.proposed[each.rule]:
                self.proposals[name].append(each)
        tested = (
            name for each in prints for r in each.reads if r.place == OPERATOR_NAME for name in r.values
        )
        self.operators = dict.fromkeys([*self.proposals, *tested])
        self.owners = {each.rule: self._owners(each) for each in prints}
        self.flow = Flow(prints, self.proposed, self.operators, step_input)
        self.carriers = {carrier for each in prints for carrier in _carriers(each)}
        self.goals: dict[Feature, set[Term]] = defaultdict(set)
        for each in prints:
            for feature, name in self._goal_features(each):
                self.goals[feature].add(name)
        self.jobs = {each.rule: sorted(set(self._jobs(each)), key=_precedence) for each in prints}
        self._partners: dict[Rule, list[Rule]] = {}
        self._fold_removal_operators()
        self.by_role: dict[tuple[str | None, Role], list[Rule]] = defaultdict(list)
        for rule, jobs in self.jobs.items():
            for key in dict.fromkeys((job.operator, job.role) for job in jobs):
                self.by_role[key].append(rule)

    def inputs(self, rule: Rule, job: Job) -> frozenset[str]:
        """The inputs that decide whether `rule` does `job`, or that give its value."""
        guards = self.guards(rule, job)
        own = self.flow.inputs(self.footprints[rule], without=guards)
        return own.union(
            *(self.flow.inputs(self.footprints[other]) for other in self._partners.get(rule, ()))
        )

    def guards(self, rule: Rule, job: Job) -> set[int]:
        """The negations in an application rule that only say that its operator has not yet ended."""
        if job.role != "application" or not rule.conditions.negations:
            return set()
        ended = {
            (place, (value,))
            for (place, value), names in self.goals.items()
            if job.operator in map(term_text, names)
        }
        for goal in self.by_role.get((job.operator, "goal"), ()):
            ended |= {(r.place, r.values) for r in self.footprints[goal].reads if r.negation is None}
        reads = [read for read in self.footprints[rule].reads if read.negation is not None]
        others = {
            read.negation for read in reads if (read.place, read.values) not in ended or read.place[0] == "io"
        }
        return set(range(len(rule.conditions.negations))) - others

    def achieves(self, place: Place, value: Term) -> set[Term]:
        """The operators whose goal feature this is."""
        return self.goals.get((place, value), set())

    def is_second_half(self, rule: Rule) -> bool:
        """Whether `rule` applies a removal operator, whose proposal holds the conditions."""
        return rule in self._partners and not self.proposed[rule]

    def command(self, each: Footprint, write: Write) -> str | None:
        """The action column that a write sets, if it is a command."""
        place = write.place
        start = next(
            (len(root) for root in (OUTPUT, *self.carriers) if place[: len(root)] == root), len(place)
        )
        if not (column := place[start:]) or write.preference != "+":
            return None
        return dotted(column[:-1] if len(column) == 2 and column[1] == "value" else column)

    def _owners(self, each: Footprint) -> list[Term]:
        """The operator that a rule is about: the selected one, or the one that its state is named after."""
        named = [
            ((read.height, read.place != OPERATOR_NAME, len(read.place)), name)
            for read in each.reads
            if read.place[-1] == "name" and read.negation is None and read.place[0] != "io"
            for name in read.values
            if name in self.operators
        ]
        nearest = min(named, default=((), ""))[0]
        return sorted({name for rank, name in named if rank == nearest})

    def _selection_tests(self, name: Term, place: Place, value: Term, negated: bool) -> bool:
        return any(
            read.place == place
            and (read.negation is not None) == negated
            and value in (read.values or (value,))
            for proposal in self.proposals.get(name, ())
            for read in proposal.reads
            if negated or read.values
        )

    def _goal_features(self, each: Footprint) -> Iterator[tuple[Feature, Term]]:
        """An operator's name put on a state, or what its own rule sets from the inputs to stop its proposal."""
        for place, written, preference in each.writes:
            if preference != "+" or place[0] in ("io", "operator") or place[-1] == "name":
                continue
            for value in each.constants(written):
                if value in self.operators and not self._selection_tests(value, place, value, negated=False):
                    yield (place, value), value
                    continue
                for owner in self.owners[each.rule]:
                    if self._selection_tests(owner, place, value, negated=True) and self.flow.inputs(each):
                        yield (place, value), owner

    def _jobs(self, each: Footprint) -> list[Job]:
        owners, proposed = self.owners[each.rule], self.proposed[each.rule]
        proposes = any(w.place == ("operator",) and w.preference == "+" for w in each.writes)
        names = [term_text(name) for name in (proposed if proposes else owners)] or [None]
        jobs = [Job(name, "selection") for name in names if proposes]
        for write in each.writes:
            if (column := self.command(each, write)) is not None:
                if not write.is_ours:
                    value = "true" if each.is_new(write.value) else _constant(each, write)
                    jobs += (Job(name, "application", column, value) for name in names)
            elif write.place[:2] == OUTPUT:
                jobs += (Job(name, "clean-up") for name in names)
            elif write.place == ("operator",):
                jobs += (Job(name, "preference", write.preference) for name in names if not proposes)
            else:
                jobs += self._goal_jobs(each, write)
        if jobs or not each.writes:
            return jobs or [Job(name, "monitor") for name in names]
        role: Role = "application" if applies(each) and owners else "elaboration"
        return [Job(name, role, "^" + dotted(write.place)) for name in names for write in each.writes]

    def _goal_jobs(self, each: Footprint, write: Write) -> Iterator[Job]:
        for value in each.constants(write.value):
            for name in self.achieves(write.place, value):
                yield Job(term_text(name), "goal" if write.preference == "+" else "removal")
            for owner in self.owners[each.rule] if write.preference == "-" else ():
                if self._selection_tests(owner, write.place, value, negated=False) and self.flow.inputs(each):
                    yield Job(term_text(owner), "goal")  # it takes away what its own proposal needs

    def _fold_removal_operators(self) -> None:
        """An operator that does nothing but remove goal features is part of their removal."""
        owned = defaultdict(list)
        for rule, owners in self.owners.items():
            for owner in owners:
                owned[owner].append(rule)
        for name, proposals in self.proposals.items():
            rules = [rule for rule in owned[name] if self.jobs[rule][0].role not in ("preference", "monitor")]
            ends = Job(term_text(name), "goal")
            jobs = sorted({job for rule in rules for job in self.jobs[rule]} - {ends}, key=_precedence)
            acts = any(len(self.jobs[each.rule]) > 1 for each in proposals)
            if jobs and not acts and all(job.role == "removal" for job in jobs):
                self.operators.pop(name)
                for rule in rules:
                    self.jobs[rule] = [job for job in self.jobs[rule] if job != ends]
                    self._partners[rule] = [each.rule for each in proposals]
                for each in proposals:
                    self.jobs[each.rule], self._partners[each.rule] = jobs, rules


def applies(each: Footprint) -> bool:
    """Whether a rule tests a selected operator, so that what it makes persists."""
    return any(e.attribute == "operator" and not e.acceptable for e in each.rule.conditions.elements)


def _precedence(job: Job) -> tuple[bool, str, str, str, str]:
    return job.role != "selection", job.role, job.operator or "", job.target, job.value


def _constant(each: Footprint, write: Write) -> str:
    """The constant written, with `5` and `5.0` spelled alike."""
    if len(values := each.constants(write.value)) != 1:
        return ""
    return values[0].removesuffix(".0") if is_number(values[0]) else values[0]


def _proposed(each: Footprint) -> list[Term]:
    operators = {w.value for w in each.writes if w.place == ("operator",) and w.preference == "+"}
    named = [make.value for make in each.rule.makes if make.holder in operators and make.attribute == "name"]
    named += (
        e.value for e in each.rule.conditions.elements if e.holder in operators and e.attribute == "name"
    )
    return sorted({name for value in named for name in each.constants(value)})


def _carriers(each: Footprint) -> Iterator[Place]:
    """Where a general rule finds the commands that it copies to the output link, as with `^actions`."""
    for write in each.writes:
        source = each.places.get(write.value, ()) if isinstance(write.value, str) else ()
        if write.place == (*OUTPUT, ANY) and source[:1] == ("operator",) and source[-1] == ANY:
            yield source[:-1]
