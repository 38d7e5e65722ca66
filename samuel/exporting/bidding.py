"""What the Soar rules of a plan that draws lots add to any agent's: options, bids on them, and the draw.

The values are drawn while operators are chosen. The agent then acts, as a program does, by sending them.
"""

from collections.abc import Iterator, Mapping

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import join_path
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.logic import all_of, negation
from knomic.program.statements import Declaration, Program
from knomic.soar.settings import DRAW_SETTINGS, SETTINGS
from knomic.soar.syntax import comment, literal
from knomic.soar.writing.agent_file import shared_blocks
from knomic.soar.writing.commands import Commands
from knomic.soar.writing.elaborations import Elaborations
from knomic.soar.writing.frame import FRAME_NAMES, frame_rules
from knomic.soar.writing.rule import Rule
from knomic.soar.writing.vocabulary import Vocabulary
from samuel.attributes import Attribute, Cells, Kind, members
from samuel.conditions import condition_of, wrapped
from samuel.exporting.auction import auction_blocks
from samuel.plan import FAINTEST, Plan, PlanRule
from samuel.plan_file import otherwise_lines, rule_text, veto_text


def bidding_blocks(plan: Plan) -> Iterator[str]:
    """Comments, settings and one production each."""
    words = Vocabulary(_sending_what_is_drawn(plan), FRAME_NAMES)
    commands, bids = Commands(words), _Bids(plan, words)
    yield f"{SETTINGS}\n{DRAW_SETTINGS}"
    for action in plan.actions:
        yield from bids.blocks(action)
    yield from map(str, commands.applications(t.EPISODE))
    yield from shared_blocks(commands, Elaborations(words))
    yield from auction_blocks(plan)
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
        self._written: set[tuple[t.Term, str, Cells, str]] = set()  # Soar drops a repeat, with a warning

    def blocks(self, action: Attribute) -> Iterator[str]:
        plan, operator = self._plan, f"choose-{action.name}"
        rules = sorted((e for e in plan.rules if e.action == action.name), key=lambda rule: -rule.strength)
        vetoes = {_one_line(veto_text(plan, e)): e for e in plan.vetoes if e.action == action.name}
        said = [_one_line(rule_text(plan, rule)) for rule in rules]
        lines = ["selected once a step, with a value drawn from the bids", *vetoes, *said]
        title = f"operator {join_path((operator,))}: repeatable"
        yield "\n".join(map(comment, [title, *(f"  {line}" for line in [*lines, *otherwise_lines(plan)])]))
        for number, (words, veto) in enumerate(vetoes.items(), 1):
            if marking := self._marking(action, veto, veto.conditions, "forbidden", "never", str(number)):
                yield from (comment(words), marking)
        for number, (words, rule) in enumerate(zip(said, rules, strict=True), 1):
            if marking := self._marking(action, rule, rule.conditions, "bid", str(number)):
                yield from ("\n".join(map(comment, [*rule.note.splitlines(), words])), marking)
        may_all_miss = vetoes or all(rule.conditions for rule in rules)
        if plan.partial_matching and may_all_miss and (misses := list(self._near_misses(action, rules))):
            yield comment(f"Partial matching for {action.name}: its rules again, each less one condition.")
            yield from misses
        yield from map(str, self._draw(action, operator))

    def _near_misses(self, action: Attribute, rules: list[PlanRule]) -> Iterator[str]:
        for number, rule in enumerate(rules, 1):
            for dropped in sorted(rule.conditions) if len(rule.conditions) > 1 else ():
                rest = {name: cells for name, cells in rule.conditions.items() if name != dropped}
                if bid := self._marking(action, rule, rest, "partial-bid", str(number), "without", dropped):
                    yield bid

    def _marking(
        self, action: Attribute, rule: PlanRule, conditions: Mapping[str, Cells], mark: str, *name: str
    ) -> str:
        """A production that marks each of the rule's values where the conditions hold. None for a repeat."""
        tested = (each for each in self._plan.sensors if each.name in conditions)
        when = all_of(*(_condition(each, conditions[each.name]) for each in tested))
        is_bid = mark != "forbidden"
        made = f"^{mark} {literal(float(max(rule.strength, FAINTEST)) if is_bid else True)}"
        if when == t.FALSE or (key := (when, action.name, rule.values, made)) in self._written:
            return ""
        self._written.add(key)
        values = [literal(action.values[cell]) for cell in members(rule.values)]
        production = self._rule(action, *name)
        option = production.bind("option", "<s>", f"options.{literal(action.name)}")
        production.require(when, defining=True)
        production.test(option, f"^value << {' '.join(values)} >>" if values[1:] else f"^value {values[0]}")
        if is_bid and any(veto.action == action.name for veto in self._plan.vetoes):
            production.test(option, "-^forbidden")
        production.make(option, made)
        return str(production)

    def _draw(self, action: Attribute, operator: str) -> Iterator[Rule]:
        name, identity = literal(action.name), f"^name {literal(operator)} ^value <value>"
        options = self._rule(action, "options")
        options.test("<s>", "^options <options>")
        for number, value in enumerate(action.values, 1):
            options.make("<options>", f"^{name} <option-{number}>")
            options.make(f"<option-{number}>", f"^value {literal(value)}")
        select = self._rule(action, "select")
        select.test(select.drawn, f"-^{name}")
        select.test("<s>", f"^options.{name} <option>")
        select.test("<option>", "^value <value>", "^odds <odds>")
        select.make("<s>", "^operator <o> + = <odds>")
        select.make("<o>", identity)
        apply = self._rule(action, "apply")
        apply.test("<s>", "^operator <o>")
        apply.test("<o>", identity)
        apply.make(apply.drawn, f"^{name} <value>")
        yield from (options, select, apply)

    def _rule(self, action: Attribute, *name: str) -> Rule:
        return Rule(self._words, "plan", action.name, *name, on_top=True)


def _condition(sensor: Attribute, cells: Cells) -> t.Term:
    """Several ranges are said by the gaps between them, which one production can test."""
    condition = condition_of(sensor, cells)
    if sensor.kind == Kind.STRUCTURED or not isinstance(condition, t.Or):
        return condition
    return all_of(condition_of(sensor, sensor.every), negation(condition_of(sensor, sensor.every & ~cells)))


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
