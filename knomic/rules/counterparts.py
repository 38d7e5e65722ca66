"""The counterpart measure: the same operator, role and action, and half of the tested inputs in common."""

from collections import defaultdict
from typing import TypeAlias

from knomic.rules.roles import Analysis, Job
from knomic.soar.parsing.model import Rule

Inputs: TypeAlias = frozenset[str]


def share_half(first: Inputs, second: Inputs) -> bool:
    """Whether the inputs in common are at least half of each side's. True if neither has any."""
    return 2 * len(first & second) >= max(len(first), len(second))


class Counterparts:
    """Finds, among the rules of one agent, the counterparts of another agent's rules."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._indexed: set[tuple[str | None, str]] = set()
        self._by_input: dict[tuple[Job, str], dict[Inputs, Rule]] = defaultdict(dict)

    def find(self, rule: Rule, home: Analysis) -> tuple[list[Rule], str]:
        """A counterpart for every job of `rule`, or none and the reason."""
        found = []
        for job in home.jobs[rule]:
            inputs = home.inputs(rule, job)
            if not self._index(job):
                whose = f"for {job.operator}" if job.operator else "outside any operator"
                return [], f"the other has no {job.role} rule {whose}"
            action = _action(job, inputs)
            near = (item for name in sorted(inputs) or [""] for item in self._by_input[action, name].items())
            if other := next((other for theirs, other in near if share_half(inputs, theirs)), None):
                found.append(other)
            elif self._by_input[action, "."]:
                return (
                    [],
                    f"under half of the inputs in common (it tests {', '.join(sorted(inputs)) or 'none'})",
                )
            else:
                what = f"{action.target} = {action.value}" if action.value else action.target
                return [], f"no such rule of the other sets {what}"
        return list(dict.fromkeys(found)), ""

    def _index(self, like: Job) -> bool:
        """File the rules of one operator and role under each of their inputs. False if there are none."""
        rules = self._analysis.by_role.get((like.operator, like.role), [])
        if like[:2] not in self._indexed:
            self._indexed.add(like[:2])
            for rule in rules:
                for job in self._analysis.jobs[rule]:
                    if job[:2] == like[:2]:
                        inputs = self._analysis.inputs(rule, job)
                        for name in (".", *(inputs or [""])):  # "." holds them all
                            self._by_input[_action(job, inputs), name].setdefault(inputs, rule)
        return bool(rules)


def _action(job: Job, inputs: Inputs) -> Job:
    """What an author calls a flag or a derived value is private, as a variable's name is."""
    if job.role == "elaboration" and inputs:
        return job._replace(target="a flag" if job.value else "a derived value", value="")
    return job
