"""The benchmarks' peers play the same game as we do."""

import pytest

from benchmarks.samuel_numpy import NumpyGA
from knomic.interfaces.registry import open_domain
from samuel import open_start, run


def test_the_numpy_world_is_evasion():
    domain = open_domain("evasion")
    start = open_start(domain, "random")
    peer = NumpyGA(domain, start, population=10, size=1, seed=0)
    peer.width[:] = 0  # no rule matches, so it acts at random
    assert peer.play(3000)[0].mean() == pytest.approx(run(domain, start, 30_000).mean_reward, abs=0.01)


def test_deap_follows_the_advice():
    pytest.importorskip("deap")
    from benchmarks.samuel_deap import DeapGA

    domain = open_domain("evasion")
    peer = DeapGA(domain, open_start(domain), size=5, seed=0)
    assert peer.play(peer.advice, 0, 500)[1] == run(domain, open_start(domain), 500).success_rate
