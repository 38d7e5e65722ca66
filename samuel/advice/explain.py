"""Each op rule's derivation as a tree, like the paper's figure 2."""

from collections.abc import Sequence

from rich.text import Text
from rich.tree import Tree

from samuel.advice.backchain import Derivation
from samuel.advice.compiler import OpRule


def derivation_tree(rule: OpRule) -> Tree:
    tree = Tree(Text(str(rule), "bold"))
    _grow(tree.add(_label(f"ACHIEVE {rule.advice.goal}", f"advice at {rule.advice.place}")), rule.derivations)
    return tree


def _grow(tree: Tree, derivations: Sequence[Derivation]) -> None:
    for literal, how, children, rule in derivations:
        _grow(tree.add(_label(str(literal), f"by the rule at {rule.place}" if rule else how)), children)


def _label(text: str, remark: str) -> Text:
    return Text.assemble(text, (f"  ({remark})", "dim"))
