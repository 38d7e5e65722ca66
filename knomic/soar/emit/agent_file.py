"""A whole learned agent: its operators in hierarchy order, then the rules that serve them all."""

from collections.abc import Iterator

from knomic.interfaces.paths import OperatorPath, join_path
from knomic.knowledge.conditions import Achieved, Conjunction, Underway, may_coincide
from knomic.knowledge.operators import GoalClass, Knowledge, Operator
from knomic.knowledge.words import operator_words
from knomic.program.statements import STEP_INPUT, TIME_INPUT
from knomic.soar.emit.commands import Commands
from knomic.soar.emit.frame import FRAME_NAMES, frame_rules
from knomic.soar.emit.memory import Memory
from knomic.soar.emit.rule import Rule
from knomic.soar.emit.vocabulary import Vocabulary, slug
from knomic.soar.settings import SETTINGS
from knomic.soar.syntax import comment, literal


def emit(knowledge: Knowledge, step_input: str = STEP_INPUT, time_input: str = TIME_INPUT) -> list[str]:
    """The blocks of a rule file: comments, commands and one production each."""
    words = Vocabulary(knowledge, step_input, time_input, FRAME_NAMES)
    commands, memory = Commands(words), Memory(words)
    blocks = [SETTINGS]
    for operator in knowledge.operators.values():
        title = f"operator {join_path(operator.path)}: {operator.goal_class}"
        lines = [title, *(f"  {line}" for line in operator_words(operator, knowledge.classic))]
        blocks.append("\n".join(map(comment, lines)))
        blocks += map(str, _selections(words, operator))
        blocks += map(str, commands.applications(operator))
        blocks += map(str, _goals(words, operator))
        blocks += map(str, _removals(words, operator))
        blocks += map(str, memory.new_rules())
    if served := [*commands.assembly(), *memory.shared_rules()]:
        blocks += [comment("Memory and commands that several operators share"), *map(str, served)]
    return blocks + frame_rules(words)


def _selections(words: Vocabulary, operator: Operator) -> Iterator[Rule]:
    path, selections = operator.path, _distinct(operator.selections)
    for selection in selections:
        rule = Rule(words, *words.rule_prefix(path), "select", on_top=len(path) == 1)
        if len(path) > 1:
            rule.test("<s>", f"^{words.key_attribute} {words.key(path[:-1])}")
        rule.require(selection)
        overlaps = any(each is not selection and may_coincide(each, selection) for each in selections)
        rule.make("<s>", "^operator <o> +" + " =" * overlaps)
        identity = [f"^id {words.key(path)}"] * (words.key_attribute == "id")
        rule.make("<o>", f"^name {literal(path[-1])}", *identity, f"^depth {len(path)}")
        yield rule


def _goals(words: Vocabulary, operator: Operator) -> Iterator[Rule]:
    standing = words.knowledge.classic and operator.goal_class == GoalClass.MAINTAIN
    for goal in _distinct(operator.goals):
        rule = Rule(words, *words.rule_prefix(operator.path), "goal", on_top=True)
        implied = not words.knowledge.classic and any(
            isinstance(each, Achieved) and _within(each.operator, operator.path) for each in goal
        )
        rule.require(goal if standing or implied else (Underway((operator.path,)), *goal))
        rule.make("<s>", f"^achieved {words.key(operator.path)}")
        yield rule


def _distinct(disjunction: list[Conjunction]) -> list[Conjunction]:
    """Soar drops a rule that repeats another."""
    return list({frozenset(each): each for each in disjunction}.values())


def _within(inner: OperatorPath, outer: OperatorPath) -> bool:
    return inner[: len(outer)] == outer


def _removals(words: Vocabulary, operator: Operator) -> Iterator[Rule]:
    """A removal operator works in the bottom state, where it displaces nothing."""
    key, name = words.key(operator.path), f"remove-{slug(' '.join(words.rule_prefix(operator.path)))}-goal"
    for removal in operator.removals:
        rule = Rule(words, name, "select")
        rule.test("<s>", f"^{words.key_attribute} <here>")
        rule.test(rule.top, "-^running.parent <here>", f"^achieved {key}")
        rule.require(removal)
        rule.make("<s>", "^operator <o> + > =")
        rule.make("<o>", f"^name {name}", f"^removes {key}")
        yield rule
    if operator.removals:
        rule = Rule(words, name, "apply")
        rule.test("<s>", "^operator <o>")
        rule.test("<o>", f"^name {name}", f"^removes {key}")
        rule.make(rule.top, f"^achieved {key} -")
        yield rule
