"""Record, learn and compare, on random hierarchical agents in random worlds.

python -m benchmarks.generator --agents 200
python -m benchmarks.generator --show 17
"""

import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial, reduce
from statistics import fmean, median

import click

from benchmarks.harness import Learner, Policy, Task, Values, clip, demonstrations, unseen_seeds
from benchmarks.learners import LEARNERS
from benchmarks.random_agents import goals
from benchmarks.random_agents.hierarchy import Branch, Group, Interrupt, Leaf, Run, leaves, outline
from benchmarks.random_agents.laws import LAWS, Control, Law
from benchmarks.random_agents.world import Design, World

TOLERANCE = 0.03  # of a control's span
LEAF_STEPS = 12  # how long a leaf typically lasts


class Blueprint:
    """The agent and the world that `seed` stands for."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(f"agent {seed}")
        self.design = Design(rng)
        self.controls = [Control(self.design) for _ in range(rng.randint(1, 2))]
        self.second_switch_once = rng.random() < 0.3
        self.depth = rng.randint(1, 3)
        self._finished: list[Leaf] = []  # leaves of finished groups, which later groups may share
        self._interrupts = 0
        self.top = self._group("", self.depth, rng.randint(self.depth + 1, self.depth + 4))
        if rng.random() < 0.3:
            self.top.prologue.append(self._leaf())
        self.design.add_distractors()
        self.steps = int(clip(50 * len(leaves(self.top)), 100, 300))

    def __str__(self) -> str:
        first, second = self.design.switches
        heading = f"switches: {first}, {second}{' (issued once)' * self.second_switch_once}"
        return "\n".join([heading, f"parameters: {', '.join(self.design.params)}", *outline(self.top)])

    def _leaf(self) -> Leaf:
        setting = self.design.settings.pop()
        goal = self.rng.choice(goals.GOALS)(self.design, setting)
        return Leaf(self.design.word(), setting, goal, self._laws())

    def _laws(self) -> dict[str, Law]:
        return {control.name: self.rng.choice(LAWS)(control) for control in self.controls}

    def _choice(self) -> goals.Condition:
        options = [self.design.word(), self.design.word()]
        return goals.equals(self.design.selector(options), options[0])

    def _group(self, name: str, depth: int, size: int) -> Group:
        """A group of `size` leaves, `depth` levels deep. `size` is more than `depth`."""
        rng, children = self.rng, list[Leaf | Group | Branch]()
        if depth > 1:
            inner = rng.randint(depth, max(depth, size - 2))
            children.append(self._group(self.design.word(), depth - 1, inner))
            size -= inner
        if depth > 1 and size >= 2 and rng.random() < 0.6:
            children.append(self._group(self.design.word(), 1, size))
            size = 0
        own = [self._leaf() for _ in range(size)]
        if size > 1 and self._finished and rng.random() < 0.5:
            own[0] = rng.choice(self._finished)
        if size and rng.random() < 0.25:
            children.append(Branch(self._choice(), own.pop(), self._leaf()))
        children += own
        rng.shuffle(children)
        group = Group(name, children)
        if not name:
            group.until = goals.Condition("the end", lambda *_: False)
        elif rng.random() < 0.25:
            group.until = self._choice()
        if self._interrupts < 2 and rng.random() < 0.35:
            group.interrupt = self._interrupt(leaves(group))
        self._finished += own
        return group

    def _interrupt(self, below: list[Leaf]) -> Interrupt:
        rng, design = self.rng, self.design
        cure, causes, restarts = design.settings.pop(), {leaf.setting for leaf in below}, rng.random() < 0.4
        count = rng.choice([1, 1, 2])
        # One that restarts must leave its group the time to finish.
        steps = 1.3 * LEAF_STEPS * len(below) if restarts else rng.uniform(25, 45)
        limit, triggers, eased = rng.choice([5, 40, 300]), [], []
        for _ in range(count):
            gauge = design.hazard(causes, cure, steps)
            name = design.reading(lambda v, gauge=gauge: limit * v[gauge], design.unit())  # type: ignore[misc]
            triggers.append(goals.beyond(name, limit, 1))
            eased.append(goals.beyond(name, limit / 5, -1))
        goal = goals.timer(design, cure) if rng.random() < 0.4 else reduce(goals.all_of, eased)
        self._interrupts += 1
        return Interrupt(
            reduce(goals.any_of, triggers), Leaf(design.word(), cure, goal, self._laws()), restarts
        )


class RandomTask(Task):
    """A blueprint's world, with its agent as the expert. It has no judge: every episode runs to its end."""

    blueprint: Blueprint

    def setup(self) -> None:
        self.world = World(self.blueprint.design, self.rng, self.command)
        self.params, self.run = self.world.params, Run(self.blueprint.top)

    def sense(self) -> Values:
        return self.world.sensors()

    def advance(self) -> bool | None:
        self.world.advance()
        return True if self.t == self.blueprint.steps else None

    def expert(self, s: Values) -> tuple[str, Values]:
        selected = self.run.step(s, self.time)
        actions: Values = dict(zip(self.blueprint.design.switches, selected.leaf.setting, strict=True))
        if self.blueprint.second_switch_once and selected.since != self.time:
            del actions[self.blueprint.design.switches[1]]
        laws = selected.leaf.laws
        return selected.path, actions | {name: law.value(s, selected.entry) for name, law in laws.items()}


def random_task(seed: int) -> type[RandomTask]:
    """A task for the harness. `print(task.blueprint)` shows its agent."""
    blueprint = Blueprint(seed)
    return type(f"Random{seed}", (RandomTask,), {"blueprint": blueprint, "units": blueprint.design.units})


def shadow(task: RandomTask, policy: Policy) -> float:
    """Let `policy` drive, and return the share of steps at which it has the expert's commands in force.

    The expert watches the same inputs. A switch that is one step early or late costs that step alone, but a
    policy that skips an operator or stalls in one disagrees until it is back where the expert is.
    """
    slack = {control.name: TOLERANCE * control.span for control in task.blueprint.controls}
    wanted: Values = {}
    matches, outcome = [], None
    while outcome is None:
        inputs = task.inputs()
        wanted |= task.expert(inputs)[1]
        outcome = task.step(policy(inputs, task.time))
        given = task.command
        matches.append(
            all(
                name in given
                and (abs(given[name] - value) <= slack[name] if name in slack else given[name] == value)
                for name, value in wanted.items()
            )
        )
    return fmean(matches)


def agreement(seed: int, learner: Learner, demos: int = 4, sloppy: bool = False, episodes: int = 5) -> float:
    """Record the agent of `seed`, learn from it, and compare the two in closed loop on unseen episodes."""
    kind = random_task(seed)
    fresh_policy = learner(demonstrations(kind, demos, sloppy=sloppy))
    return fmean(shadow(kind(episode), fresh_policy()) for episode in unseen_seeds(episodes))


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--learner", type=click.Choice(list(LEARNERS)), default="knomic")
@click.option("--agents", default=200)
@click.option("--first-seed", default=0)
@click.option("--demos", default=4)
@click.option("--sloppy", is_flag=True)
@click.option("--workers", default=2)
@click.option("--show", type=int, help="Only print the agent of this seed.")
def main(
    learner: str, agents: int, first_seed: int, demos: int, sloppy: bool, workers: int, show: int | None
) -> None:
    if show is not None:
        click.echo(Blueprint(show))
        return
    seeds = range(first_seed, first_seed + agents)
    with ProcessPoolExecutor(workers) as pool:
        score = partial(agreement, learner=LEARNERS[learner], demos=demos, sloppy=sloppy)
        scores = list(pool.map(score, seeds))
    click.echo(f"{learner}, {agents} agents, {demos} {'sloppy' if sloppy else 'clean'} demonstrations each")
    click.echo(f"agreement: mean {fmean(scores):.1%}, median {median(scores):.1%}")
    click.echo(f"agents at 90% or more: {fmean(score >= 0.9 for score in scores):.0%}")
    worst = sorted(zip(scores, seeds, strict=True))[:10]
    click.echo("worst seeds: " + ", ".join(f"{seed} ({score:.0%})" for score, seed in worst))


if __name__ == "__main__":
    main()
