"""Whether an expert may be just one step late every time, as one is whose inputs reach it a step old.

Taken to be prompt, such an expert seems to go by memory: by `x > 5 for 1 s`, or by the last command.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from knomic.learning.preparing.timeline import Indices
from knomic.learning.search.causes import Cause, find_causes
from knomic.learning.search.delays import STEADY
from knomic.learning.search.onsets import Onsets
from knomic.learning.terms.algebra import remembers
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.program.memory import Elapsed
from knomic.program.terms import Compare

_LEAST_SWITCHES = 3  # of one cause
_LEAST_SIGNS, _MOST_ASKED = 2, 6  # causes


def seems_steady(causes: Iterable[tuple[Cause, Indices]], catalogue: Catalogue) -> bool:
    """Whether several causes, each with the rows of its switches, are outdone by one test a step earlier."""
    suspects = [
        (cause, rows)
        for cause, rows in causes
        if len(rows) >= _LEAST_SWITCHES and _is_suspect(cause, catalogue)
    ]
    if len(suspects) < _LEAST_SIGNS:
        return False
    signs = (each for each in suspects[:_MOST_ASKED] if _is_outdone(*each, catalogue))
    return len(list(islice(signs, _LEAST_SIGNS))) == _LEAST_SIGNS


def _is_suspect(cause: Cause, catalogue: Catalogue) -> bool:
    match cause.conditions:
        case () | (Compare(Elapsed(), _, _),):  # even a late expert keeps time
            return False
        case (test,) if cause.onsets.delays.exact:
            return remembers(test) or not cause.is_plain(catalogue)
    return True


def _is_outdone(cause: Cause, rows: Indices, catalogue: Catalogue) -> bool:
    onsets = cause.onsets
    own = np.isin(onsets.runs.stop, rows)
    late = Onsets(onsets.timeline, onsets.runs, own, STEADY, onsets.astray)
    gain = cause.rewards[own].sum() - cause.penalty - cause.cost
    return any(each.gain > gain for each in find_causes(late, catalogue, Context(), thorough=False)[:1])
