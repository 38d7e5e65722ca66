"""An agent's working memory at one instant, and matching parts of rules against it."""

import operator
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

from knomic.interfaces.domain import Value
from knomic.soar.agent import Agent
from knomic.soar.parsing.model import Constraint, Element, Pattern, Term, is_number, is_variable, term_value
from knomic.soar.stack import selected_operators
from knomic.soar.syntax import literal
from knomic.soar.working_memory import Memory, is_identifier, read_memory

Binding: TypeAlias = dict[Term, Term]

DEPTH = 1000
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class MemorySnapshot:
    """`inputs` are those that the agent was given, which have the digits that Soar does not print."""

    def __init__(self, agent: Agent, inputs: Mapping[str, Value | None]) -> None:
        stack = agent.execute("print --stack")
        self.inputs = inputs
        self.operators = selected_operators(stack)
        self.states: list[Term] = re.findall(r"^ *: +==>S: (\w+)", stack, re.MULTILINE)
        self._printed = agent.execute(f"print --internal --depth {DEPTH} {self.states[-1]}")

    @cached_property
    def _memory(self) -> Memory:
        """Parsed on first use, since a later switch supersedes most snapshots."""
        memory = read_memory(lambda _: self._printed, self.states[-1], DEPTH)
        for name, value in self.inputs.items():
            if isinstance(value, float):
                self._restore(memory, ("io", "input-link", *map(literal, name.split("."))), value)
        return memory

    def matches(self, pattern: Pattern, binding: Binding) -> Iterator[Binding]:
        """Each way in which `pattern` matches, given `binding`."""
        for found in self._join(pattern.elements, pattern.constraints, binding):
            if all(next(self.matches(each, found), None) is None for each in pattern.negations):
                yield found

    def _restore(self, memory: Memory, path: tuple[Term, ...], number: float) -> None:
        holders = self.states[:1]
        for step in path[:-1]:
            holders = [each.value for at in holders for each in memory[at] if each.attribute == step]
        for elements in (memory[holder] for holder in holders):
            for index, each in enumerate(elements):
                if each.attribute == path[-1] and is_number(each.value):
                    elements[index] = each._replace(value=repr(float(literal(number))))

    def _join(
        self, elements: list[Element], waiting: list[Constraint], binding: Binding
    ) -> Iterator[Binding]:
        binding, undecided = dict(binding), []
        for test in waiting:
            if test.relation == "=" and test.subject in binding and is_variable(test.operands[0]):
                binding.setdefault(test.operands[0], binding[test.subject])
            terms = [binding.get(term, term) for term in (test.subject, *test.operands)]
            if any(map(is_variable, terms)):
                undecided.append(test)
            elif not self._holds(test.relation, *terms):
                return
        if not elements:
            yield binding
            return
        element = next((each for each in elements if each.holder in binding), elements[0])
        rest = [each for each in elements if each is not element]
        for holder in [binding[element.holder]] if element.holder in binding else list(self._memory):
            for attribute, value, acceptable, _ in self._memory.get(holder, ()):
                extended = dict(binding)
                if acceptable == element.acceptable and all(
                    (extended.setdefault(term, given) if is_variable(term) else term) == given
                    for term, given in zip(element.terms, (holder, attribute, value), strict=True)
                ):
                    yield from self._join(rest, undecided, extended)

    def _holds(self, relation: str, subject: Term, *operands: Term) -> bool:
        match relation:
            case "state" | "impasse":
                return subject in self.states
            case "=" | "<<":
                return subject in operands
            case "<>":
                return subject not in operands
            case "<=>":
                return _kind(subject) == _kind(operands[0])
            case _ if relation not in ORDERS:  # of semantic memory, which is not read
                return True
        if is_number(subject) != is_number(operands[0]):
            return relation[0] == "<"  # as Soar has it
        return bool(ORDERS[relation](term_value(subject), term_value(operands[0])))


def _kind(term: Term) -> type | None:
    return None if is_identifier(term) else type(term_value(term))
