"""Application rules: those that put commands on the output link."""

from collections.abc import Iterator, Sequence

from knomic.knowledge.conditions import inputs_of, parts_of
from knomic.knowledge.operators import IDLE, Action, Operator, Timing, command_of
from knomic.knowledge.terms import Call, LastSent, SinceSent, Sum, Term, Wrap
from knomic.soar.emit.rule import Rule
from knomic.soar.emit.vocabulary import Vocabulary
from knomic.soar.syntax import attribute_path, literal


class Commands:
    """Writes each operator's application rules.

    The parts of a command go out from one rule where they always come together. Otherwise each part is
    drafted on the top state, and `assembly` makes one command of those that were.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary
        self._drafted: set[str] = set()
        self._integers = {
            c.name for c in vocabulary.knowledge.columns if c.role == "action" and c.kind == "int"
        }

    def applications(self, operator: Operator) -> Iterator[Rule]:
        for command in dict.fromkeys(command_of(action.name) for action in operator.actions):
            parts = [action for action in operator.actions if command_of(action.name) == command]
            if self._come_together(parts):
                for case in range(len(parts[0].cases)):
                    rule, values = self._application(operator, command, parts, case)
                    _build(rule, rule.output_link, {_place(name): value for name, value in values.items()})
                    yield rule
                continue
            for part in parts:
                self._drafted.add(part.name)
                for case in range(len(part.cases)):
                    rule, values = self._application(operator, part.name, [part], case)
                    rule.make(
                        rule.top, f"^pending {literal(command)} ^{self._draft(part.name)} {values[part.name]}"
                    )
                    yield rule

    def assembly(self) -> Iterator[Rule]:
        for command in sorted(set(map(command_of, self._drafted))):
            names = sorted(name for name in self._drafted if command_of(name) == command)
            rule = Rule(self._words, "assemble", command, on_top=True, persistent=True)
            rule.test("<s>", f"^pending {literal(command)}")
            rule.make("<s>", f"^pending {literal(command)} -")
            _build(rule, rule.output_link, dict.fromkeys(map(_place, names), ""))
            yield rule
            for name in names:
                rule = Rule(self._words, "assemble", name, on_top=True, persistent=True)
                _, *inner, leaf = _place(name)
                rule.test("<s>", f"^{self._draft(name)} <value>", f"-^pending {literal(command)}")
                rule.test(rule.output_link, f"^{literal(command)} <command>")
                rule.test(
                    "<command>", "-^status", *([f"^{attribute_path('.'.join(inner))} <part>"] * bool(inner))
                )
                rule.make("<part>" if inner else "<command>", f"^{literal(leaf)} <value>")
                rule.make("<s>", f"^{self._draft(name)} <value> -")
                yield rule

    def _draft(self, action: str) -> str:
        return self._words.label(("draft", action), f"next {action}")

    def _come_together(self, parts: Sequence[Action]) -> bool:
        shapes = {(part.timing, tuple(case.when for case in part.cases)) for part in parts}
        needs = {frozenset(inputs_of(part) & self._words.knowledge.sometimes_absent) for part in parts}
        return len(shapes) == len(needs) == 1

    def _application(
        self, operator: Operator, title: str, parts: Sequence[Action], case: int
    ) -> tuple[Rule, dict[str, str]]:
        """A rule with all but its command, and the value of each part."""
        words, path, timing = self._words, operator.path, parts[0].timing
        rule = Rule(words, *words.rule_prefix(path), "apply", title, persistent=path[-1] == IDLE)
        if path[-1] == IDLE:
            rule.test("<s>", "-^operator", f"^{words.key_attribute} {words.key(path[:-1])}")
            run = rule.run_of(path)
        else:
            run = "<run>"
            rule.test("<s>", "^operator <o>")
            rule.test("<o>", f"^{words.key_attribute} {words.key(path)}", "^run <run>")
        rule.require(parts[0].cases[case].when)
        terms = {part.name: part.cases[case].value for part in parts}

        if timing == Timing.ONCE:
            rule.test(run, f"-^sent {literal(title)}")
            rule.make(run, f"^sent {literal(title)}")
        elif timing == Timing.EVERY_STEP:
            step = rule.step
            if any(isinstance(each, LastSent | SinceSent) for each in parts_of(parts)):
                already = rule.negation()  # sending changes what the rule tests, so it could match again
                already.test(_sent(already, parts[0].name), f"^step {step}")
                rule.forbid(already)
        else:
            bound = {name: rule.value(term) for name, term in terms.items()}
            unchanged = rule.negation()
            for name, value in bound.items():
                in_this_run = [f"^run {run}"] * (timing == Timing.ON_ENTRY_AND_CHANGE)
                unchanged.test(_sent(unchanged, name), f"^value {value}", *in_this_run)
            rule.forbid(unchanged)

        for name in sorted(words.tracked & terms.keys()):
            record = rule.variable("record")
            rule.make(rule.top, f"^sent {record}")
            rule.make(record, f"^action {literal(name)}", f"^value {rule.expression(terms[name])}")
            rule.make(record, f"^run {run}", f"^step {rule.step}", f"^time {rule.time}")
        return rule, {name: self._typed(rule, name, term) for name, term in terms.items()}

    def _typed(self, rule: Rule, action: str, term: Term) -> str:
        value = rule.expression(term)
        whole = action in self._integers and isinstance(term, Sum | Call | Wrap)
        if whole and isinstance(term, Sum) and isinstance(term.offset, int):  # rounding would lose digits
            return f"(int {value})"
        return f"(int (round-off {value} 1.0))" if whole else value


def _sent(rule: Rule, action: str) -> str:
    record = rule.variable("sent")
    rule.test(rule.top, f"^sent {record}")
    rule.test(record, f"^action {literal(action)}")
    return record


def _place(action: str) -> tuple[str, ...]:
    """The attributes from the output link to an action's value."""
    return tuple(action.split(".")) if "." in action else (action, "value")


def _build(rule: Rule, owner: str, values: dict[tuple[str, ...], str]) -> None:
    """Make a tree of values with one object for each shared prefix. An empty value makes only the objects."""
    if len(values) == 1 and all(values.values()):
        [(place, value)] = values.items()
        rule.make(owner, f"^{'.'.join(map(literal, place))} {value}")
        return
    for head in dict.fromkeys(place[0] for place in values):
        if values.get((head,)):
            rule.make(owner, f"^{literal(head)} {values[head,]}")
        if below := {place[1:]: value for place, value in values.items() if place[0] == head and place[1:]}:
            child = rule.variable(head)
            rule.make(owner, f"^{literal(head)} {child}")
            _build(rule, child, below)
