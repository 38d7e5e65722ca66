"""Opening a teacher: any expert that `record` takes, or a function or a model of Gymnasium's observations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from inspect import isclass, signature
from typing import Any

from knomic.interfaces.domain import Domain, Inputs, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy, Script, afresh
from knomic.interfaces.registry import load_callable
from knomic.running.playing import is_policy_class, opened


@contextmanager
def opened_expert(domain: Domain, expert: Any) -> Iterator[Policy]:
    if isinstance(expert, str) and ".py:" in expert:
        expert = load_callable(expert)
    if is_policy_class(expert):
        expert = expert()
    if not isclass(expert):
        expert = getattr(expert, "predict", expert)
    if callable(expert) and hasattr(domain, "scripted"):
        yield _GymExpert(domain, expert)
        return
    with opened(domain, expert) as (_, policy):
        if not (hasattr(policy, "step") and hasattr(policy, "reset")):
            raise KnomicError(
                f"An expert is a rule file, a function, a policy or a model, not {expert!r:.80}."
            )
        yield policy


class _GymExpert:
    """A script of named inputs, or a function of the observation. Its first answer tells."""

    def __init__(self, domain: Any, source: Callable[..., Any]) -> None:
        self._domain, self._source = domain, source
        self._script: Script | None = None
        self._seed: int | None = None

    @property
    def operators(self) -> tuple[str, ...]:
        return self._script.operators if self._script else ()

    def reset(self, seed: int | None = None) -> None:
        self._seed = seed
        if self._script:
            self._script.reset(seed)

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        if self._script:
            return self._script.step(inputs, time)
        domain, source, failures = self._domain, self._source, []

        def renewed() -> Any:
            return afresh(source, self._seed)

        class OnObservations:
            def __init__(self) -> None:
                expert = renewed()
                self._named = domain.scripted(_deterministic(getattr(expert, "predict", expert)))

            def __call__(self, inputs: Inputs) -> Any:
                return self._named(inputs)

        for given, reading in (("the named inputs", source), ("the observation", OnObservations)):
            try:
                script = Script(reading)
                script.reset(self._seed)
                actions = script.step(dict(inputs), time)
            except Exception as error:
                kind = "" if isinstance(error, KnomicError) else f"{type(error).__name__}: "
                failures.append(f"Given {given}: {kind}{str(error).rstrip('.')}.")
            else:
                self._script = script
                return actions
        raise KnomicError(f"The expert gave no action. {' '.join(failures)}")


def _deterministic(act: Callable[..., Any]) -> Callable[[Any], Any]:
    """Stable-Baselines3's `predict` draws lots unless told not to, and returns its memory too."""
    try:
        takes = set(signature(act).parameters)
    except ValueError:  # compiled code may have none
        takes = set()
    memory = None

    def action(observation: Any) -> Any:
        nonlocal memory
        offered = {"deterministic": True, "state": memory} if "deterministic" in takes else {}
        answer = act(deepcopy(observation), **{name: offered[name] for name in takes & offered.keys()})
        if isinstance(answer, tuple) and len(answer) == 2 and (offered or answer[1] is None):
            answer, memory = answer
        return answer

    return action
