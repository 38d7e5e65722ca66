"""The experiment of the paper's section 5.2 and figure 3, with `--classic`, flown in Soar.

python -m benchmarks.paper --plot docs/images/paper-figure-3.png
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click

import knomic
from benchmarks.tables import markdown
from knomic.checking.agreement import agreement_of
from knomic.checking.replaying import replay
from knomic.commands._options import progress
from knomic.commands._terminal import echo
from knomic.interfaces.air_combat.briefing import Briefing
from knomic.interfaces.air_combat.domain import AirCombat
from knomic.interfaces.air_combat.geometry import vector
from knomic.interfaces.domain import AGENTS
from knomic.interfaces.episode import play
from knomic.interfaces.paths import OperatorPath
from knomic.learned import Learned
from knomic.program.statements import within
from knomic.soar.agent import Agent
from knomic.soar.parsing.model import Rule, is_variable
from knomic.soar.parsing.reading import read_rules
from knomic.traces.trace import Trace

OBSERVATIONS, SAME_START = 3, 2
PAPER = {"selection conditions": (229, 203, 91), "goal conditions": (93, 73, 60)}
INTERCEPT = ("execute-mission", "intercept")
SHIFT = 0.1  # of the way to another mission's start
DEMONSTRATIONS, FIRST_MISSION = 4, 100_000

_START = ("runway-heading", "station-bearing", "station-range")
_ENEMY = tuple(f"enemy_{each}" for each in ("delay", "bearing", "range", "altitude", "speed"))
_DELAYS = tuple(f"{each}_delay" for each in ("avionics", "datalink", "clearance", "engine", "iff", "lock"))


class Scenario(AirCombat):
    """One mission, flown many times. The noise and the systems' delays differ on each flight.

    The first two flights start alike. Each later one has the runway, waypoint and enemy moved a little.
    """

    def __init__(self, mission: int) -> None:
        super().__init__()
        self._mission = mission

    def briefing(self, seed: int) -> Briefing:
        ours, other = Briefing(self._mission), Briefing(1000 * (self._mission + 1000) + seed)
        vars(ours).update({name: getattr(other, name) for name in (*_DELAYS, "noise")})
        if seed >= SAME_START:
            for own, far, names in ((ours.params, other.params, _START), (vars(ours), vars(other), _ENEMY)):
                own.update({name: own[name] + SHIFT * (far[name] - own[name]) for name in names})
            ours.waypoint = vector(ours.params["station-bearing"], ours.params["station-range"])
        return ours

    @property
    def laps(self) -> int:
        return self._judge.laps


class Result(NamedTuple):
    """What was learned from some observations of a scenario. The shares are over new flights."""

    selection_conditions: float
    goal_conditions: float
    racetrack: float  # flights on which the judge passed a lap
    intercept: float  # operators that are right
    won: float


def experiment(mission: int, flights: int, observations: Sequence[int]) -> list[Result]:
    """The result after each of these numbers of observations."""
    scenario, seeds = Scenario(mission), range(100, 100 + flights)
    with tempfile.TemporaryDirectory() as folder:
        shown = [each.path for each in knomic.record(scenario, None, folder, range(max(observations)))]
        unseen = [knomic.read_traces(each.path) for each in knomic.record(scenario, None, folder, seeds)]
        agents = [knomic.learn(shown[:count], classic=True) for count in observations]
    return [_scored(learned, scenario, seeds, unseen) for learned in agents]


def _scored(learned: Learned, scenario: Scenario, seeds: range, unseen: Sequence[Trace]) -> Result:
    with learned.agent() as agent:
        flown = [(bool(play(scenario, agent, seed).success), scenario.laps > 0) for seed in seeds]
        right = fmean(fmean(operators_right(agent, trace, INTERCEPT).values()) for trace in unseen)
    won, lapped = map(fmean, zip(*flown, strict=True))
    return Result(
        learned.knowledge.selection_conditions, learned.knowledge.goal_conditions, lapped, right, won
    )


def operators_right(agent: Agent, trace: Trace, parent: OperatorPath) -> dict[OperatorPath, bool]:
    """On a replay, whether each operator below `parent` has just the expert's steps and commands."""
    done, expert = replay(agent, trace), [trace.paths[code] for code in trace.operator]
    tallies = agreement_of(done, trace).operators
    below = {
        path[:depth]
        for path in expert
        if within(path, parent)
        for depth in range(len(parent) + 1, len(path) + 1)
    }
    return {
        path: all(within(a, path) == within(b, path) for a, b in zip(expert, done.operators, strict=True))
        and (path not in tallies or tallies[path].cells.matched == tallies[path].cells.total)
        for path in below
    }


def hand_coded() -> tuple[int, int]:
    """The expert's selection and goal conditions. As with learned ones, a parent's name counts as one."""
    rules = read_rules(AGENTS / "air-combat.soar").rules
    selections, goals = ([each for each in rules if each.name.endswith(end)] for end in ("*select", "*goal"))
    return sum(map(_conditions, selections)), sum(_conditions(each) - 1 for each in goals)


def _conditions(rule: Rule) -> int:
    elements = (element for scope in rule.conditions.scopes() for element in scope.elements)
    return sum(not is_variable(each.value) for each in elements)


def own_missions(domain: str, first_seed: int, missions: int) -> tuple[int, float, float]:
    """From four unrelated missions: the selection conditions, and the shares won of those and of new ones."""
    with tempfile.TemporaryDirectory() as folder:
        knomic.record(domain, None, folder, range(first_seed, first_seed + DEMONSTRATIONS))
        learned = knomic.learn(folder, classic=True)
    with learned.agent() as agent:
        own = knomic.run(domain, agent, seed=first_seed, episodes=DEMONSTRATIONS)
        new = knomic.run(domain, agent, seed=FIRST_MISSION, episodes=missions)
    return learned.knowledge.selection_conditions, own.success_rate or 0.0, new.success_rate or 0.0


def protocol_table(results: Sequence[Sequence[Result]]) -> str:
    """`results` are by number of observations, and then by scenario."""
    rows = []
    for count, scenarios in enumerate(results, 1):
        selections, goals, *shares = zip(*scenarios, strict=True)
        paper = [str(each[count - 1]) if count <= OBSERVATIONS else "" for each in PAPER.values()]
        counts = [_spread(selections), paper[0], _spread(goals), paper[1]]
        rows.append([str(count), *counts, *(f"{fmean(each):.0%}" for each in shares)])
    counted = [heading for name in PAPER for heading in (name, "the paper's")]
    return markdown(["observations", *counted, "racetrack flown", "intercept right", "missions won"], rows)


def sets_table(domains: Sequence[str], seeds: range, missions: int) -> str:
    rows = []
    for domain in domains:
        results = [own_missions(domain, seed, missions) for seed in progress(seeds, domain)]
        selections, own, new = zip(*results, strict=True)
        shares = (f"{fmean(each):.0%} (worst set {min(each):.0%})" for each in (own, new))
        rows.append([f"`{domain}`", _spread(selections), *shares])
    return markdown(["domain", "selection conditions", "own missions won", "new missions won"], rows)


def _spread(counts: Sequence[float]) -> str:
    return f"{fmean(counts):.0f} ({min(counts)}-{max(counts)})"


def plot(results: Sequence[Sequence[Result]], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for column, (axes, (name, paper)) in enumerate(zip(panels, PAPER.items(), strict=True)):
        counts = [[result[column] for result in scenarios] for scenarios in results[:OBSERVATIONS]]
        means, places = [round(fmean(each)) for each in counts], range(1, OBSERVATIONS + 1)
        reach = [
            [abs(end(each) - mean) for each, mean in zip(counts, means, strict=True)] for end in (min, max)
        ]
        theirs = axes.bar([each - 0.2 for each in places], paper, 0.4, color="0.75", label="the paper")
        label = f"--classic: mean and range of {len(counts[0])} scenarios"
        ours = axes.bar([each + 0.2 for each in places], means, 0.4, yerr=reach, capsize=3, label=label)
        expert = axes.bar(OBSERVATIONS + 1, hand_coded()[column], 0.4, color="C1", label="our expert")
        for bars in (theirs, ours, expert):
            axes.bar_label(bars, padding=2)
        axes.set(title=name, xlabel="observations")
        axes.set_xticks([*places, OBSERVATIONS + 1], labels=[*map(str, places), "hand-coded"])
        axes.margins(y=0.1)
    panels[0].set_ylabel("conditions in all 22 operators")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(file, dpi=130)


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--scenarios", type=click.IntRange(1), default=10, help="Missions, each observed four times.")
@click.option("--flights", type=click.IntRange(1), default=5, help="New starts to score in each scenario.")
@click.option("--sets", type=click.IntRange(0), default=10, help="Sets of four unrelated missions.")
@click.option("--missions", type=click.IntRange(1), default=10, help="New missions to fly for each set.")
@click.option(
    "--domain",
    "domains",
    type=click.Choice(["air-combat", "air-combat-f16"]),
    multiple=True,
    default=["air-combat"],
    help="For the sets.",
)
@click.option("--first-seed", default=5000)
@click.option("--plot", "picture", type=click.Path(path_type=Path), help="Draw figure 3 in this file.")
def main(
    scenarios: int,
    flights: int,
    sets: int,
    missions: int,
    domains: Sequence[str],
    first_seed: int,
    picture: Path | None,
) -> None:
    observations = range(1, OBSERVATIONS + 2)
    seeds = progress(range(first_seed, first_seed + scenarios), "Scenarios")
    results = list(zip(*(experiment(seed, flights, observations) for seed in seeds), strict=True))
    echo(protocol_table(results))
    if picture:
        plot(results, picture)
    if sets:
        echo()
        echo(
            sets_table(
                domains, range(first_seed, first_seed + sets * DEMONSTRATIONS, DEMONSTRATIONS), missions
            )
        )


if __name__ == "__main__":
    main()
