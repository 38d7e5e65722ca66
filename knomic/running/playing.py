"""Playing a domain's episodes with an agent or a script."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from inspect import isclass
from pathlib import Path
from typing import Any, TypeAlias

from knomic.interfaces.domain import Domain, Value, field_signals, signals
from knomic.interfaces.episode import Observer, Score, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy, Script
from knomic.interfaces.registry import load_callable, open_domain
from knomic.program.lookout import Lookout
from knomic.showing.agents import is_agent_file
from knomic.soar.agent import Agent

Player: TypeAlias = Policy | Callable[..., Any] | str | Path | None
"""A policy, a script, a `.soar` file or `file.py:function`. None is the domain's own expert."""


def open_policy(domain: Domain, reference: str | Path | None = None, via: str = "sml") -> Policy:
    """The policy that a rule file or `file.py:function` stands for, or else the domain's own expert."""
    if reference == "":
        raise KnomicError("The agent's name is empty. Name a .soar file or file.py:function.")
    # A function on the domain's class is a script, which must not be bound to the domain as a method.
    source = reference or vars(domain).get("expert", type(domain).expert)
    if source is None:
        raise KnomicError(f"{domain.name} has no expert of its own. Name a .soar file or file.py:function.")
    if not callable(source) and str(source).endswith(".py"):
        raise KnomicError(f"Say which function of {source} to play, as in {source}:expert.")
    if not callable(source) and ".py:" not in str(source):
        return _fitted(Agent.load(source, via), domain)
    if via != "sml":
        raise KnomicError(f"--via {via} is for Soar agents, and this policy is a Python script.")
    script = source if callable(source) else load_callable(str(source))
    return script() if is_policy_class(script) else Script(script)


def is_policy_class(source: object) -> bool:
    """Whether its instances are stepped, as an exported agent is, and not called."""
    return isclass(source) and hasattr(source, "step") and {"__call__", "predict"}.isdisjoint(dir(source))


def rule_file(policy: Policy) -> Path | None:
    """The file that an agent was loaded from: its Soar rules, or its program."""
    return Path(policy.name) if isinstance(policy, Agent) and is_agent_file(policy.name) else None


def opened_domain(
    domain: str | Path | Domain, settings: Mapping[str, Value] | None = None
) -> AbstractContextManager[Domain]:
    """A domain that is given by name is opened here, and closed again."""
    if not isinstance(domain, Domain):
        return open_domain(domain, settings)
    if settings:
        raise KnomicError("Settings go with a domain's name. Give a Domain its settings as you make it.")
    return nullcontext(domain)


@contextmanager
def opened(
    domain: str | Path | Domain,
    player: Player = None,
    settings: Mapping[str, Value] | None = None,
    via: str = "sml",
) -> Iterator[tuple[Domain, Policy]]:
    """A domain and a policy for it. What is given by name is opened here, and closed again."""
    with ExitStack() as stack:
        domain = stack.enter_context(opened_domain(domain, settings))
        if player is None or isinstance(player, str | Path):
            player = open_policy(domain, player, via)
            if isinstance(player, Agent):
                stack.enter_context(player)
        elif isinstance(player, Agent):
            _fitted(player, domain)
        yield domain, Script(player) if callable(player) else player


def run(
    domain: str | Path | Domain,
    agent: Player = None,
    *,
    seed: int = 0,
    episodes: int = 1,
    settings: Mapping[str, Value] | None = None,
    via: str = "sml",
    video: str | Path | None = None,
    force: bool = False,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Score:
    """Play the seeds from `seed` on with `agent`, or with the domain's own expert.

    `settings` and `via` are for a domain and an agent given by name. `video` names a GIF to write,
    which without `force` replaces only an earlier film.
    `progress` may wrap the seeds, to show a progress bar.
    """
    if episodes < 1:
        raise KnomicError(f"Play at least one episode, not {episodes}.")
    with opened(domain, agent, settings, via) as (world, policy), ExitStack() as stack:
        lookout = lookout_for(policy)
        if video:
            from knomic.panel.film import Film

            policy = stack.enter_context(Film(video, world, policy, rule_file(policy), force))
        seeds = progress(range(seed, seed + episodes))
        outcomes = tuple(play(world, policy, each, observers_for(lookout, each)) for each in seeds)
        return Score(outcomes, lookout.excursions)


def lookout_for(policy: Policy | None) -> Lookout:
    return Lookout(policy.shown if isinstance(policy, Agent) else {})


def observers_for(lookout: Lookout | None, seed: int) -> list[Observer]:
    """None where there is nothing to look out for, since an observer costs a copy of each step's inputs."""
    if lookout is None or not lookout.shown:
        return []
    return [lambda moment: lookout.see(f"seed {seed}", moment.time, moment.inputs)]


def _fitted(agent: Agent, domain: Domain) -> Agent:
    declared = signals([*domain.sensors, *domain.params])
    inputs = [signal.name for signal in (*declared, *field_signals(declared))]
    actions = [signal.name for signal in signals(domain.actions)]
    agent.fit_to(inputs, actions, domain.name or type(domain).__name__)
    return agent
