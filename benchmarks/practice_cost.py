"""What practice adds to each step of a plain Python domain, in CPU time."""

import random
import time
from typing import ClassVar

import click

import samuel
from knomic import Domain, Signal, Step


class Puck(Domain):
    sensors: ClassVar = [
        Signal("place", None, -5, 5),
        Signal("speed", None, -2, 2),
        Signal("wind", None, -1, 1),
    ]
    actions: ClassVar = [Signal("push", choices=("left", "right"))]

    def reset(self, seed):
        self.random = random.Random(seed)
        self.place, self.speed, self.time = self.random.uniform(-3, 3), 0.0, 0
        return {"place": self.place, "speed": self.speed, "wind": 0.0}

    def step(self, actions):
        wind = self.random.gauss(0, 0.3)
        self.speed = 0.9 * self.speed + (0.2 if actions.get("push") == "right" else -0.2) + 0.1 * wind
        self.place, self.time = self.place + self.speed, self.time + 1
        return Step(
            {"place": self.place, "speed": self.speed, "wind": wind}, -abs(self.place), self.time == 200
        )


def bare_seconds(steps: int) -> float:
    world, commands, began = Puck(), {"push": "left"}, time.process_time()
    for seed in range(steps // 200):
        world.reset(seed)
        while not world.step(commands).done:
            pass
    return time.process_time() - began


@click.command(help=__doc__)
@click.option("--steps", default=1_000_000, show_default=True)
def main(steps: int) -> None:
    samuel.evolve(Puck(), "random", samuel.Settings(steps=5000), workers=1)  # imports
    began = time.process_time()
    spent = samuel.evolve(Puck(), "random", samuel.Settings(steps=steps), workers=1).steps
    whole, own = (time.process_time() - began) / spent, bare_seconds(steps) / steps
    click.echo(
        f"The domain takes {own * 1e6:.1f} µs a step, and all of `evolve` {(whole - own) * 1e6:.1f} µs more."
    )


if __name__ == "__main__":
    main()
