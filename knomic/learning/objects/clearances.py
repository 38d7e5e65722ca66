"""A move that is seldom made shows too little to find its filter by, but enough to fit one that is known."""

import numpy as np

from knomic.learning.objects.scene import Scene
from knomic.learning.preparing.timeline import Mask
from knomic.learning.terms.rounding import roundest
from knomic.program.logic import all_of, conjuncts
from knomic.program.terms import Compare, Const, Term


def clearance(scene: Scene, made: Mask, where: Term, track: Term) -> Term | None:
    """The filter, if no object passes it on the rows where the move is `made`.

    Its limits along the `track` move outwards, for as long as that accounts for more of the other rows.
    """
    tests, theirs = list(conjuncts(where)), made[scene.owner]
    if (scene.truth(tests) & theirs).any():
        return None
    for place, test in enumerate(tests):
        match test:
            case Compare(term, "<" | "<=" | ">" | ">=" as relation, Const(int() | float())) if test != track:
                sign, others = (
                    1 if relation[0] == "<" else -1,
                    scene.truth(tests[:place] + tests[place + 1 :]),
                )
                values, nearest = sign * scene.values(term), np.full(len(made), np.inf)
                np.fmin.at(nearest, scene.owner[others], values[others])
                wall, open_rows = nearest[made].min(), scene.count_of(scene.truth(tests)) == 0
                if wall < np.inf and len(blocked := nearest[open_rows & (nearest < wall)]):
                    level = sign * roundest(float(blocked.max()), float(wall))
                    tests[place] = Compare(term, "<" if sign > 0 else ">", Const(level))
    return all_of(*tests)
