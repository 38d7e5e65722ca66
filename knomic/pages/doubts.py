"""The learner's doubts, each with its operator and the lines that it bears on."""

from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import conjuncts, disjuncts
from knomic.program.words import words
from knomic.showing.agents import DOUBTS, AgentFile
from knomic.showing.switches import ways_of


class PlacedDoubt(NamedTuple):
    kind: str  # "Open:" or "Unexplained:"
    operator: OperatorPath | None
    text: str
    lines: list[s.Statement]  # all that go by a condition that it quotes


def doubts_of(agent: AgentFile) -> list[PlacedDoubt]:
    program, found = agent.program, []
    for kind, _, rest in (note.partition(" ") for note in agent.notes if note.startswith(DOUBTS)):
        named = [path for path in program.by_path if path and rest.startswith(f"{join_path(path)}: ")]
        if not named:
            found.append(PlacedDoubt(kind, None, rest, []))
            continue
        path = max(named, key=lambda each: len(join_path(each)))
        text = rest.removeprefix(f"{join_path(path)}: ")
        found.append(PlacedDoubt(kind, path, text, _quoted_in(text, program.by_path[path], program)))
    return found


def _quoted_in(text: str, operator: s.Operator, program: s.Program) -> list[s.Statement]:
    def written_out(part: object) -> t.Term | None:
        return program.lets[part.name].term if isinstance(part, t.Named) else None

    def is_quoted(condition: t.Term) -> bool:
        tests = (test for each in disjuncts(condition) for test in conjuncts(each))
        forms = (form for test in tests for form in (test, t.rewritten(test, written_out)))
        return any(_spaced(words(form)) in _spaced(text) for form in forms)

    conditions: list[tuple[s.Statement, t.Term]] = [(each, each.when) for each in operator.all(s.Command)]
    conditions += ((way.statement, way.when) for way in ways_of(operator))
    return list({id(line): line for line, condition in conditions if is_quoted(condition)}.values())


def _spaced(text: str) -> str:
    """With a space on each side of every word, so that `x > 2` is not found in `x > 20`."""
    return " " + " ".join(text.replace('"', " ").replace(",", " ").split()) + " "
