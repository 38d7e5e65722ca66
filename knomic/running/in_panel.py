"""Episodes at the panel, one after another, with what the person did saved as traces."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.episode import Moment, Outcome, Score, play
from knomic.interfaces.policy import Policy
from knomic.learning.preparing.timeline import FLAT
from knomic.panel.film import Film
from knomic.panel.human_policy import EpisodeChoice, HumanPolicy
from knomic.panel.window import Window
from knomic.program.lookout import Lookout
from knomic.running.episode_recorder import EpisodeRecorder
from knomic.running.playing import Player, lookout_for, observers_for, opened, rule_file


def watch(
    domain: str | Path | Domain,
    agent: Player = None,
    *,
    seed: int = 0,
    episodes: int = 1,
    settings: Mapping[str, Value] | None = None,
    via: str = "sml",
    operators: str | Path | None = None,
    corrections: str | Path = "corrections",
    video: str | Path | None = None,
    force: bool = False,
    on_correction: Callable[[Path], None] | None = None,
) -> Score:
    """Play as `run` does, in the panel. An episode in which the person takes over is saved in `corrections`.

    Such an episode is neither a success nor a failure of the agent. Discarded episodes are not scored.
    """
    outcomes = []
    with opened(domain, agent, settings, via) as (world, policy):
        outline = Path(operators) if operators else rule_file(policy)
        seeds, lookout = range(seed, seed + episodes), lookout_for(policy)
        for path, outcome in play_in_panel(world, policy, seeds, corrections, outline, video, force, lookout):
            outcomes.append(replace(outcome, success=None, reason="a person took over") if path else outcome)
            if path and on_correction:
                on_correction(path)
    return Score(tuple(outcomes), lookout.excursions)


def play_in_panel(
    domain: Domain,
    agent: Policy | None,
    seeds: Iterable[int],
    folder: str | Path,
    operators: Path | None,
    video: str | Path | None = None,
    force: bool = False,
    lookout: Lookout | None = None,
) -> Iterator[tuple[Path | None, Outcome]]:
    """Each episode that the person keeps, with its trace if they gave any step of it."""
    with ExitStack() as stack:
        person = HumanPolicy(domain, stack.enter_context(Window()), operators, agent)
        policy: Policy = (
            stack.enter_context(Film(video, domain, person, operators, force)) if video else person
        )

        def observe(moment: Moment) -> None:
            if agent and moment.operators == FLAT:  # the agent's own traces had no annotation
                moment = moment._replace(operators=())
            recorder.add(moment, example=person.in_control)

        for seed in seeds:
            choice = EpisodeChoice.REDO
            while choice == EpisodeChoice.REDO:
                with EpisodeRecorder(domain, folder, seed) as recorder:
                    outcome = recorder.outcome = play(
                        domain, policy, seed, [observe, *observers_for(lookout, seed)]
                    )
                    choice = person.review(outcome)
                    if choice in (EpisodeChoice.REDO, EpisodeChoice.DISCARD):
                        recorder.discard()
            if choice != EpisodeChoice.DISCARD and outcome.steps:
                yield recorder.path, outcome
            if choice == EpisodeChoice.QUIT:
                return
