"""What a recording says about itself: its domain's declared ranges, and whether it failed."""

import json
from collections.abc import Mapping
from dataclasses import replace
from math import isfinite
from typing import Any

from knomic.interfaces.domain import Domain, Signal, field_signals, signals
from knomic.interfaces.errors import KnomicError
from knomic.traces.trace import Episode, Trace


def ranges_of(domain: Domain) -> dict[str, dict[str, float | bool]]:
    """The metadata entry `ranges`. Of an action and an input that share a name, it has the action's."""
    ranges: dict[str, dict[str, float | bool]] = {}
    inputs = [*domain.sensors, *domain.params]
    for signal in signals([*inputs, *field_signals(inputs), *domain.actions]):
        ends = {"low": signal.low, "high": signal.high}
        codes = [each for each in signal.choices if isinstance(each, int) and not isinstance(each, bool)]
        if codes and signal not in domain.actions and signal.low is None and signal.high is None:
            ends = {"low": min(codes), "high": max(codes)}  # an action's choices are only some of its values
        stated = {word: float(end) for word, end in ends.items() if end is not None and isfinite(end)}
        ranges[signal.name] = stated | ({"cyclic": True} if signal.cyclic else {})
    return {name: stated for name, stated in ranges.items() if stated}


def declared_ranges(trace: Trace) -> dict[str, Signal]:
    """By name. Where the episodes differ, a range that takes in all of theirs."""
    found: dict[str, list[Signal]] = {}
    for text, episode in {each.metadata.get("ranges", "{}"): each for each in trace.episodes}.items():
        try:
            for name, stated in json.loads(text).items():
                found.setdefault(name, []).append(_signal(name, **stated))
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            raise KnomicError(
                f'{episode.name}: the metadata "ranges" is not like {{"power": {{"low": 0, "high": 100}}}}.'
            ) from None
    return {
        name: Signal(
            name,
            low=min((each.low for each in stated if each.low is not None), default=None),
            high=max((each.high for each in stated if each.high is not None), default=None),
            cyclic=all(each.cyclic for each in stated),
        )
        for name, stated in found.items()
    }


def with_ranges_of(trace: Trace, sources: Mapping[str, str]) -> Trace:
    """With each name in `sources` declared to have the range of the name that it maps to."""
    known = declared_ranges(trace)
    known |= {name: known[source] for name, source in sources.items() if source in known}
    text = json.dumps({k: {"low": e.low, "high": e.high, "cyclic": e.cyclic} for k, e in known.items()})
    episodes = (replace(each, metadata={**each.metadata, "ranges": text}) for each in trace.episodes)
    return replace(trace, episodes=tuple(episodes))


def _signal(name: str, low: Any = None, high: Any = None, cyclic: bool = False) -> Signal:
    low, high = (end if end is not None and isfinite(end) else None for end in (low, high))
    if low is not None and high is not None and low > high:
        raise ValueError
    return Signal(name, None, low, high, cyclic and low != high)


def has_failed(episode: Episode) -> bool:
    """An episode with no outcome, or from a domain that defines no success, has not."""
    try:
        success = json.loads(episode.metadata["outcome"])["success"]
    except (KeyError, ValueError, TypeError, RecursionError):
        return False
    return success in (False, "False")  # NumPy's booleans are stored as text


def without_failures(trace: Trace) -> Trace:
    kept = [k for k, episode in enumerate(trace.episodes) if not has_failed(episode)]
    return trace if len(kept) == len(trace.episodes) else trace.select(kept)
