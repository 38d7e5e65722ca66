"""What `run` and `check` say of inputs that the agent was never shown the like of."""

from collections.abc import Sequence

from knomic.commands._terminal import echo
from knomic.interfaces.episode import Excursion

_MOST_LISTED = 5


def print_unfamiliar(excursions: Sequence[Excursion]) -> None:
    if not excursions:
        return
    from knomic.program.words import counted, value_words

    echo("\nOutside all that the agent was shown")
    for each in excursions[:_MOST_LISTED]:
        if isinstance(each.value, int | float) and not isinstance(each.value, bool):
            state = f"reached {each.value:.10g}" if isinstance(each.value, float) else f"reached {each.value}"
        else:
            state = f"was {'absent' if each.value is None else value_words(each.value)}"
        echo(
            f"  {each.input} {state} (shown: {each.shown}), on {counted(each.steps, 'step')} "
            f"in {counted(each.episodes, 'episode')}, first at time {each.time:.10g} of {each.episode}"
        )
    if len(excursions) > _MOST_LISTED:
        echo(f"  and {len(excursions) - _MOST_LISTED} more, which --json lists")
