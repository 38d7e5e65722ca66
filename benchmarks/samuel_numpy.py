"""A GA on Evasion in NumPy alone, with every episode of every plan in one batch.

It has the same world and matches rules by the same bit sets. It does less than ours in the rest: the
strongest matching rule simply wins, and breeding is uniform crossover and mutation.
"""

from collections.abc import Iterator

import numpy as np

from knomic.interfaces.worlds import evasion as world
from samuel.attributes import Kind
from samuel.plan import Plan

LIMIT = np.radians(world.PURSUER_TURN / world.SLICES)


class NumpyGA:
    """Vectors are complex numbers. A rule accepts `width` cells of each sensor, from `first` on."""

    def __init__(self, domain: world.Evasion, grid: Plan, population: int, size: int, seed: int) -> None:
        self.random, self.steps = np.random.default_rng(seed), 0
        self.envelope, self.instruments = float(domain.settings["envelope"]), domain.instruments
        self.counts = np.array([len(sensor.values) for sensor in grid.sensors])
        self.cyclic = np.array([sensor.kind == Kind.CYCLIC for sensor in grid.sensors])
        self.turns = np.array(grid.actions[0].values, float)
        self.first, self.width, self.action = self._random_rules((population, size))
        self.strength = np.ones((population, size))

    def generations(self, episodes: int) -> Iterator[float]:
        """Each generation's mean payoff."""
        while True:
            payoffs, fired = self.play(episodes)
            times = fired.sum(axis=1)
            earned = np.einsum("per,pe->pr", fired, payoffs) / np.maximum(times, 1)
            self.strength += (1 - 0.99**times) * (earned - self.strength)
            yield float(payoffs.mean())
            self._breed(payoffs.mean(axis=1))

    def play(self, episodes: int) -> tuple[np.ndarray, np.ndarray]:
        """Payoffs [plan, episode], and which rules fired [plan, episode, rule]."""
        plans, size = self.action.shape
        accepts, lane = self._index(), np.arange(plans * episodes)
        payoffs, fired = np.ones(len(lane)), np.zeros((len(lane), size + 1), bool)
        direction = np.exp(1j * self.random.uniform(0, 2 * np.pi, len(lane)))
        foe, foe_facing = (
            direction * self.random.uniform(*world.START_RANGE, len(lane)),
            -direction,
        )  # from the agent
        facing, speed = np.full(len(lane), 1j), np.full(len(lane), world.CRUISE)
        foe_speed, turn = self.random.uniform(700, 1000, len(lane)), np.zeros(len(lane))
        for time in range(world.STEPS):
            plan = lane // episodes
            bearing = -np.angle(foe * facing.conj(), deg=True)
            heading = -np.angle(-foe_facing * foe.conj(), deg=True)
            cells = self._perceive(
                [np.full(len(lane), time), turn, foe_speed, np.abs(foe), bearing / 30, heading]
            )
            matched = np.bitwise_and.reduce(accepts[plan, np.arange(len(cells))[:, None], cells]) | 1 << size
            rule = np.bitwise_count((matched & -matched) - 1)
            fired[lane, rule] = True
            chosen = self.action[plan, np.minimum(rule, size - 1)]
            turn = self.turns[
                np.where(rule < size, chosen, self.random.integers(len(self.turns), size=len(lane)))
            ]
            speed = np.minimum(world.CRUISE, speed + world.RECOVERY) * (
                1 - world.TURN_LOSS / 180 * np.abs(turn)
            )
            rotation, captured = np.exp(-1j * np.radians(turn / world.SLICES)), np.zeros(len(lane), bool)
            for _ in range(world.SLICES):
                aim = (np.abs(foe) * speed / (foe_speed + speed) * facing - foe) * foe_facing.conj()
                aim /= np.abs(aim)
                aim = np.where(
                    aim.real < np.cos(LIMIT), np.cos(LIMIT) + 1j * np.copysign(np.sin(LIMIT), aim.imag), aim
                )
                foe_facing, facing = foe_facing * aim, facing * rotation
                foe_speed = (
                    foe_speed - world.PURSUER_LOSS * np.degrees(np.abs(aim.imag)) - world.DRAG / world.SLICES
                )
                move = (foe_speed * foe_facing - speed * facing) * (world.PACE / world.SLICES)
                captured |= np.abs(foe + np.clip(-(foe / move).real, 0, 1) * move) <= self.envelope
                foe = foe + move
            self.steps += len(lane)
            payoffs[lane[captured]] = 0.5 * (time + 1) / world.STEPS
            going = np.flatnonzero(~captured & (foe_speed >= world.GIVES_UP))
            lane, foe, foe_facing, foe_speed = lane[going], foe[going], foe_facing[going], foe_speed[going]
            facing, speed, turn = facing[going], speed[going], turn[going]
            if not len(lane):
                break
        return payoffs.reshape(plans, episodes), fired[:, :size].reshape(plans, episodes, size)

    def _perceive(self, readings: list[np.ndarray]) -> np.ndarray:
        first, per_unit, top, noise, count, _ = self.instruments.T[:, :, None]
        place = np.minimum((np.array(readings) - first) * per_unit, top) + 0.5
        place += noise * self.random.standard_normal(place.shape)
        place[self.cyclic] %= count[self.cyclic]
        return np.clip(place, 0, count - 1).astype(np.intp)

    def _index(self) -> np.ndarray:
        """Sort the rules by strength, and make the set of those that accept each [plan, sensor, cell]."""
        plans, size = self.action.shape
        order = np.arange(plans)[:, None], np.argsort(-self.strength)
        self.first, self.width = self.first[order], self.width[order]
        self.action, self.strength = self.action[order], self.strength[order]
        marks = np.zeros((plans, len(self.counts), 2 * self.counts.max() + 1), np.int64)
        where, bits = (order[0][:, :, None], np.arange(len(self.counts))), 1 << np.arange(size)[:, None]
        np.add.at(marks, (*where, self.first), bits)
        np.subtract.at(marks, (*where, self.first + self.width), bits)
        accepts = marks.cumsum(axis=2)
        for sensor in np.flatnonzero(self.cyclic):
            count = self.counts[sensor]
            accepts[:, sensor, :count] |= accepts[:, sensor, count : 2 * count]
        return accepts

    def _random_rules(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cells = (*shape, len(self.counts))
        tested = self.random.random(cells) < 0.4
        first = np.where(tested, self.random.integers(self.counts, size=cells), 0)
        width = np.where(tested, 1 + self.random.integers(self.counts, size=cells), self.counts)
        return first, width, self.random.integers(len(self.turns), size=shape)

    def _breed(self, fitness: np.ndarray) -> None:
        plans, size = self.action.shape
        share = np.maximum(fitness - fitness.mean() + fitness.std(), 1e-9)
        mothers, fathers = self.random.choice(plans, (2, plans, 1), p=share / share.sum())
        source = np.where(self.random.random((plans, size)) < 0.5, mothers, fathers), np.arange(size)
        self.first, self.width = self.first[source], self.width[source]
        self.action, self.strength = self.action[source], self.strength[source]
        mutant = np.arange(plans), self.random.integers(size, size=plans)
        self.first[mutant], self.width[mutant], self.action[mutant] = self._random_rules((plans,))
        self.strength[mutant] = 1.0
