"""Recording one episode of a domain to a file of its own."""

import re
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Self

from knomic.interfaces.domain import Domain, signals
from knomic.interfaces.episode import Moment, Outcome
from knomic.interfaces.errors import KnomicError
from knomic.traces.declared import ranges_of
from knomic.traces.format import NO_EXAMPLE_TEXT
from knomic.traces.recorder import Recorder
from knomic.traces.stream import RecordingExistsError


class EpisodeRecorder:
    """One episode on its way to `DOMAIN-SEED.parquet`, or `DOMAIN-SEED-2.parquet` where that is taken.

    There is no file until there is an example to learn from.
    """

    def __init__(self, domain: Domain, folder: str | Path, seed: int) -> None:
        if Path(folder).is_file():
            raise KnomicError(f"{folder} is a file. Recordings go in a folder, one file an episode.")
        self._domain, self._folder, self._seed = domain, folder, seed
        self._recorder: Recorder | None = None
        self._history: list[Moment] = []
        self._annotated = False
        self.outcome: Outcome | None = None

    @property
    def path(self) -> Path | None:
        return self._recorder.path if self._recorder else None

    def add(self, moment: Moment, example: bool = True) -> None:
        """An observer for `play`. A moment that is no example is stored with the operator `-`.

        Where the examples begin with a change of operator, the moment before keeps its operator too:
        a switch can be learned only if both its sides are seen.
        """
        if example:
            self._recorder = self._recorder or self._open()
            if self._history:
                *earlier, last = self._history
                self._history = []
                for each in earlier:
                    self._store(each, example=False)
                self._store(last, example=last.operators != moment.operators)
            self._store(moment, example=True)
        else:
            if self._recorder and self._history:
                self._store(self._history.pop(), example=False)
            self._history.append(moment._replace(actions=dict(moment.actions)))

    def _store(self, moment: Moment, example: bool) -> None:
        assert self._recorder
        self._annotated = self._annotated or bool(moment.operators) or not example
        operator = NO_EXAMPLE_TEXT if not example else moment.operators if self._annotated else None
        self._recorder.add(moment.time, moment.inputs, moment.actions, operator, moment.reward)

    def discard(self) -> None:
        if self._recorder:
            self._recorder.discard()
        self._recorder = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._recorder is None:
            return
        if self.outcome:
            self._recorder.metadata["outcome"] = asdict(self.outcome)
        with self._recorder:
            for moment in self._history:
                self._store(moment, example=False)
        if isinstance(error, KnomicError) and self._recorder.path.exists():
            raise KnomicError(f"{error} The steps before that are in {self.path}.") from error

    def _open(self) -> Recorder:
        domain = self._domain
        name = domain.name or type(domain).__name__
        stem = re.sub(r"\W+", "-", name).strip("-") + f"-{self._seed:04d}"
        metadata = {"domain": name, "seed": int(self._seed), "settings": dict(domain.settings)}
        metadata |= {"ranges": ranges} if (ranges := ranges_of(domain)) else {}
        params = [param.name for param in signals(domain.params)]
        takes = count(2)
        path = Path(self._folder, f"{stem}.parquet")
        while True:
            try:
                return Recorder(path, units=domain.units, metadata=metadata, param_names=params)
            except RecordingExistsError:
                path = Path(self._folder, f"{stem}-{next(takes)}.parquet")
