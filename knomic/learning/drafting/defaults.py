"""What most of a parent's sub-operators do alike on every step, the parent does."""

from collections import Counter
from dataclasses import replace

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Action, Operators
from knomic.program.statements import Timing, within


def with_defaults(operators: Operators) -> Operators:
    """An operator that does otherwise keeps its own line, which comes first."""
    parents = {path[:-1] for path in operators if path}
    leaves = [path for path in operators if path not in parents]
    own = {
        path: {each.name: each for each in operator.actions if not each.override}
        for path, operator in operators.items()
    }
    actions = {
        path: [each for each in operator.actions if each.override] for path, operator in operators.items()
    }

    def place(name: str, node: OperatorPath, inherited: Action | None) -> None:
        below = [own[leaf].get(name) for leaf in leaves if within(leaf, node)]
        opening = any(name in own[each] for each in parents if within(each, node))
        usual, count = Counter(below).most_common(1)[0]
        steady = usual and usual.timing == Timing.EVERY_STEP and not opening
        if node not in parents or name in own[node]:
            usual = own[node].get(name)
        elif not (
            steady
            and count > max(1, below.count(inherited) + 1)
            and all(e == usual or _is_plain(e) for e in below)
        ):
            usual = inherited
        if usual and usual != inherited:
            actions[node].append(usual)
        for child in (path for path in operators if path and path[:-1] == node):
            place(name, child, usual if name not in own[node] else inherited)

    for name in sorted({name for each in own.values() for name in each}):
        place(name, (), None)
    return {path: replace(operator, actions=actions[path]) for path, operator in operators.items()}


def _is_plain(action: Action | None) -> bool:
    """Whether it has one case that always holds, so that no parent's could ever show through."""
    return action is not None and action.timing == Timing.EVERY_STEP and not action.cases[0].when
