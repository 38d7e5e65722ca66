"""An overview for the terminal. Users' text is shown as it is, never as markup."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from knomic.program.printing import EFFECTS, EVIDENCE
from knomic.program.words import counted
from knomic.showing.overview import OperatorNode, Overview
from knomic.soar.syntax import printable

MAX_SKIPPED = 10
_DIM = Style(dim=True)


def overview_view(overview: Overview) -> RenderableType:
    numbers = [*overview.numbers, *(number for node in overview.nodes for number in node.numbers)]
    width = len(str(max(filter(None, numbers), default=0)))
    tree = Tree(_with_lines(Text(printable(overview.title), "bold"), overview, width))
    _branch(tree, overview.operators, width)
    parts: list[RenderableType] = [tree]
    if overview.columns:
        table = Table(
            "role", "name", "type", "unit", *["shown"] * bool(overview.shown), box=None, pad_edge=False
        )
        for column in overview.columns:
            cells = [column.role, column.name, column.kind, column.unit]
            if column.role != "action" and column.name in overview.shown:
                cells.append(overview.shown[column.name])
            table.add_row(*(Text(printable(cell), overflow="fold") for cell in cells))
        parts += ["", table]
    if notes := [*overview.notes, *_skipped(overview.skipped)]:
        parts += ["", *(Text(printable(note), "dim") for note in notes)]
    return Group(*parts)


def _branch(tree: Tree, nodes: list[OperatorNode], width: int) -> None:
    for node in nodes:
        title = Text.assemble((printable(node.name), "bold cyan"))
        if node.goal_class:
            title.append(f"  {node.goal_class}", "magenta")
        if node.runs is not None:
            title.append(f"  {counted(node.runs, 'run')}, {counted(node.steps or 0, 'step')}", "dim")
        _branch(tree.add(_with_lines(title, node, width)), node.children, width)


def _with_lines(title: Text, owner: OperatorNode | Overview, width: int) -> RenderableType:
    return Group(title, _NumberedLines(owner, width)) if owner.lines else title


@dataclass
class _NumberedLines:
    """Each wraps beside its number. A table would measure and pad every cell, which is slow for thousands."""

    owner: OperatorNode | Overview
    width: int  # of the numbers

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        room = max(1, options.max_width - self.width - 1)
        for line, number in zip(self.owner.lines, self.owner.numbers, strict=True):
            style, text = _DIM if line.startswith((EVIDENCE, EFFECTS)) else None, printable(line)
            parts = [text] if cell_len(text) <= room else [e.plain for e in Text(text).wrap(console, room)]
            for index, part in enumerate(parts):
                yield Segment(f"{'' if index else number or '-':>{self.width}} ", _DIM)
                yield from (Segment(part, style), Segment.line())


def _skipped(skipped: list[str]) -> Iterator[str]:
    yield from (f"Skipped {each}" for each in skipped[:MAX_SKIPPED])
    if len(skipped) > MAX_SKIPPED:
        yield f"Skipped {len(skipped) - MAX_SKIPPED:,} more, which --json lists."
