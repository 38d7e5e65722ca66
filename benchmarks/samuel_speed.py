"""The whole GA's time steps a second: ours on one core and on two, against DEAP and batched NumPy.

    python -m benchmarks.samuel_speed

Run it on a quiet machine; it takes about a minute. Every GA has 100 plans of at most 20 rules, scored on 200
episodes each. Ours runs its 100 generations with all its tests, and the peers as many as they need for a
steady figure. Each figure is the best of three runs, by the clock.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import samuel
from benchmarks.samuel_deap import DeapGA
from benchmarks.samuel_numpy import NumpyGA
from benchmarks.tables import markdown
from knomic.interfaces.registry import open_domain

POPULATION, EPISODES, RULES = 100, 200, 20


def steps_a_second(run: Callable[[], int]) -> float:
    def once() -> float:
        began = time.perf_counter()
        return run() / (time.perf_counter() - began)

    return max(once() for _ in range(3))


def measure(world: str) -> list[list[str]]:
    domain = open_domain(world)
    start = samuel.open_start(domain)

    def ours(workers: int, generations: int = 100) -> int:
        settings = samuel.Settings(generations, POPULATION, EPISODES, max_rules=RULES)
        return samuel.evolve(domain, start, replace(settings, classic=True), workers=workers).steps

    def deap() -> int:
        learner = DeapGA(domain, start, RULES, seed=0)
        list(islice(learner.generations(POPULATION, EPISODES), 2))
        return learner.steps

    def numpy() -> int:
        learner = NumpyGA(domain, start, POPULATION, RULES, seed=0)
        list(islice(learner.generations(EPISODES), 30))
        return learner.steps

    ours(1, generations=1)  # compile
    one, two = steps_a_second(lambda: ours(1)), steps_a_second(lambda: ours(2))
    rows = [("ours, one core", one, ""), ("ours, two cores", two, f"{two / one:.2f}x one core")]
    for name, peer in [("DEAP", deap), *([("NumPy, batched", numpy)] if world == "evasion" else [])]:
        theirs = steps_a_second(peer)
        rows.append((name, theirs, f"ours is {one / theirs:.1f}x"))
    return [[world, name, f"{rate / 1e6:.2f}", ratio] for name, rate, ratio in rows]


if __name__ == "__main__":
    print(
        markdown(
            ["world", "GA", "million steps a second", "ratio"], measure("evasion") + measure("navigation")
        )
    )
