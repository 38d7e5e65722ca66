"""A plan as a policy, for step-by-step use in any domain."""

import numpy as np

from knomic.interfaces.domain import Values
from knomic.interfaces.worlds.jit import compiled
from knomic.interfaces.worlds.streams import POLICY, Stream, below, fold, new_stream, seed_stream
from knomic.interfaces.worlds.world import Ints
from samuel.cps.arrays import ANYWHERE, NEAR_THE_END, Grid, RuleSet, encode, grid_of, moment_width
from samuel.cps.matching import NO_COMMAND, NO_RULE, decide, new_matcher, prepare
from samuel.plan import Plan

MEMORY = 256  # the latest steps of an episode, from which its two moments are drawn
_FINAL_STEPS = 6


def new_memory(grid: Grid) -> Ints:
    return np.zeros((MEMORY, moment_width(grid)), np.int64)


@compiled
def keep_moments(memory: Ints, steps: int, stream: Stream, moments: Ints) -> None:
    anywhere = (steps - 1 - below(stream, min(steps, MEMORY))) % MEMORY
    near_the_end = (steps - 1 - below(stream, min(steps, _FINAL_STEPS))) % MEMORY
    for column in range(memory.shape[1]):
        moments[ANYWHERE, column] = memory[anywhere, column]
        moments[NEAR_THE_END, column] = memory[near_the_end, column]


class BiddingPolicy:
    """Plays a plan with its strengths frozen. With one seed it makes the choices of the compiled loop."""

    operators: tuple[str, ...] = ()

    def __init__(self, plan: Plan, rules: RuleSet | None = None) -> None:
        """`rules`, if given, take the place of the plan's own."""
        self._plan, self._grid = plan, grid_of(plan)
        self._rules = rules or RuleSet(*(array[0] for array in encode(plan)))
        self._matcher = new_matcher(self._grid, len(self._rules.rules))
        prepare(self._grid, self._rules, self._matcher)
        self._memory, self._stream = new_memory(self._grid), new_stream()
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        if seed is not None:
            seed_stream(self._stream, fold(seed), POLICY)
        self._fired, self._steps = np.zeros(len(self._matcher.sets), np.int64), 0

    def step(self, inputs: Values, time: float | None = None) -> Values:
        sensors, moment = self._plan.sensors, self._memory[self._steps % MEMORY]
        moment[: len(sensors)] = [sensor.cell(inputs.get(sensor.name)) for sensor in sensors]
        decide(self._grid, self._rules, self._matcher, moment, self._fired, self._stream)
        self._steps += 1
        chosen = zip(self._plan.actions, moment[len(sensors) + 1 :: 2].tolist(), strict=True)
        return {action.name: action.values[cell] for action, cell in chosen if cell != NO_COMMAND}

    @property
    def winners(self) -> list[int]:
        """The rules that won on the latest step, as places in the order of strength."""
        moment = self._memory[(self._steps - 1) % MEMORY]
        return [each for each in moment[len(self._plan.sensors) :: 2].tolist() if each != NO_RULE]

    def recall(self, fired: Ints, moments: Ints) -> None:
        """Write down the episode just played, for the GA."""
        fired[:] = self._fired
        keep_moments(self._memory, self._steps, self._stream, moments)
