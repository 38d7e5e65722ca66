"""The conformance check: does a domain keep the promises that every command relies on?"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from knomic.interfaces.domain import Domain, Inputs, Signal, Step, Value, field_signals, is_objects, signals
from knomic.interfaces.drawing import Drawing, Raster
from knomic.interfaces.errors import KnomicError, suggestion

LONGEST_EPISODE = 100_000  # steps


@dataclass(frozen=True)
class Conformance:
    problems: tuple[str, ...]  # each breaks some command
    notes: tuple[str, ...]  # allowed, but worth knowing
    steps: int  # that were played

    def __bool__(self) -> bool:
        return not self.problems


def conformance(domain: Domain, seeds: Sequence[int]) -> Conformance:
    """Check the declarations, then play each seed with random commands, and again to compare."""
    if problems := tuple(_declaration_problems(domain)):
        return Conformance(problems, (), 0)
    trial = _Trial(domain)
    try:
        first = [trial.play(seed) for seed in seeds]
        for seed, steps in zip(seeds, first, strict=True):
            if (again := trial.play(seed)) != steps:
                step = next(n for n, pair in enumerate(zip(steps, again, strict=False)) if pair[0] != pair[1])
                trial.problems["repeat"] = (
                    f"Seed {seed} differs at step {step} when it is played again with the same commands. "
                    "reset must clear all state, and derive all chance from its seed."
                )
    except Exception as error:
        cause = error if isinstance(error, KnomicError) else f"{type(error).__name__}: {error}."
        trial.problems["error"] = f"{trial.place}: {cause}"
    else:
        if unseen := [name for name in trial.inputs if name not in trial.seen]:
            trial.notes["unseen"] = f"These inputs were always absent: {', '.join(unseen)}."
    return Conformance(tuple(trial.problems.values()), tuple(trial.notes.values()), trial.steps)


def _declaration_problems(domain: Domain) -> Iterator[str]:
    for role in ("sensors", "params", "actions"):
        declared = getattr(domain, role)
        if not isinstance(declared, list | tuple) or not all(isinstance(s, str | Signal) for s in declared):
            yield f"{role} must be a list of names or Signals, not {declared!r}."
            return
    inputs, actions = signals([*domain.sensors, *domain.params]), signals(domain.actions)
    for signal in (*inputs, *actions):
        if not isinstance(signal.fields, list | tuple) or not all(
            isinstance(s, str | Signal) for s in signal.fields
        ):
            yield f"The fields of {signal.name} must be a list of names or Signals, not {signal.fields!r}."
            return
    for signal in (*field_signals(inputs), *actions):
        if signal.fields:
            yield f"{signal.name} has fields, but only a sensor or a parameter can be a list of objects."
    inputs += field_signals(inputs)
    for role, group in (("input", inputs), ("action", actions)):
        if not group:
            yield f"The domain declares no {role}s."
        counts = Counter(signal.name for signal in group)
        yield from (f"The {role} {name} is declared twice." for name, count in counts.items() if count > 1)
    for signal in (*inputs, *actions):
        if signal.low is not None and signal.high is not None and not signal.low <= signal.high:
            yield f"The low of {signal.name} is above its high."
        if signal.cyclic and None in (signal.low, signal.high):
            yield f"{signal.name} is cyclic, so it needs a low and a high."
        if isinstance(signal.choices, str) or not all(isinstance(each, Value) for each in signal.choices):
            yield f"The choices of {signal.name} must be a tuple of numbers, booleans or text."
    if not (isinstance(domain.step_seconds, Real) and 0 < domain.step_seconds < math.inf):
        yield f"step_seconds must be a number above 0, not {domain.step_seconds!r}."
    for name, value in domain.settings.items():
        if not isinstance(value, Value):
            yield f"The setting {name} must be a number, a boolean or text, not {value!r}."
    for role, file in (("expert", domain.expert), ("advice", domain.advice)):
        if isinstance(file, str | Path) and not Path(str(file).partition(".py:")[0]).exists():
            yield f"The {role} {file} does not exist."
    names = [action.name for action in actions]
    for key, commands in domain.keys.items():
        for name in commands.keys() - names:
            yield f"The key {key} commands {name!r}, which is no action. {suggestion(name, names)}"


class _Trial:
    """Plays episodes, and keeps the first finding of each kind."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        declared = signals([*domain.sensors, *domain.params])
        self.inputs = {signal.name: signal for signal in (*declared, *field_signals(declared))}
        self._params = [signal.name for signal in signals(domain.params)]
        self.problems: dict[object, str] = {}
        self.notes: dict[object, str] = {}
        self.seen: dict[str, str] = {}  # each input's kind of value
        self.place, self.steps = "", 0

    def play(self, seed: int) -> list[Step]:
        random, actions = Random(seed), signals(self._domain.actions)
        self.place = f"Seed {seed}, reset"
        history = [Step(self._read(self._domain.reset(seed)))]
        self._draw()
        while not history[-1].done:
            if len(history) > LONGEST_EPISODE:
                raise KnomicError("The episode has not ended. Return done at some time limit.")
            chance = 0.0 if len(history) == 1 else 0.8
            commands = {each.name: _sample(each, random) for each in actions if random.random() < chance}
            commands = {name: value for name, value in commands.items() if value is not None}
            self.place = f"Seed {seed}, step {len(history) - 1}, with {commands or 'no commands'}"
            history.append(self._review(self._domain.step(commands), history[0].inputs))
            self.steps += 1
        self._draw()
        return history

    def _review(self, step: object, first: Inputs) -> Step:
        if not isinstance(step, Step):
            raise KnomicError(f"step must return a knomic.Step, not a {type(step).__name__}.")
        inputs = self._read(step.inputs)
        if _kind(step.reward) not in ("a number", "a boolean") or not math.isfinite(step.reward):
            raise KnomicError(f"The reward must be a finite number, not {step.reward!r}.")
        if step.done and step.success not in (True, False, None):
            self._problem("success", f"success must be True, False or None, not {step.success!r}.")
        for name in self._params:
            if inputs.get(name) != first.get(name) and not step.done:
                change = f"went from {first.get(name)!r} to {inputs.get(name)!r}"
                self._problem((name, "fixed"), f"The parameter {name} {change}. Make it a sensor, or fix it.")
        return step._replace(inputs=inputs)

    def _read(self, inputs: object, prefix: str = "") -> Inputs:
        """A copy of the values that are present."""
        if not isinstance(inputs, Mapping):
            raise KnomicError(f"The inputs must be a dict by name, not a {type(inputs).__name__}.")
        present: dict[str, Any] = {}
        for key, value in inputs.items():
            name = f"{prefix}{key}" if prefix else key
            if name not in self.inputs:
                self._problem(name, f"{name!r} is not declared. {suggestion(str(name), self.inputs)}")
            elif value is not None and self.inputs[name].fields:
                if not is_objects(value):
                    raise KnomicError(f"{name} has fields, so it must be a list of dicts, not {value!r:.60}.")
                self.seen[name] = "a list"
                present[key] = [self._read(each, f"{name}.") for each in value]
            elif value is not None and not _kind(value):
                advice = " To make it a list of objects, give its Signal fields." * is_objects(value)
                self._problem(
                    name, f"{name} is a {type(value).__name__}, not a number, a boolean or text.{advice}"
                )
            elif value is not None and value == value:
                self._compare(self.inputs[name], value)
                present[key] = value
        return present

    def _compare(self, signal: Signal, value: Any) -> None:
        name, kind = signal.name, _kind(value)
        if self.seen.setdefault(name, kind) != kind:
            self._problem(name, f"{name} is {kind}, {value!r}, and was {self.seen[name]} before.")
        elif signal.choices and value not in signal.choices and (signal.low is None or kind == "text"):
            self._problem(name, f"{name} is {value!r}, which is not among its choices.")
        elif kind == "text":
            if signal.low is not None or signal.high is not None:
                self._problem(name, f"{name} is text, {value!r}, but declares a range.")
        elif (signal.low is not None and value < signal.low) or (
            signal.high is not None and value > signal.high
        ):
            outside = f"{name} reached {value:g}, outside its range of {signal.low} to {signal.high}."
            self.notes.setdefault(name, f"{outside} A plan counts that as the range's end.")

    def _draw(self) -> None:
        self.place += ", draw"
        match self._domain.draw():
            case None | Drawing():
                pass
            case Raster(np.ndarray(shape=(_, _, 3)) as pixels) if pixels.dtype == np.uint8:
                pass
            case _:
                self._problem("draw", "Return None, a Drawing, or a Raster of height x width x 3 uint8s.")
        self.place = self.place.removesuffix(", draw")

    def _problem(self, kind: object, text: str) -> None:
        self.problems.setdefault(kind, f"{self.place}: {text}")


def _kind(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "a boolean"
    return "text" if isinstance(value, str) else "a number" if isinstance(value, Real) else ""


def _sample(action: Signal, random: Random) -> Value | None:
    """None for an action that does not say what it takes."""
    if action.choices:
        return random.choice(action.choices)
    return None if action.low is None or action.high is None else random.uniform(action.low, action.high)
