"""Learn to drive in highway-env through `gym:`, from a scripted lane-changer and from IDM and MOBIL."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import knomic
from benchmarks.learners import trees_from
from benchmarks.tables import markdown
from knomic.interfaces.domain import Inputs, Values
from knomic.interfaces.registry import open_domain
from knomic.program.printing import operator_lines

DOMAIN, FIRST_MISSION = "gym:highway_env:highway-fast-v0", 100_000
LANE, LANES = 4.0, 3  # metres wide


def settings(vehicles: int) -> dict[str, Any]:
    """The agent sees so many of the nearest vehicles, in metres from itself."""
    observation = {
        "type": "Kinematics",
        "vehicles_count": vehicles + 1,
        "normalize": False,
        "see_behind": True,
    }
    return {"config": repr({"observation": observation}), "names": str(Path(__file__).with_suffix(".toml"))}


def lane_changer(inputs: Inputs) -> Values:
    """Speeds up on a free road. Behind another vehicle it takes a free lane, or else slows down."""

    def taken(side: int, behind: float, ahead: float) -> bool:
        return any(
            abs(e["y"] - side * LANE) < LANE / 2 and -behind < e["x"] < ahead for e in inputs["vehicle"]
        )

    if not taken(0, 0, 40):
        return {"move": "faster"}
    if inputs["ego.y"] > LANE / 2 and not taken(-1, 10, 40):
        return {"move": "left"}
    if inputs["ego.y"] < (LANES - 1.5) * LANE and not taken(1, 10, 40):
        return {"move": "right"}
    return {"move": "slower"}


def idm_and_mobil(world: Any) -> Callable[[Inputs], Values]:
    """The package's own driver, put in the agent's place on each step. Its wishes become the nearest move."""
    from highway_env.vehicle.behavior import IDMVehicle

    def drive(_: Inputs) -> Values:
        road, ego = world.env.unwrapped.road, world.env.unwrapped.vehicle
        driver = IDMVehicle.create_from(ego)
        driver.target_speed, driver.timer = max(ego.target_speeds), 2 * driver.LANE_CHANGE_DELAY
        place = road.vehicles.index(ego)
        road.vehicles[place] = driver
        driver.act()
        road.vehicles[place] = ego
        if side := driver.target_lane_index[2] - ego.target_lane_index[2]:
            return {"move": "left" if side < 0 else "right"}
        push = driver.action["acceleration"]
        return {"move": "faster" if push > 1 else "slower" if push < -1 else "idle"}

    return drive


def scored(world: Any, policy: Any, missions: int) -> list[str]:
    score = knomic.run(world, policy, seed=FIRST_MISSION, episodes=missions)
    return [f"{score.mean_reward:.1f}", f"{sum(not each.success for each in score.outcomes)} of {missions}"]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--demos", default=10)
@click.option("--first-seed", default=0)
@click.option("--missions", default=20)
@click.option("--peer/--no-peer", default=True, help="Also score trees on slots sorted by distance.")
def main(demos: int, first_seed: int, missions: int, peer: bool) -> None:
    rows = []
    with open_domain(DOMAIN, settings(6)) as shown, open_domain(DOMAIN, settings(10)) as tested:
        for name, expert in (("scripted", lambda _: lane_changer), ("IDM and MOBIL", idm_and_mobil)):
            with tempfile.TemporaryDirectory() as folder:
                knomic.record(shown, expert(shown), folder, range(first_seed, first_seed + demos))
                trace = knomic.read_traces(folder)
            learned = knomic.learn(trace)
            lines = sum(
                bool(line.strip()) for own in operator_lines(learned.program).values() for line in own
            )
            rows.append([name, "the expert", *scored(tested, expert(tested), missions), ""])
            with learned.agent() as agent:
                rows.append([name, "knomic", *scored(tested, agent, missions), str(lines)])
            if peer:
                rows.append([name, "trees", *scored(tested, trees_from(trace, 1.0), missions), ""])
    click.echo(markdown(["expert", "driver", "mean reward", "crashes", "lines"], rows))


if __name__ == "__main__":
    main()
