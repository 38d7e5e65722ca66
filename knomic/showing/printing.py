"""An overview for the terminal. Users' text is shown as it is, never as markup."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from knomic.program.words import counted
from knomic.showing.overview import OperatorNode, Overview
from knomic.soar.syntax import printable

MAX_SKIPPED = 10


def overview_view(overview: Overview) -> RenderableType:
    numbers = [*overview.numbers, *(number for node in overview.nodes for number in node.numbers)]
    width = len(str(max(filter(None, numbers), default=0)))
    tree = Tree(_with_lines(Text(printable(overview.title), "bold"), overview, width))
    _branch(tree, overview.operators, width)
    parts: list[RenderableType] = [tree]
    if overview.columns:
        table = Table("role", "name", "type", "unit", box=None, pad_edge=False)
        for column in overview.columns:
            cells = (column.role, column.name, column.kind, column.unit)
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
    lines = Table.grid(padding=(0, 1))
    for line, number in zip(owner.lines, owner.numbers, strict=True):
        style = "dim" if line.startswith("evidence:") else ""
        lines.add_row(Text(f"{number or '-':>{width}}", "dim"), Text(printable(line), style, overflow="fold"))
    return Group(title, lines) if owner.lines else title


def _skipped(skipped: list[str]) -> Iterator[str]:
    yield from (f"Skipped {each}" for each in skipped[:MAX_SKIPPED])
    if len(skipped) > MAX_SKIPPED:
        yield f"Skipped {len(skipped) - MAX_SKIPPED:,} more, which --json lists."
