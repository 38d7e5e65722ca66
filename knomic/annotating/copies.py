"""`knomic.annotate`."""

from pathlib import Path

from knomic.annotating.lists import placed, read_marks
from knomic.annotating.originals import Copy, Originals
from knomic.annotating.suggesting import suggest
from knomic.interfaces.errors import KnomicError


def annotate(
    trace: str | Path,
    marks: str | Path | None = None,
    output: str | Path = "annotated",
    *,
    panel: bool = False,
    suggested: bool = False,
    operators: str | Path | None = None,
    domain: str | Path | None = None,
    force: bool = False,
) -> list[Copy]:
    """Write annotated copies of a trace file, or of a folder of them, to the file or folder `output`.

    The marks are those of the list in `marks`, or the `suggested` ones, or else those that the trace has.
    With `panel`, or with no marks given, a person first edits them, choosing among `operators` and seeing
    the episodes replayed in `domain`. If they leave without saving, nothing is written.
    """
    if marks and suggested:
        raise KnomicError("Give either a list of marks or --suggest.")
    originals = Originals(trace)
    places = originals.destinations(output, force)
    chosen = placed(read_marks(Path(marks)), originals) if marks else originals.marks()
    if suggested:
        episodes = suggest(originals.trace).episodes
        chosen = {name: {each.row: (each.group,) for each in episodes[name]} for name in chosen}
    if panel or not (marks or suggested):
        from knomic.annotating.scrubbing import scrub

        if not scrub(originals, chosen, operators, domain):
            return []
    return originals.write(chosen, places)
