"""What is worked out from inputs that belong together, such as the least of them, or a distance.

Inputs belong together if they have one unit, and their names differ in one word. No word means anything.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from math import pi

from knomic.learning import priors
from knomic.learning.terms.algebra import difference, wrapped
from knomic.program.terms import Const, Input, Term, call

Compound = tuple[Term, float, str]
"""A term, its cost beyond that of naming one input, and its unit."""
_MOST_MEMBERS, _MOST_PAIRS = 12, 10
_WORD = re.compile(r"[^\W\d_]+|\d+")


def kinds(units: Mapping[str, str]) -> list[dict[str, str]]:
    """Groups of inputs, each by the word in which it differs from the rest of its group."""
    groups: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)
    for name, unit in units.items():
        words = _WORD.findall(name)
        for place, word in enumerate(words):
            groups[unit, *words[:place], None, *words[place + 1 :]][word] = name
    return [each for each in groups.values() if 1 < len(each) <= _MOST_MEMBERS]


def summaries(groups: Sequence[Mapping[str, str]], units: Mapping[str, str]) -> Iterator[Compound]:
    """Of inputs that share a word."""
    for group in groups:
        if any(word != name for word, name in group.items()):
            members, unit = list[Term](map(Input, group.values())), units[next(iter(group.values()))]
            least, most = (reduce(lambda a, b: call(f, a, b), members) for f in ("min", "max"))
            total = reduce(lambda first, second: call("+", first, second), members)
            yield from ((each, priors.KIN, unit) for each in (least, most))
            yield call("/", total, Const(len(members))), priors.KIN + priors.RANK, unit
            if len(members) > 2:
                yield difference(most, least), priors.KIN + priors.RANK, unit


def geometry(
    groups: Sequence[Mapping[str, str]], units: Mapping[str, str], angles: Mapping[str, str]
) -> Iterator[Compound]:
    """Groups with the same two or three words are points. `angles` has the unit of each column of those."""
    pairs = [
        (first, second, words)
        for first, second in combinations(groups, 2)
        if len(words := sorted(first.keys() & second.keys())) in (2, 3)
        and len({units[each[words[0]]] for each in (first, second)}) == 1
    ]
    for first, second, words in pairs[:_MOST_PAIRS]:
        gaps = [difference(Input(second[word]), Input(first[word])) for word in words]
        squares = reduce(lambda a, b: call("+", a, b), (call("*", each, each) for each in gaps))
        yield call("sqrt", squares), priors.KIN, units[first[words[0]]]
        backwards = [difference(Input(first[word]), Input(second[word])) for word in words]
        for unit in set(angles.values()):
            for way in (gaps[:2], gaps[1::-1], backwards[:2], backwards[1::-1]):
                turn = call("atan2", *way)
                bearing = turn if unit == "rad" else call("*", turn, Const(180 / pi))
                yield bearing, priors.KIN + priors.OPERATION, unit
                period = 2 * pi if unit == "rad" else 360.0
                for name in [name for name, own in angles.items() if own == unit and name in units][:2]:
                    yield (
                        wrapped(difference(bearing, Input(name)), period, -period / 2),
                        priors.KIN + 2 * priors.OPERATION,
                        unit,
                    )
