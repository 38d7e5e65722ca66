"""The Soar rules of a plan that draws lots, which no program can: options, bids on them, and the draw."""

from collections.abc import Iterator, Mapping

from knomic.interfaces.paths import join_path
from knomic.program.naming import Names
from knomic.program.statements import STEP_INPUT, command_of
from knomic.soar.settings import DRAW_SETTINGS, SETTINGS
from knomic.soar.syntax import attribute_path, comment, literal, rule_name
from samuel.attributes import Attribute, Cells, Kind, members
from samuel.exporting.auction import auction_blocks
from samuel.exporting.readings import one_of, sensor_tests, wrapping
from samuel.plan import FAINTEST, Plan, PlanRule
from samuel.plan_file import otherwise_lines, rule_text, veto_text


def bidding_blocks(plan: Plan) -> list[str]:
    """Comments, settings and one production each."""
    return [block for block in _Writer(plan).blocks() if block]


class _Writer:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names = Names()
        self._bodies: set[str] = set()
        inputs = [STEP_INPUT, *(sensor.name for sensor in plan.sensors)]
        self._parents = {name for name in inputs if any(other.startswith(f"{name}.") for other in inputs)}

    def blocks(self) -> Iterator[str]:
        plan = self._plan
        yield f"{SETTINGS}\n{DRAW_SETTINGS}"
        ranked = sorted(plan.rules, key=lambda rule: -rule.strength)
        rules = {action: [rule for rule in ranked if rule.action == action.name] for action in plan.actions}
        commands: dict[str, list[str]] = {}
        for action in plan.actions:
            commands.setdefault(command_of(action.name), []).append(action.name)
        for action in plan.actions:
            yield from self._action(action, rules[action], alone=len(commands[command_of(action.name)]) == 1)
        for command, parts in commands.items():
            yield from self._assembly(command, parts) if len(parts) > 1 else ()
        for action in plan.actions if plan.partial_matching else ():
            yield from self._near_misses(action, rules[action])
        for sensor in plan.sensors:
            if sensor.kind == Kind.CYCLIC and any(
                sensor.name in e.conditions for e in plan.rules + plan.vetoes
            ):
                yield comment(f"{sensor.name} is cyclic, with a period of {sensor.period:.12g}.")
                yield self._production(("wrap", sensor.name), wrapping(sensor))
        yield from auction_blocks(plan)

    def _production(self, name: tuple[str, ...], body: str) -> str:
        """Nothing for a repeat, which Soar would drop with a warning."""
        if body in self._bodies:
            return ""
        self._bodies.add(body)
        return f"sp {{{self._names.take(rule_name('plan', *name))}\n{body}}}"

    def _words(self, rule: PlanRule) -> str:
        return rule_text(self._plan, rule).replace("\n", " ")

    def _action(self, action: Attribute, rules: list[PlanRule], alone: bool) -> Iterator[str]:
        operator, name = f"choose-{action.name}", literal(action.name)
        vetoes = {
            veto_text(self._plan, e).replace("\n", " "): e
            for e in self._plan.vetoes
            if e.action == action.name
        }
        lines = ["selected once a step, with a value drawn from the bids", *vetoes, *map(self._words, rules)]
        lines += otherwise_lines(self._plan)
        title = f"operator {join_path((operator,))}: repeatable"
        yield "\n".join(map(comment, [title, *(f"  {line}" for line in lines)]))
        for number, (words, veto) in enumerate(vetoes.items(), 1):
            body = self._on_options(action, veto, veto.conditions, "", "^forbidden true")
            if production := self._production((action.name, "never", str(number)), body):
                yield from (comment(words), production)
        for number, rule in enumerate(rules, 1):
            body = self._bid(action, rule, rule.conditions, "bid")
            if production := self._production((action.name, str(number)), body):
                yield from ("\n".join(map(comment, [*rule.note.splitlines(), self._words(rule)])), production)
        options = "".join(
            f"\n   (<options> ^{name} <option-{cell}>) (<option-{cell}> ^value {literal(value)})"
            for cell, value in enumerate(action.values, 1)
        )
        yield self._production((action.name, "options"), f"   (state <s> ^options <options>)\n-->{options}")
        yield self._production(
            (action.name, "select"),
            f"""\
   (state <s> ^options.{name} <option> ^round <round>)
   (<round> -^drawn {name})
   (<option> ^value <value> ^odds <odds>)
-->
   (<s> ^operator <o> + = <odds>)
   (<o> ^name {literal(operator)} ^value <value>)""",
        )
        head, place = literal(command_of(action.name)), _place(action.name)
        if alone:
            owner, made = "^io.output-link <out>", f"(<out> ^{head}.{attribute_path(place)} <value>)"
        else:
            inner, _, leaf = f"{command_of(action.name)}.{place}".rpartition(".")
            owner, made = f"^round.draft.{attribute_path(inner)} <part>", f"(<part> ^{literal(leaf)} <value>)"
            made += f"\n   (<round> ^pending {head})"
        yield self._production(
            (action.name, "apply"),
            f"""\
   (state <s> ^operator <o> ^round <round> {owner})
   (<o> ^name {literal(operator)} ^value <value>)
-->
   (<round> ^drawn {name})
   {made}""",
        )

    def _bid(self, action: Attribute, rule: PlanRule, conditions: Mapping[str, Cells], bid: str) -> str:
        allowed = " -^forbidden" * any(veto.action == action.name for veto in self._plan.vetoes)
        made = f"^{bid} {literal(float(max(rule.strength, FAINTEST)))}"
        return self._on_options(action, rule, conditions, allowed, made)

    def _on_options(
        self, action: Attribute, rule: PlanRule, conditions: Mapping[str, Cells], test: str, made: str
    ) -> str:
        """The body of a rule that marks each of the rule's values, where the conditions hold."""
        links: dict[str, None] = {}
        clauses = []
        for sensor in (each for each in self._plan.sensors if each.name in conditions):
            if tests := sensor_tests(sensor, conditions[sensor.name], self._parents):
                owner, link = (
                    ("<wrapped>", "wrapped") if sensor.kind == Kind.CYCLIC else ("<in>", "io.input-link")
                )
                links[f" ^{link} {owner}"] = None
                clauses.append(f"   ({owner} {' '.join(tests)})\n")
        return f"""\
   (state <s> ^options.{literal(action.name)} <option>{"".join(links)})
{"".join(clauses)}   (<option> ^value {one_of([action.values[cell] for cell in members(rule.values)])}{test})
-->
   (<option> {made})"""

    def _near_misses(self, action: Attribute, rules: list[PlanRule]) -> Iterator[str]:
        vetoed = any(veto.action == action.name for veto in self._plan.vetoes)
        if not (vetoed or all(rule.conditions for rule in rules)) or all(
            len(rule.conditions) < 2 for rule in rules
        ):
            return  # one rule always matches, or none can match in part
        yield comment(f"Partial matching for {action.name}: its rules again, each less one condition.")
        for number, rule in enumerate(rules, 1):
            for dropped in sorted(rule.conditions) if len(rule.conditions) > 1 else ():
                rest = {name: cells for name, cells in rule.conditions.items() if name != dropped}
                body = self._bid(action, rule, rest, "partial-bid")
                yield self._production((action.name, str(number), "without", dropped), body)

    def _assembly(self, command: str, parts: list[str]) -> Iterator[str]:
        """The parts of one command are drawn into a draft, which goes out whole."""
        head, operator = literal(command), literal(f"send-{command}")
        paths = [(command, *_place(part).split(".")) for part in parts]
        objects = sorted({path[:depth] for path in paths for depth in range(len(path))})
        made = "".join(
            f"\n   (<part-{objects.index(path[:-1])}> ^{literal(path[-1])} <part-{number}>)"
            for number, path in enumerate(objects)
            if path
        )
        yield comment(f"The parts of {command} go out as one command, when all have been drawn.")
        yield self._production(
            (command, "draft"), f"   (state <s> ^round <round>)\n-->\n   (<round> ^draft <part-0>){made}"
        )
        yield self._production(
            (command, "send", "select"),
            f"""\
   (state <s> ^round.pending {head})
-->
   (<s> ^operator <o> + < =)
   (<o> ^name {operator})""",
        )
        yield self._production(
            (command, "send", "apply"),
            f"""\
   (state <s> ^operator.name {operator} ^round <round> ^io.output-link <out>)
   (<round> ^draft.{head} <command>)
-->
   (<round> ^pending {head} -)
   (<out> ^{head} <command>)""",
        )


def _place(action: str) -> str:
    """The path from an action's command to its value."""
    return action.partition(".")[2] if "." in action else "value"
