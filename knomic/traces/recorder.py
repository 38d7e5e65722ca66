"""Writing a demonstration to disk, a step at a time."""

import atexit
import math
import os
import threading
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from knomic.interfaces.domain import Inputs, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.support.files import expand_home
from knomic.traces.format import annotation, encode_metadata
from knomic.traces.lists import holds_objects, lone_fields, with_lone_objects
from knomic.traces.rows import Row, RowPacker
from knomic.traces.stream import StreamWriter, conformed, read_batches

if TYPE_CHECKING:
    from knomic.soar.watching import Watcher

FLUSH_SECONDS = 0.4

_annotation = lru_cache(maxsize=1024)(annotation)


class Recorder:
    """Records one episode to a Parquet file, which must not exist.

    Until `close`, rows go to `PATH.arrows` from a timer. If the process is killed or the disk fills, that
    file remains, and everything that reads traces reads it in place of PATH.

    `units` are by name. `metadata` holds entries such as domain, seed, settings and outcome, and the
    attribute of that name may be changed until `close`. `param_names` is for a host that keeps its inputs in
    one dict: those of each step's `sensors` that have these names are stored as parameters.
    """

    def __init__(
        self,
        path: str | Path,
        params: Inputs | None = None,
        units: Mapping[str, str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        param_names: Iterable[str] = (),
    ) -> None:
        self.path = expand_home(path)
        self.metadata = dict(metadata or {})
        self.steps = 0
        units = {name: str(unit) for name, unit in (units or {}).items() if unit}
        self._packer = RowPacker(params or {}, param_names, units)
        self._first_metadata = encode_metadata(self.metadata)
        self._time = -math.inf
        self._rows: list[Row] = []
        self._failure: Exception | None = None
        self._watcher: Watcher | None = None
        self._lock = threading.Lock()
        self._closing, self._stopped = threading.Event(), threading.Event()
        self._writer = StreamWriter(self.path.absolute())
        self._open = True
        self._process = os.getpid()
        threading.Thread(target=self._flush_until_closed, name="knomic-recorder", daemon=True).start()
        atexit.register(self.close)

    def add(
        self,
        time: float | None = None,
        sensors: Inputs | None = None,
        actions: Values | None = None,
        operator: str | OperatorPath | None = None,
        reward: float | None = None,
    ) -> None:
        """Record one step: what the expert saw, and what it then did.

        `time` is in seconds, and defaults to the step count. `operator` is a path, as text or as a tuple of
        names; None repeats the last. A step that is refused leaves the recording as it was.
        """
        if self._closing.is_set():
            raise KnomicError(f"The recording {self.path} is closed.")
        if self._forked:
            raise KnomicError(
                f"The recording {self.path} belongs to the process that began it. "
                "Give a forked process a Recorder of its own."
            )
        if self._failure:
            raise self._not_written(self._failure)
        if operator is not None and not isinstance(operator, str):
            operator = self._path_text(operator)
        try:
            time = float(self.steps if time is None else time)
            reward = None if reward is None else float(reward)
        except (TypeError, ValueError):
            raise KnomicError(f"Time and reward are numbers, not {time!r} and {reward!r}.") from None
        if time < self._time or not math.isfinite(time):
            raise KnomicError(
                f"{self.path}, row {self.steps + 1}: the time is {time}. It must be finite and never run "
                "backwards. Use a new Recorder for each episode."
            )
        try:
            with self._lock:
                self._rows.append(self._packer.pack(time, operator, reward, sensors or {}, actions or {}))
        except (AttributeError, ValueError) as error:
            raise KnomicError("Sensors and actions are dicts of values by name.") from error
        self._time = time
        self.steps += 1

    def attach(
        self,
        agent: Any,
        *,
        step_input: str | None = None,
        time_input: str | None = None,
        leave_out: Collection[str] = (),
        depth: int = 5,
        objects: Collection[str] = (),
    ) -> Self:
        """Record an SML agent or a pysoarlib client from now until `close`, while its host runs it.

        A step lasts until `step_input` changes: by default `clock.step`, or without that, any input.
        `time_input` holds seconds: by default `clock.time`, or without that, the step count. `leave_out`
        names inputs and commands not to record, such as `radar.contact` or `debug*`. Inputs are read `depth`
        attributes deep. An attribute with several identifiers at once is a list of objects, and so is any
        that `objects` names. Whatever stops the recording is logged at once, and raised by `close`.
        """
        from knomic.soar.links import Links
        from knomic.soar.watching import Watcher

        if self._watcher or self._closing.is_set():
            raise KnomicError(f"The recording {self.path} is attached or closed already.")
        self._watcher = Watcher(agent, Links(depth, leave_out, objects), step_input, time_input, self.add)
        return self

    def close(self) -> None:
        """Turn the recording into its Parquet file. One with no steps leaves no file."""
        if not self._open or self._forked:
            return
        cut_short = self._watcher and self._watcher.stop()
        self._stop_timer()
        try:
            if self._failure:
                raise self._failure
            if self._writer.schema is not None:
                self._convert(self._writer.schema, read_batches(self._writer.stream))
        except OSError as error:
            self._release()
            raise self._not_written(error) from error
        self._release()
        self._writer.remove()
        if isinstance(cut_short, KnomicError):
            raise KnomicError(f"The recording {self.path} stopped after {self.steps} steps. {cut_short}")
        if cut_short:
            raise cut_short

    def discard(self) -> None:
        """End the recording and keep none of it."""
        if self._open and not self._forked:
            if self._watcher:
                self._watcher.stop()
            with self._lock:
                self._rows = []
            self._stop_timer()
            self._release()
            self._writer.remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _forked(self) -> bool:
        """A forked child has a copy of the recorder without its timer, and must leave the files alone."""
        return os.getpid() != self._process

    @staticmethod
    def _path_text(operator: Any) -> str:
        try:
            return _annotation(tuple(operator))
        except (TypeError, AttributeError):
            raise KnomicError(f"An operator is a path or a tuple of names, not {operator!r}.") from None

    def _flush_until_closed(self) -> None:
        # The last rows are stored here too, where Ctrl-C cannot cut it short.
        last = False
        while not last:
            last = self._closing.wait(FLUSH_SECONDS)
            try:
                with self._lock:
                    if last and self._rows and self._writer.schema is None:
                        self._skip_stream()
                    self._flush()
                self._failure = None
            except Exception as error:
                self._failure = error
        self._stopped.set()

    def _skip_stream(self) -> None:
        """Write a recording that ends before its first flush straight to Parquet."""
        with suppress(Exception):  # the rows then go through the stream, and `close` reports the cause
            batch = self._batch()
            self._convert(batch.schema, [batch])
            self._rows = []

    def _flush(self) -> None:
        if self._rows:
            self._writer.append(self._batch())
            self._rows = []
        self._writer.flush()

    def _batch(self) -> pa.RecordBatch:
        schema = self._packer.schema().with_metadata(self._first_metadata)
        return pa.RecordBatch.from_arrays(self._packer.arrays(self._rows), schema=schema)

    def _convert(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        lists = [field.name for field in schema if holds_objects(field.type)]
        if self._watcher and lone_fields(schema.names, lists):
            whole = pa.Table.from_batches([conformed(each, schema) for each in batches], schema)
            table = with_lone_objects(str(self.path), whole, lists)
            schema, batches = table.schema, table.to_batches()
        self._writer.convert(schema.with_metadata(encode_metadata(self.metadata)), batches)

    def _stop_timer(self) -> None:
        self._closing.set()
        self._stopped.wait()  # unlike a join, this can be waited for again after Ctrl-C

    def _release(self) -> None:
        self._open = False
        self._writer.close()
        atexit.unregister(self.close)

    def _not_written(self, error: Exception) -> KnomicError:
        cause = getattr(error, "strerror", None) or error
        return KnomicError(
            f"Cannot write {self.path}: {cause}. The rows stored so far are in {self._writer.stream}, "
            "which reads as a trace."
        )
