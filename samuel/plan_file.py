"""Plans as text that a person can read, edit and run again."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from lark import Lark, Tree

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.program.parsing import parse_program
from knomic.support import files
from samuel.attributes import ABSENT, ANY, MOST_CELLS, Attribute, Cells, Kind, Threshold, cell_runs, spaced
from samuel.notation import GRAMMAR, Span, Values, ValueSet, grid_text, located, parse, select, spell
from samuel.ordered import AnyPlan, OrderedPlan
from samuel.plan import GREATEST_BIAS, MOST_RULES, Plan, PlanRule

VERSION = 3
COMPILE, EVOLVE = "samuel compile", "samuel evolve"
_FORMAT_1_OPENING = re.compile(r"samuel-plan 1\n(?:DOMAIN .*\n)?BIAS 10000\.0\n\n")
_FORMAT_1_SEAL = re.compile(r"\n# checksum (\w+): tells whether this file has been edited\n*")
_HEADER = re.compile(r"(?:\s|#[^\n]*+)*+samuel-plan[ \t]+([0-9]{1,9})", re.IGNORECASE)
_PROGRAM = re.compile(r"^[ \t]*PROGRAM[ \t]*$", re.MULTILINE)
_GRAMMAR = r"""
start: "samuel-plan"i NUMBER (domain | bias | sensor | action | rule | veto | otherwise)*
domain: "DOMAIN"i name
bias: "BIAS"i number
sensor: "SENSOR"i name kind (steps | selection | cuts)
action: "ACTION"i name kind (steps | selection)
!kind: "LINEAR"i | "CYCLIC"i | "STRUCTURED"i
steps: number "TO"i number "BY"i number
rule: ("IF"i tests "THEN"i | always) tests ["STRENGTH"i number] ["SPREAD"i number]
veto: ["IF"i tests "THEN"i] "NEVER"i tests
cuts: number "TO"i number "CUT"i "[" ORDER number ("," ORDER number)* "]"
always: "ALWAYS"i
tests: test ("AND"i test)*
test: name (EQUAL | UNEQUAL) (selection | value) | name ORDER number
otherwise: "OTHERWISE"i exploration
!exploration: "partial"i | "random"i
EQUAL: "="
"""


def load_plan(path: str | Path) -> AnyPlan:
    """Read a plan file. One that was cut short is refused."""
    text = files.read_text(Path(path))
    files.check_whole(text, str(path))
    if _is_cut_format_1(text):
        raise KnomicError(
            f"{path} is cut short: it lacks the checksum line that ends a saved plan. Copy or make it again. "
            f"If you removed its end on purpose, add the line: # {files.END_MARK}"
        )
    return parse_plan(text, str(path))


def save_plan(plan: AnyPlan, path: str | Path, force: bool = False, maker: str = "samuel.save_plan") -> None:
    """Write a plan. Without `force`, it replaces only an unedited file of the same `maker`."""
    title, _, body = plan_text(plan).partition("\n")
    files.write_stamped(Path(path), files.stamp(body, maker, title=title), force, _stamp)


def check_replaceable(path: Path, maker: str) -> None:
    files.check_replaceable(path, maker, _stamp)


def _stamp(content: bytes) -> files.Stamp | None:
    return files.text_stamp(content) or _format_1_stamp(content.decode("utf-8-sig", errors="replace"))


def _format_1_stamp(text: str) -> files.Stamp | None:
    """Format 1 ends with a bare checksum. Only practice moves a strength from 1."""
    text = text.replace("\r\n", "\n")
    if not (seal := _FORMAT_1_SEAL.search(text)):
        return None
    practised = re.search(r"  STRENGTH (?!1\.0$)", text, re.MULTILINE)
    intact = seal.end() == len(text) and seal[1] == f"{crc32(text[: seal.start()].encode()):08x}"
    return files.Stamp(EVOLVE if practised else COMPILE, intact)


def _is_cut_format_1(text: str) -> bool:
    """Whether a plan is laid out just as a saved one was, and has none of the lines that end one."""
    if not _FORMAT_1_OPENING.match(text) or re.search(rf"(?i)# checksum|otherwise|{files.END_MARK}", text):
        return False
    whole_lines = text.split("\n")[4:-1]
    saved_line = r"|(SENSOR|ACTION|#) .*|IF (?!.* THEN ).*|(THEN|ALWAYS) .*  STRENGTH \d[.e].*"
    return all(re.fullmatch(saved_line, line) for line in whole_lines)


def is_plan(text: str) -> bool:
    return _HEADER.match(text) is not None


def plan_text(plan: AnyPlan) -> str:
    """In the earliest format that holds it."""
    domain = [f"DOMAIN {spell(plan.domain)}"] if plan.domain else []
    if isinstance(plan, OrderedPlan):
        return "\n".join([f"samuel-plan {VERSION}", *domain, "PROGRAM", "", str(plan.program)])
    version = VERSION if plan.vetoes or any(each.cuts for each in plan.sensors) else 2
    lines = [f"samuel-plan {version}", *domain, f"BIAS {plan.bias}", ""]
    for word, attributes in (("SENSOR", plan.sensors), ("ACTION", plan.actions)):
        lines += [f"{word} {spell(each.name)} {each.kind.name} {grid_text(each)}" for each in attributes]
    for rules, text in ((plan.vetoes, veto_text), (plan.rules, rule_text)):
        for rule in rules:
            lines += ["", *(f"# {line}" for line in rule.note.splitlines()), text(plan, rule)]
    return "\n".join([*lines, *([] if plan.strict else ["", *otherwise_lines(plan)]), ""])


def otherwise_lines(plan: Plan) -> list[str]:
    return ["OTHERWISE partial"] * plan.partial_matching + ["OTHERWISE random"] * plan.random_rule


def rule_text(plan: Plan, rule: PlanRule) -> str:
    opening, action = _sides(plan, rule)
    spread = f"  SPREAD {rule.spread}" if rule.spread else ""
    return f"{opening or 'ALWAYS '}{action}  STRENGTH {rule.strength}{spread}"


def veto_text(plan: Plan, veto: PlanRule) -> str:
    return "NEVER ".join(_sides(plan, veto))


def _sides(plan: Plan, rule: PlanRule) -> tuple[str, str]:
    tested = (sensor for sensor in plan.sensors if sensor.name in rule.conditions)
    tests = " AND ".join(_test_text(sensor, rule.conditions[sensor.name]) for sensor in tested)
    action = _test_text(next(each for each in plan.actions if each.name == rule.action), rule.values)
    return tests and f"IF {tests}\nTHEN ", action


def _test_text(attribute: Attribute, cells: Cells) -> str:
    ranged = attribute.cuts and attribute.kind == Kind.LINEAR and not cells >> ABSENT
    if ranged and cells != attribute.every and len(runs := cell_runs(cells)) == 1:
        sides = ((runs[0][0] - 1, True), (runs[0][-1], False))
        bounds = [(Threshold.at(attribute.cuts[k]), up) for k, up in sides if 0 <= k < len(attribute.cuts)]
        return " AND ".join(f"{spell(attribute.name)} {e.relation(up)} {e.number}" for e, up in bounds)
    selection = select(attribute, cells)
    first, *rest = selection.items
    return f"{spell(attribute.name)} = {selection if rest or isinstance(first, Span) else spell(first)}"


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR + GRAMMAR, parser="lalr", propagate_positions=True, maybe_placeholders=True)


def parse_plan(text: str, source: str = "The plan") -> AnyPlan:
    if not (header := _HEADER.match(text)):
        raise KnomicError(f"{source} is not a plan: it does not open with 'samuel-plan {VERSION}'.")
    if not 1 <= int(header[1]) <= VERSION:
        raise KnomicError(f"{source} is in plan format {header[1]}, and this release reads up to {VERSION}.")
    opening = _PROGRAM.search(text) if int(header[1]) > 2 else None
    statements = (
        Values().transform(parse(_parser(), text[: opening and opening.start()], source)).children[1:]
    )
    if opening:
        return _ordered(statements, "\n" * text.count("\n", 0, opening.end()) + text[opening.end() :], source)
    declared: dict[str, dict[str, Attribute]] = {"sensor": {}, "action": {}}
    rules: list[PlanRule] = []
    vetoes: list[PlanRule] = []
    options: dict[str, Any] = {}
    otherwise = {"partial"} if int(header[1]) == 1 else set()  # format 1 always matches in part
    for statement in sorted(statements, key=lambda each: each.data in ("rule", "veto")):
        with located(f"{source}, line {statement.meta.line}"):
            parts = statement.children
            match statement.data:
                case "rule":
                    rules += _rules(declared["sensor"], declared["action"], *parts)
                case "veto":
                    vetoes += _rules(declared["sensor"], declared["action"], *parts)
                case "otherwise":
                    otherwise.add(parts[0].children[0].lower())
                case "domain":
                    options["domain"] = parts[0]
                case "bias":
                    options["bias"] = _within("BIAS", parts[0], GREATEST_BIAS)
                case section:
                    if parts[0] in declared[section]:
                        raise KnomicError(f"The {section} {parts[0]} is declared twice.")
                    declared[section][parts[0]] = _attribute(*parts)
    if not declared["action"]:
        raise KnomicError(f"{source} declares no ACTION.")
    if (count := len(rules) + len(vetoes)) > MOST_RULES:
        raise KnomicError(f"{source} has {count:,} rules, and the limit is {MOST_RULES:,}.")
    options["vetoes"] = tuple(vetoes)
    options |= {"partial_matching": "partial" in otherwise, "random_rule": "random" in otherwise}
    return Plan(
        tuple(declared["sensor"].values()), tuple(declared["action"].values()), tuple(rules), **options
    )


def _ordered(statements: list[Tree[Any]], text: str, source: str) -> OrderedPlan:
    for each in (each for each in statements if each.data != "domain"):
        raise KnomicError(f"{source}, line {each.meta.line}: only DOMAIN may stand above PROGRAM.")
    program = parse_program(files.unstamped(text), source, strict=True)
    return OrderedPlan(program, str(statements[-1].children[0]) if statements else "")


def _attribute(name: str, kind: Tree[Any], grid: Any) -> Attribute:
    values: tuple[Value, ...]
    if not isinstance(grid, ValueSet) and grid.data == "cuts":
        low, high, *cuts = grid.children
        if str(kind.children[0]).upper() == Kind.STRUCTURED.name or not -1e300 < low <= high < 1e300:
            raise KnomicError(
                f"Only numbers that run from one up to another can be CUT, and {name} does not."
            )
        edges = (_threshold(*pair).edge for pair in zip(cuts[::2], cuts[1::2], strict=True))
        return Attribute.cut(name, Kind[str(kind.children[0]).upper()], (float(low), float(high)), edges)
    if isinstance(grid, ValueSet):
        values = tuple(item for item in grid.items if not (item is None or isinstance(item, Span)))
        if len(values) < len(grid.items):
            raise KnomicError(f"List the values of {name} one by one, or write FIRST TO LAST BY STEP.")
    else:
        first, last, step = grid.children
        steps = (last - first) / step if 0 < step < 1e300 else -1
        if not 0 <= steps < MOST_CELLS or abs(steps - round(steps)) > 1e-6:
            raise KnomicError(
                f"{name} must rise from {first} to {last} in 0 to {MOST_CELLS - 1} whole steps."
            )
        values = spaced(first, step, round(steps) + 1)
    return Attribute(name, Kind[str(kind.children[0]).upper()], values)


def _rules(
    sensors: dict[str, Attribute],
    actions: dict[str, Attribute],
    tests: Tree[Any] | None,
    commands: Tree[Any],
    strength: float | None = None,
    spread: float | None = None,
) -> Iterator[PlanRule]:
    """One rule for each action that the statement sets."""
    conditions = {name: cells for name, cells in _cells("SENSOR", sensors, tests).items() if cells != ANY}
    strength = _within("STRENGTH", 1.0 if strength is None else strength, 1)
    for name, values in _cells("ACTION", actions, commands).items():
        if values & ~actions[name].every:
            raise KnomicError(f"The action {name} cannot be absent.")
        yield PlanRule(conditions, name, values, strength, _within("SPREAD", spread or 0.0, 1))


def _cells(word: str, attributes: dict[str, Attribute], tests: Any) -> dict[str, Cells]:
    found: dict[str, Cells] = {}
    for test in tests.children if tests else ():
        name, relation, written = test.children
        if name not in attributes:
            raise KnomicError(f"The plan declares no {word} {name!r}. {suggestion(name, attributes)}")
        if relation.type == "ORDER":
            cells = _above(attributes[name], _threshold(relation, written))
        else:
            cells = (written if isinstance(written, ValueSet) else ValueSet((written,))).cells(
                attributes[name]
            )
        inside = relation in ("=", ">", ">=")
        found[name] = found.get(name, ANY) & (cells if inside else attributes[name].every & ~cells)
        if not found[name]:
            raise KnomicError(f"No value of {name} fits this rule.")
    return found


def _threshold(relation: str, number: float) -> Threshold:
    return Threshold(number, relation in (">", "<="))


def _above(attribute: Attribute, threshold: Threshold) -> Cells:
    if attribute.kind != Kind.LINEAR or threshold.edge not in attribute.edges:
        raise KnomicError(
            f"No cell of {attribute.name} begins at {threshold.relation(True)} {threshold.number}. "
            "Add that to the CUT of its SENSOR line, or list its values, as in [1..5]."
        )
    first = attribute.edges.index(threshold.edge) + 1
    return attribute.every >> first << first


def _within(word: str, number: float, most: int) -> float:
    if not 0 <= number <= most:
        raise KnomicError(f"{word} runs from 0 to {most:,}, and {number} is outside that.")
    return float(number)
