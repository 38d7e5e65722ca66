"""Changed rules that keep working memory, such as a chosen object, of which a program shows only the tests.

They are compared by their words, under the operator that they belong to or that reads what they make.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from knomic.interfaces.paths import OperatorPath
from knomic.program.statements import within
from knomic.rules.lifting import Lifted, Obstacle
from knomic.rules.meaning.discrepancy import Discrepancy
from knomic.rules.places import Footprint, Write
from knomic.rules.roles import Analysis
from knomic.rules.wording import Wording
from knomic.soar.parsing.model import Rule

MOST_READERS = 3
"""A rule on which more operators depend goes under the one that holds them all."""
MOST_CHANGED = 200
"""If more unlifted rules than this have no equal, they are left to the comparison rule by rule."""

_Meaning = tuple[frozenset[str], frozenset[str]]  # a rule's conditions and actions, in words


def kept_apart(
    lifted: Sequence[Lifted], analyses: Sequence[Analysis], changed: Collection[Rule]
) -> Iterator[Discrepancy]:
    """One for each operator that depends on such of the `changed` rules as have no equal in words."""
    ours, theirs = (_by_operator(*side, changed) for side in zip(lifted, analyses, strict=True))
    for path in ours | theirs:
        both = ours.get(path, {}), theirs.get(path, {})
        if both[0].keys() != both[1].keys():
            first, second = (
                "; ".join(said for key, said in own.items() if key not in other) or "has no such rule"
                for own, other in (both, both[::-1])
            )
            yield Discrepancy(path, "memory", first, second, unlifted=True)


def _by_operator(
    lifted: Lifted, analysis: Analysis, changed: Collection[Rule]
) -> dict[OperatorPath, dict[_Meaning, str]]:
    found: dict[OperatorPath, dict[_Meaning, str]] = defaultdict(dict)
    for each in (each for each in lifted.unlifted if each.rule in changed):
        if kept := _kept(analysis.footprints[each.rule]):
            wording = Wording(analysis, each.rule)
            tests = [e.text for e in wording.conditions() if not e.context]
            actions = [e.text for e in wording.actions()]
            proviso = f"if {' and '.join(tests)}, then " if tests else ""
            said = f"rule {each.rule.name}: {proviso}{', '.join(actions)}"
            for path in [each.operator] if each.operator else _readers(each, kept, lifted, analysis):
                found[path][frozenset(tests), frozenset(actions)] = said
    return found


def _kept(rule: Footprint) -> list[Write]:
    """What it leaves on a state, or takes away. A flag is none of that: its readers hold its test."""
    own = (each for each in rule.writes if each.place[0] not in ("io", "operator"))
    return [each for each in own if len(each.place) > 1 or not rule.constants(each.value)]


def _readers(source: Obstacle, kept: list[Write], lifted: Lifted, analysis: Analysis) -> list[OperatorPath]:
    """The operators that read what a general rule keeps, directly or through other general rules."""
    left = [each for each in lifted.unlifted if each is not source]
    paths: dict[OperatorPath, None] = {}
    made = [(analysis.footprints[source.rule], write) for write in kept]
    for writer, write in made:
        for each in [each for each in left if _reads(analysis.footprints[each.rule], writer, write)]:
            left.remove(each)
            if each.operator:
                paths[each.operator] = None
            else:
                reader = analysis.footprints[each.rule]
                made += [(reader, e) for e in reader.writes if e.preference == "+"]
    return list(paths) if 0 < len(paths) <= MOST_READERS else [_holding(paths)]


def _holding(paths: Collection[OperatorPath]) -> OperatorPath:
    """The lowest operator within which all of them lie, or else the episode."""
    outer = min(paths, key=len, default=())
    while not all(within(each, outer) for each in paths):
        outer = outer[:-1]
    return outer


def _reads(reader: Footprint, writer: Footprint, write: Write) -> bool:
    values = set(writer.constants(write.value))
    return any(
        read.place[0] == write.place[0] and (not (values and read.values) or values & set(read.values))
        for read in reader.reads
    )
