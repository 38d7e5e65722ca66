"""A plan whose rules stand in order, so that the first that matches acts. It is a program."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeAlias

from knomic.interfaces.columns import Column, Role
from knomic.interfaces.columns import Kind as ColumnKind
from knomic.interfaces.domain import Domain, Value
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.idle_lines import hidden_cases
from knomic.program.logic import all_of, any_of
from knomic.program.references import actions_named, inputs_read
from samuel.attributes import ANY, Attribute, Cells, Kind, cell_runs, members
from samuel.conditions import condition_of
from samuel.plan import FAINTEST, HOPELESS, Plan, PlanRule, check_names


@dataclass(frozen=True)
class OrderedPlan:
    program: s.Program
    domain: str = ""

    @property
    def rules(self) -> list[s.Command]:
        return [rule for each in self.program.operators for rule in each.all(s.Command)]

    def check_fits(self, domain: Domain) -> None:
        lists = tuple(f"{each.name}." for each in self.program.columns if each.kind == "objects")
        read = sorted(inputs_read(self.program.operators, self.program.lets))
        inputs = (name for name in read if not name.startswith(lists))
        check_names(domain, inputs, (rule.action for rule in self.rules), self.domain)


AnyPlan: TypeAlias = Plan | OrderedPlan


def flat_program(lines: Iterable[s.Statement], declarations: Iterable[s.Declaration]) -> s.Program:
    """Without the cases that are never reached."""
    program = s.Program((s.Operator(t.EPISODE, tuple(lines)),), tuple(declarations))
    return without_hidden_cases(program)


def without_hidden_cases(program: s.Program) -> s.Program:
    hidden = {id(line) for line, _ in hidden_cases(program)}
    operators = (
        replace(each, statements=tuple(line for line in each.statements if id(line) not in hidden))
        for each in program.operators
    )
    return replace(program, operators=tuple(operators)) if hidden else program


def with_used_declarations(program: s.Program) -> s.Program:
    lines = [line for each in program.operators for line in each.statements]
    read, sent = inputs_read(lines, program.lets), set[str]().union(*map(actions_named, lines))
    read |= {f"{name}.id" for name in read}
    used = (e for e in program.declarations if e.column.name in (sent if e.column.role == "action" else read))
    return replace(program, declarations=tuple(used))


def ordered_lines(plan: Plan, listed: Collection[str] = ()) -> Iterator[s.Statement]:
    """The vetoes, and then the rules by strength. They act as the plan does unless it `draws_lots`.

    `listed` are the sensors that read only their own values.
    """
    sensors, actions = ({each.name: each for each in side} for side in (plan.sensors, plan.actions))

    def tests(rule: PlanRule) -> list[t.Term]:
        return [condition_of(sensors[name], cells, name in listed) for name, cells in rule.conditions.items()]

    def values(rule: PlanRule) -> list[t.Term]:
        return [t.Const(actions[rule.action].values[cell]) for cell in members(rule.values)]

    for veto in plan.vetoes:
        when, notes = all_of(*tests(veto)), tuple(veto.note.splitlines())
        for relation, value in _bans(actions[veto.action], veto.values):
            yield s.Veto(veto.action, relation, t.Const(value), when, advice=True, comments=notes)
    for action in plan.actions:
        rules = sorted((e for e in plan.rules if e.action == action.name), key=lambda rule: -rule.strength)
        for rule in rules:
            yield s.Command(
                action.name, middle(values(rule)), all_of(*tests(rule)), comments=(*rule.note.splitlines(),)
            )
        for rule in (each for each in rules if plan.partial_matching and len(each.conditions) > 1):
            all_but_one = combinations(tests(rule), len(rule.conditions) - 1)
            yield s.Command(action.name, middle(values(rule)), any_of(*(all_of(*e) for e in all_but_one)))


def _bans(action: Attribute, cells: Cells) -> Iterator[tuple[t.Relation, Value]]:
    """Forbidden values at either end of a range forbid all beyond the last that is allowed."""
    for run in cell_runs(cells):
        below, above = run[0] > 0, run[-1] < len(action.values) - 1
        if action.kind == Kind.LINEAR and below != above:
            yield (">", action.values[run[0] - 1]) if below else ("<", action.values[run[-1] + 1])
        else:
            yield from (("=", action.values[cell]) for cell in run)


def middle(values: list[t.Term] | tuple[t.Term, ...]) -> t.Term:
    return values[len(values) // 2]


def draws_lots(plan: Plan) -> bool:
    """Whether chance may have a say in what it does."""
    for action in plan.actions:
        rules = [each for each in plan.rules if each.action == action.name]
        covered = any(not each.conditions for each in rules)
        covered = covered and not any(each.action == action.name for each in plan.vetoes)
        if (plan.random_rule and not covered) or any(each.values.bit_count() > 1 for each in rules):
            return True
        for first, second in combinations(rules, 2):
            apart = any(
                not cells & second.conditions.get(name, ANY) for name, cells in first.conditions.items()
            )
            weak, strong = sorted(max(each.strength, FAINTEST) for each in (first, second))
            near = (weak / strong) ** plan.bias >= HOPELESS
            if (
                near
                and first.values != second.values
                and (not apart or (plan.partial_matching and not covered))
            ):
                return True
    return False


def grid_declarations(plan: Plan) -> Iterator[s.Declaration]:
    """An attribute that mixes text with other values has no one type, and is left out."""
    sides: dict[Role, tuple[Attribute, ...]] = {"sensor": plan.sensors, "action": plan.actions}
    for role, attributes in sides.items():
        kinds: dict[ColumnKind, set[type]] = {"bool": {bool}, "text": {str}}
        kinds |= {"int": {int} if role == "action" else set(), "float": {int, float}}
        for each in attributes:
            types, texts = set(map(type, each.values)), [v for v in each.values if isinstance(v, str)]
            if kind := next((kind for kind, allowed in kinds.items() if types <= allowed), None):
                yield s.Declaration(Column(role, each.name, kind), tuple(texts))
