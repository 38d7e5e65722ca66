"""A whole agent: its operators in hierarchy order, then the rules that serve them all.

Above each operator's rules stand its lines of the program, so the file gives its program back.
"""

from collections.abc import Iterable, Iterator, Sequence

from knomic.interfaces.paths import OperatorPath
from knomic.program.lowering import lowered
from knomic.program.printing import closing_lines, operator_lines
from knomic.program.statements import Program
from knomic.program.terms import EPISODE
from knomic.soar.header import LEARN, with_header
from knomic.soar.settings import SETTINGS
from knomic.soar.syntax import comment
from knomic.soar.writing.commands import Commands
from knomic.soar.writing.elaborations import Elaborations
from knomic.soar.writing.frame import FRAME_NAMES, frame_rules
from knomic.soar.writing.switches import Switches
from knomic.soar.writing.vocabulary import Vocabulary

QUOTE = "#|"
"""Opens each comment that is a line of the program."""


def soar_text(program: Program, notes: Sequence[str] = (), maker: str = LEARN) -> str:
    body = "\n\n".join(soar_blocks(program)) + "\n"
    clock = {"step_input": program.step_input, "time_input": program.time_input}
    return with_header(body, program.columns, notes, maker=maker, **clock)


def soar_blocks(program: Program) -> list[str]:
    """Comments, settings and one production each."""
    return [block for _, blocks in soar_sections(program) for block in blocks if block]


def soar_sections(program: Program) -> Iterator[tuple[OperatorPath, list[str]]]:
    """The blocks of each operator. Those that serve them all go under the episode."""
    words = Vocabulary(lowered(program), FRAME_NAMES)
    switches, commands, elaborations = Switches(words), Commands(words), Elaborations(words)
    yield EPISODE, [SETTINGS]
    for path, lines in operator_lines(program).items():
        blocks = [_quoted(lines), *map(str, switches.selection_rules(path))]
        blocks += map(str, commands.applications(path))
        blocks += map(str, switches.goal_rules(path) if path else ())
        yield path, [*blocks, *map(str, elaborations.new_rules())]
    if shared := shared_blocks(commands, elaborations):
        yield EPISODE, shared
    yield EPISODE, [*frame_rules(words, bool(switches.passed_through)), _quoted(closing_lines(program))]


def shared_blocks(commands: Commands, elaborations: Elaborations) -> list[str]:
    """Call it after all other rules have been written, as they ask for what it provides."""
    rules = [*commands.shared_rules(), *elaborations.shared_rules(), *elaborations.new_rules()]
    title = comment("Memory, objects and commands that several operators share")
    return [title, *map(str, rules)] if rules else []


def _quoted(lines: Iterable[str]) -> str:
    """A backslash at the end of a comment would join the next line to it."""
    return "\n".join(f"{QUOTE} {line}" + " ." * line.endswith("\\") for line in lines if line)
