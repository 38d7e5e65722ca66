"""What the Soar rules of a plan that draws lots add to any agent's: options, bids on them, and the draw.

The values are drawn while operators are chosen. The agent then acts, as a program does, by sending them.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Literal, TypeAlias

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import join_path
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.logic import all_of, negation
from knomic.program.statements import Declaration, Program
from knomic.soar.settings import DRAW_SETTINGS, SETTINGS
from knomic.soar.syntax import comment
from knomic.soar.writing.agent_file import shared_blocks
from knomic.soar.writing.auction import auction_blocks
from knomic.soar.writing.commands import Commands
from knomic.soar.writing.elaborations import Elaborations
from knomic.soar.writing.frame import FRAME_NAMES, frame_rules
from knomic.soar.writing.lots import Lots
from knomic.soar.writing.vocabulary import Vocabulary
from samuel.attributes import Attribute, Cells, Kind, members
from samuel.conditions import condition_of, wrapped
from samuel.plan import FAINTEST, HOPELESS, Plan, PlanRule
from samuel.plan_file import otherwise_lines, rule_text, veto_text

Mark: TypeAlias = Literal["veto", "bid", "partial bid"]


def bidding_blocks(plan: Plan) -> Iterator[str]:
    """Comments, settings and one production each."""
    words = Vocabulary(_sending_what_is_drawn(plan), FRAME_NAMES)
    commands, bids = Commands(words), _Bids(plan, words)
    yield f"{SETTINGS}\n{DRAW_SETTINGS}"
    for action in plan.actions:
        yield from bids.blocks(action)
    yield from map(str, commands.applications(t.EPISODE))
    yield from shared_blocks(commands, Elaborations(words))
    least_share = HOPELESS ** (1 / plan.bias) if plan.bias else 0.0
    yield from auction_blocks(plan.bias, least_share, plan.partial_matching, plan.random_rule)
    yield from frame_rules(words, deep=False)


def _sending_what_is_drawn(plan: Plan) -> m.Machine:
    """A grid's values may be of several types. As text, they go in and out unconverted."""
    columns = [Column("sensor", each.name, "text") for each in plan.sensors]
    columns += [Column("action", each.name, "text") for each in plan.actions]
    sends = {each.name: m.Send(t.TRUE, m.Drawn(each.name), t.TRUE, marks=False) for each in plan.actions}
    block = m.Block(actions=[m.Action(name, t.TRUE, [send]) for name, send in sends.items()])
    labels = {wrapped(each): f"wrapped {each.name}" for each in plan.sensors if each.kind == Kind.CYCLIC}
    return m.Machine(Program((), tuple(map(Declaration, columns))), blocks={t.EPISODE: block}, labels=labels)


class _Bids:
    def __init__(self, plan: Plan, vocabulary: Vocabulary) -> None:
        self._plan, self._words = plan, vocabulary
        self._written: set[Hashable] = set()  # Soar drops a repeat, with a warning

    def blocks(self, action: Attribute) -> Iterator[str]:
        plan, operator = self._plan, f"choose-{action.name}"
        rules = sorted((e for e in plan.rules if e.action == action.name), key=lambda rule: -rule.strength)
        vetoes = {_one_line(veto_text(plan, e)): e for e in plan.vetoes if e.action == action.name}
        said = [_one_line(rule_text(plan, rule)) for rule in rules]
        lines = ["selected once a step, with a value drawn from the bids", *vetoes, *said]
        title = f"operator {join_path((operator,))}: repeatable"
        yield "\n".join(map(comment, [title, *(f"  {line}" for line in [*lines, *otherwise_lines(plan)])]))
        for number, (words, veto) in enumerate(vetoes.items(), 1):
            if marking := self._marking(action, veto, veto.conditions, "veto", "never", str(number)):
                yield from (comment(words), marking)
        for number, (words, rule) in enumerate(zip(said, rules, strict=True), 1):
            if marking := self._marking(action, rule, rule.conditions, "bid", str(number)):
                yield from ("\n".join(map(comment, [*rule.note.splitlines(), words])), marking)
        may_all_miss = vetoes or all(rule.conditions for rule in rules)
        if plan.partial_matching and may_all_miss and (misses := list(self._near_misses(action, rules))):
            yield comment(f"Partial matching for {action.name}: its rules again, each less one condition.")
            yield from misses
        yield from map(str, self._lots(action).draw(operator, action.values))

    def _near_misses(self, action: Attribute, rules: list[PlanRule]) -> Iterator[str]:
        for number, rule in enumerate(rules, 1):
            for dropped in sorted(rule.conditions) if len(rule.conditions) > 1 else ():
                rest = {name: cells for name, cells in rule.conditions.items() if name != dropped}
                if bid := self._marking(action, rule, rest, "partial bid", str(number), "without", dropped):
                    yield bid

    def _marking(
        self, action: Attribute, rule: PlanRule, conditions: Mapping[str, Cells], mark: Mark, *name: str
    ) -> str:
        """A production that marks each of the rule's values where the conditions hold. None for a repeat."""
        tested = (each for each in self._plan.sensors if each.name in conditions)
        when = all_of(*(_condition(each, conditions[each.name]) for each in tested))
        strength = None if mark == "veto" else max(rule.strength, FAINTEST)
        if when == t.FALSE or (key := (when, action.name, rule.values, mark, strength)) in self._written:
            return ""
        self._written.add(key)
        lots, values = self._lots(action), [action.values[cell] for cell in members(rule.values)]
        if strength is None:
            return str(lots.veto(name, when, values))
        return str(lots.bid(name, when, values, strength, partial=mark == "partial bid"))

    def _lots(self, action: Attribute) -> Lots:
        return Lots(self._words, action.name, any(veto.action == action.name for veto in self._plan.vetoes))


def _condition(sensor: Attribute, cells: Cells) -> t.Term:
    """Several ranges are said by the gaps between them, which one production can test."""
    condition = condition_of(sensor, cells)
    if sensor.kind == Kind.STRUCTURED or not isinstance(condition, t.Or):
        return condition
    return all_of(condition_of(sensor, sensor.every), negation(condition_of(sensor, sensor.every & ~cells)))


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
