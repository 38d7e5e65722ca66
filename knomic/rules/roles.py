"""What each rule of an agent is for, worked out from its structure and never from its name."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from knomic.rules.flow import Flow
from knomic.rules.goals import Goals
from knomic.rules.labels import Labels
from knomic.rules.outputs import Outputs
from knomic.rules.places import OUTPUT, Footprint, Place, Read, Write, dotted, state_links
from knomic.soar.parsing.model import Rule, Term, is_number
from knomic.soar.parsing.reading import RuleFile

Role: TypeAlias = Literal[
    "selection", "application", "goal", "removal", "preference", "elaboration", "clean-up", "monitor"
]


class Job(NamedTuple):
    """One thing that a rule does. A rule that issues two commands has two jobs."""

    operator: str | None  # None for a general rule
    role: Role
    target: str = ""  # the command or attribute that it sets
    value: str = ""  # what it sets that to, if that is a constant


class Analysis:
    """The operators of a rule file, and each rule's jobs and tested inputs."""

    def __init__(self, file: RuleFile, like: "Analysis | None" = None) -> None:
        """The work that was done for `like` is not done again for the rules that were parsed as its twins."""
        self.file = file
        self._inputs: dict[tuple[Rule, Job], frozenset[str]] = {}
        self.words: dict[Hashable, Any] = {}  # what `Wording` has worked out that holds for every rule
        self._links: frozenset[Term] = state_links(file.rules)
        known = like.footprints.values() if like and like._links == self._links else ()
        twins = {id(each.rule.conditions): each for each in known}
        self.footprints: dict[Rule, Footprint] = {
            rule: twin.as_of(rule)
            if (twin := twins.get(id(rule.conditions)))
            else Footprint(rule, self._links)
            for rule in file.rules
        }
        prints = self.footprints.values()
        self.labels = Labels(prints)
        self.outputs = Outputs(prints, self.labels)
        self.flow = Flow(prints, self.labels, self.outputs, file.header)
        self.goals = Goals(prints, self.labels, self.flow)
        self.jobs = {each.rule: sorted(set(self._jobs(each)), key=_precedence) for each in prints}
        self.operators = dict.fromkeys(self.labels.names.values())
        self.partners: dict[Rule, list[Rule]] = {}  # joins the proposal and application of a removal operator
        self._fold_removal_operators()
        self.by_role: dict[tuple[str | None, Role], list[Rule]] = {}
        for rule, jobs in self.jobs.items():
            for key in dict.fromkeys((job.operator, job.role) for job in jobs):
                self.by_role.setdefault(key, []).append(rule)

    def inputs(self, rule: Rule, job: Job) -> frozenset[str]:
        """The inputs that decide whether `rule` does `job`, or that give its value."""
        if (rule, job) not in self._inputs:
            self._inputs[rule, job] = self._find_inputs(rule, job)
        return self._inputs[rule, job]

    def _find_inputs(self, rule: Rule, job: Job) -> frozenset[str]:
        each = self.footprints[rule]
        is_command = job.role == "application" and not job.target.startswith("^")
        writes = (
            [w for w in each.writes if self.outputs.column(each, w) == job.target] if is_command else None
        )
        own = self.flow.inputs(each, writes, self.guards(rule, job))
        return own.union(*(self.flow.inputs(self.footprints[other]) for other in self.partners.get(rule, ())))

    def guards(self, rule: Rule, job: Job) -> set[Read]:
        """The tests that only say that the rule's own operator has not yet reached its goal."""
        if job.role not in ("selection", "application") or job.operator is None:
            return set()
        ended: set[tuple[Place, tuple[Term, ...], bool]]  # what is there, or not there, once it has
        ended = {(place, (value,), True) for place, value in self.goals.features.get(job.operator, ())}
        for goal in self.by_role.get((job.operator, "goal"), ()) if job.role == "application" else ():
            flags = (r for r in self.footprints[goal].reads if r.place[0] != "io")
            ended |= {(r.place, r.values, r.negation is None) for r in flags}
        reads = self.footprints[rule].reads
        opposed = {r for r in reads if (r.place, r.values, r.negation is not None) in ended}
        mixed = {r.negation for r in reads if r not in opposed and r.negation is not None}
        return {r for r in opposed if r.negation not in mixed}

    def _jobs(self, each: Footprint) -> list[Job]:
        names: list[str | None] = [*self.labels.about(each)] or [None]
        jobs = [Job(name, "selection") for name in names if each.proposes]
        for write in each.writes:
            if write.is_ours:
                continue
            if (column := self.outputs.column(each, write)) is not None:
                value = "true" if each.is_new(write.value) else _constant(each, write)
                jobs += (Job(name, "application", column, value) for name in names)
            elif write.place[:2] == OUTPUT:
                jobs += (Job(name, "clean-up") for name in names)
            elif write.place == ("operator",):
                jobs += (Job(name, "preference", write.preference) for name in names if not each.proposes)
            elif not self.labels.applies_any(each) or write.preference == "-":
                jobs += self._goal_jobs(each, write)
        if jobs or not each.writes:
            return jobs or [Job(name, "monitor") for name in names]
        role: Role = "application" if each.applies else "elaboration"
        return [
            Job(name, role, "^" + dotted(write.place), _constant(each, write))
            for name in names
            for write in each.writes
        ]

    def _goal_jobs(self, each: Footprint, write: Write) -> Iterator[Job]:
        for value in each.constants(write.value):
            for name in self.goals.operators(write.place, value):
                yield Job(name, "goal" if write.preference == "+" else "removal")
        yield from (Job(name, "goal") for name in self.goals.ended_by_removal(each, write))

    def _fold_removal_operators(self) -> None:
        """An operator that does nothing but remove goal features is part of their removal."""
        owned = defaultdict(list)
        for rule, owners in self.labels.owners.items():
            for owner in owners if self.jobs[rule][0].role not in ("preference", "monitor") else ():
                owned[owner].append(rule)
        for name, proposals in self.labels.proposals.items():
            rules, ends = owned[name], Job(name, "goal")
            jobs = sorted({job for rule in rules for job in self.jobs[rule]} - {ends}, key=_precedence)
            acts = any(len(self.jobs[each.rule]) > 1 for each in proposals)
            removes = all(any(job.role == "removal" for job in self.jobs[rule]) for rule in rules)
            if jobs and removes and not acts and all(job.role == "removal" for job in jobs):
                del self.operators[name]
                for rule in rules:
                    self.jobs[rule] = [job for job in self.jobs[rule] if job != ends]
                    self.partners[rule] = [each.rule for each in proposals]
                for each in proposals:
                    self.jobs[each.rule], self.partners[each.rule] = jobs, rules


def _precedence(job: Job) -> tuple[bool, str, str, str, str]:
    return job.role != "selection", job.role, job.operator or "", job.target, job.value


def _constant(each: Footprint, write: Write) -> str:
    """The constant written, with `5` and `5.0` spelled alike."""
    if len(values := each.constants(write.value)) != 1:
        return ""
    return values[0].removesuffix(".0") if is_number(values[0]) else values[0]
