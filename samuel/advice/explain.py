"""Each op rule's derivation as a tree, like the paper's figure 2."""

from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from samuel.advice.backchain import Derivation
from samuel.advice.operational import OpRule


def derivation_text(rule: OpRule) -> str:
    tree, verb = Tree(Text(str(rule))), "NEVER" if rule.advice.never else "ACHIEVE"
    _grow(
        tree.add(Text(f"{verb} {rule.advice.goal}  (advice: {Path(rule.advice.place).name})")),
        rule.derivations,
    )
    Console(file=(text := StringIO()), width=10_000, color_system=None).print(tree)
    return text.getvalue()


def _grow(tree: Tree, derivations: Sequence[Derivation]) -> None:
    for literal, how, children, rule in derivations:
        remark = f"nonop rule: {Path(rule.place).name}" if rule else how
        _grow(tree.add(Text(f"{literal}  ({remark})")), children)
