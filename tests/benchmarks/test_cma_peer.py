import numpy as np
import pytest

from knomic import Domain, Signal, Step

pytest.importorskip("cma")


class Echo(Domain):
    sensors = (Signal("x", None, 0, 4),)
    actions = (Signal("u", None, 0, 10), Signal("k", choices=("low", "high")), Signal("v", None, -2, 2))

    def reset(self, seed):
        return {"x": 3.0}

    def step(self, actions):
        self.sent = actions
        return Step({"x": 3.0}, 0.0, True)


def test_each_action_of_the_peer_has_outputs_of_its_own():
    from benchmarks.cma_peer import network

    size, play = network(world := Echo(), 0)
    biases, slopes = [0.0, 0.2, 0.0, -3.0], [1.0, 0.0, 1.0, 0.0]
    play(np.array(biases + slopes), 0, 1)
    assert size == 8 and world.sent == {"u": 7.5, "k": "high", "v": -2}
