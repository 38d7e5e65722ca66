"""What the trace tests share."""

from pathlib import Path

from click.testing import CliRunner

from knomic.commands import main

FILES = Path(__file__).parent / "files"


def values(trace, name):
    series = trace.inputs.get(name) or trace.actions[name]
    return [series.decode(number) for number in series.data]


def operators(trace):
    return ["-" if index < 0 else "/".join(trace.paths[index]) for index in trace.operator]


def contents(trace):
    """Everything but the episodes' names, in a form that tells 1 from 1.0 and True."""
    columns = {
        each.column: repr(values(trace, name)) for name, each in {**trace.inputs, **trace.actions}.items()
    }
    return (
        columns,
        trace.time.tolist(),
        operators(trace),
        [(each.start, each.stop) for each in trace.episodes],
    )


def knomic(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
