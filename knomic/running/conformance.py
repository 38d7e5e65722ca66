"""Checking a domain against the protocol, for those who write one."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from knomic.interfaces.conformance import Conformance, conformance
from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.errors import KnomicError
from knomic.running.playing import opened_domain, run


def check_domain(
    domain: str | Path | Domain,
    *,
    seed: int = 0,
    episodes: int = 3,
    settings: Mapping[str, Value] | None = None,
) -> Conformance:
    """Play a domain with random commands, twice over, and then once with its own expert.

    The result is true if no problem was found, so a test may simply assert it.
    """
    if episodes < 1:
        raise KnomicError(f"Play at least one episode, not {episodes}.")
    with opened_domain(domain, settings) as world:
        result = conformance(world, range(seed, seed + episodes))
        if result and world.expert is not None:
            try:
                run(world, seed=seed)
            except KnomicError as error:
                return replace(result, problems=(f"The domain's expert cannot play it. {error}",))
        return result
