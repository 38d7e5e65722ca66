"""What is worked out from inputs that belong together, such as the least of them, or a distance.

Inputs belong together if they have one unit, and their names differ in one word. No word means anything.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from math import pi

from knomic.learning import priors
from knomic.learning.terms.algebra import difference, negated, wrapped
from knomic.program.terms import Const, Input, Term, call, distance

Compound = tuple[Term, float, str]
"""A term, its cost beyond that of naming one input, and its unit."""
_MOST_MEMBERS, _MOST_PAIRS = 12, 10
_STEM, _MOST_NAMESAKES = 4, 3  # letters, and inputs
_WORD = re.compile(r"[^\W\d_]+|\d+")


def kinds(units: Mapping[str, str]) -> list[dict[str, str]]:
    """Groups of inputs, each by the word in which it differs from the rest of its group."""
    groups: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)
    for name, unit in units.items():
        words = _WORD.findall(name)
        for place, word in enumerate(words):
            groups[unit, *words[:place], None, *words[place + 1 :]][word] = name
    return [each for each in groups.values() if 1 < len(each) <= _MOST_MEMBERS]


def namesakes(names: Collection[str]) -> dict[str, set[str]]:
    """The names in which each stem occurs, for the stems that are rare enough to tell anything."""
    found: dict[str, set[str]] = defaultdict(set)
    for name in names:
        for stem in stems(name):
            found[stem].add(name)
    return {stem: each for stem, each in found.items() if len(each) <= _MOST_NAMESAKES}


def stems(name: str) -> set[str]:
    return {word[:_STEM].lower() for word in _WORD.findall(name) if len(word) >= _STEM - 1}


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
    groups: Sequence[Mapping[str, str]],
    units: Mapping[str, str],
    angles: Mapping[str, str],
    signed: Collection[str],
) -> Iterator[Compound]:
    """Groups with the same two or three words are points, and a pair of `signed` sensors is a vector.

    `angles` has the unit of each column of those.
    """
    pairs = [
        (first, second, words)
        for first, second in combinations(groups, 2)
        if len(words := sorted(first.keys() & second.keys())) in (2, 3)
        and len({units[each[words[0]]] for each in (first, second)}) == 1
    ]
    for first, second, words in pairs[:_MOST_PAIRS]:
        gaps = [difference(Input(second[word]), Input(first[word])) for word in words]
        backwards = [difference(Input(first[word]), Input(second[word])) for word in words]
        yield from _polar(gaps, backwards, units[first[words[0]]], units, angles)
    vectors = dict.fromkeys(tuple(name for name in each.values() if name in signed) for each in groups)
    for names in [each for each in vectors if len(each) == 2][:_MOST_PAIRS]:
        parts = list[Term](map(Input, names))
        yield from _polar(parts, [*map(negated, parts)], units[names[0]], units, angles)


def _polar(
    parts: Sequence[Term],
    backwards: Sequence[Term],
    own: str,
    units: Mapping[str, str],
    angles: Mapping[str, str],
) -> Iterator[Compound]:
    """The length of a vector, and its bearing by each convention."""
    yield distance(parts), priors.KIN, own
    for unit in sorted(set(angles.values())):
        for way in (parts[:2], parts[1::-1], backwards[:2], backwards[1::-1]):
            turn = call("atan2", *way)
            bearing = turn if unit == "rad" else call("*", turn, Const(180 / pi))
            yield bearing, priors.KIN + priors.OPERATION, unit
            period = 2 * pi if unit == "rad" else 360.0
            for name in [name for name, each in angles.items() if each == unit and name in units][:2]:
                gap = wrapped(difference(bearing, Input(name)), period, -period / 2)
                yield gap, priors.KIN + 2 * priors.OPERATION, unit
