"""A starting plan from demonstrations: the program that the learner makes of them."""

from dataclasses import replace

from knomic.interfaces.domain import Domain, signals
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.learned import learn
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from samuel.ordered import OrderedPlan


def imitate(domain: Domain, traces: Sources) -> OrderedPlan:
    """With the demonstrations' operators and laws. Columns that the domain lacks are left out."""
    trace = read_traces(traces)
    inputs, actions = (
        [e.name for e in signals(side)] for side in ([*domain.sensors, *domain.params], domain.actions)
    )
    for what, columns, names in (
        ("input", {**trace.inputs, **trace.objects}, inputs),
        ("action", trace.actions, actions),
    ):
        if not columns.keys() & names:
            first = next(iter(columns), "")
            raise KnomicError(f"The traces have no {what} that {domain.name} has. {suggestion(first, names)}")
    known = replace(
        trace,
        inputs={name: each for name, each in trace.inputs.items() if name in inputs},
        objects={name: each for name, each in trace.objects.items() if name in inputs},
        actions={name: each for name, each in trace.actions.items() if name in actions},
    )
    return OrderedPlan(replace(learn(known).program, learned=()), domain.name)
