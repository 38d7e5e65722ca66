"""Soar rules that hold no program, on their way in and out as one text."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from knomic.interfaces.errors import KnomicError
from knomic.rules.roles import Analysis
from knomic.soar.parsing.reading import RuleFile, read_rules
from knomic.soar.syntax import comment
from knomic.soar.writing.production import production_text
from samuel.practice.knobs import Move


def one_text(file: RuleFile) -> str:
    """A file's own text, or the rules of all the files that it sources."""
    if len(file.texts) == 1:
        return file.texts[file.path]
    for skipped in file.skipped:
        raise KnomicError(
            f"{file.path} sources other files, and only their rules can go into the refined one. "
            f"Put the agent in one file, or remove {skipped}"
        )
    return (
        "\n\n".join(["soar wait-snc on", *(production_text(rule.source.body) for rule in file.rules)]) + "\n"
    )


def analyse(text: str) -> Analysis:
    with TemporaryDirectory() as folder:
        path = Path(folder, "agent.soar")
        path.write_text(text, encoding="utf-8", newline="")
        return Analysis(read_rules(path))


def annotated(text: str, moves: Sequence[Move], summary: str) -> str:
    """A person's file keeps all its comments, and gains one above each rule that changed."""
    lines = text.split("\n")
    for rule in sorted(analyse(text).file.rules, key=lambda rule: -rule.source.line):
        at, notes = rule.source.line - 1, [f"Refined: {move}" for move in moves if rule.name in move.rules]
        if lines[at].lstrip().startswith("sp"):  # otherwise another rule may end on this line
            lines[at:at] = map(comment, notes)
    return "\n".join([comment(summary), *lines])
