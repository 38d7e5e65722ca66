"""How well `knomic annotate --suggest` finds the boundaries in demonstrations with no annotation.

python -m benchmarks.suggestions [--draws FIRST LAST] [--demonstrations N]
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from benchmarks.harness import Task, Values, demonstrations
from benchmarks.tables import markdown
from benchmarks.tasks import TASKS
from knomic.annotating.suggesting import suggest

PRACTICE = ("tanker", "washer", "docking")
TOLERANCE = 2


def witnessed(kind: type[Task], logs: list[list[tuple[str, Values]]]) -> type[Task]:
    """The task, which adds to `logs` what each successful expert really chose, before any slip or jitter."""

    class Witnessed(kind):
        def setup(self) -> None:
            super().setup()
            self.choices = []

        def expert(self, s: Values) -> tuple[str, Values]:
            self.choices.append(super().expert(s))
            return self.choices[-1]

        def step(self, actions: Values) -> bool | None:
            if outcome := super().step(actions):
                logs.append(self.choices)
            return outcome

    return Witnessed


def matched(true: Sequence[int], proposed: Sequence[int]) -> int:
    """The most pairs within the tolerance, with each boundary in one pair at most. Both are sorted."""
    pairs, rest = 0, list(proposed)
    for row in true:
        rest = [each for each in rest if each >= row - TOLERANCE]
        if rest and rest[0] <= row + TOLERANCE:
            pairs, rest = pairs + 1, rest[1:]
    return pairs


def measure(kind: type[Task], draws: Iterable[int], count: int, sloppy: bool) -> Counter[str]:
    """Behaviour changes at a switch of operator where any command differs from the step before."""
    tally: Counter[str] = Counter()
    for draw in draws:
        logs: list[list[tuple[str, Values]]] = []
        tables = demonstrations(witnessed(kind, logs), count, draw, sloppy)
        found = suggest([table.drop_columns("operator") for table in tables])
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for number, log in enumerate(logs, 1):
            segments = found.episodes[f"table {number}"]
            proposed = [segment.row for segment in segments[1:]]
            switches = [row for row in range(1, len(log)) if log[row][0] != log[row - 1][0]]
            changes = [row for row in switches if log[row][1] != log[row - 1][1]]
            tally.update(switches=len(switches), changes=len(changes), proposed=len(proposed), rows=len(log))
            tally.update(found=matched(changes, proposed), right=matched(switches, proposed))
            for segment, stop in zip(segments, [*proposed, len(log)], strict=True):
                votes[segment.group].update(operator for operator, _ in log[segment.row : stop])
        tally.update(named=sum(max(each.values()) for each in votes.values()), groups=len(votes), draws=1)
        tally.update(operators=len({operator for log in logs for operator, _ in log}))
    return tally


def _cells(tally: Counter[str]) -> list[str]:
    shares = (("found", "changes"), ("right", "proposed"), ("right", "switches"), ("named", "rows"))
    groups = f"{tally['groups'] / tally['draws']:.1f} for {tally['operators'] / tally['draws']:.1f}"
    return [str(tally["changes"]), *(f"{tally[part] / tally[whole]:.1%}" for part, whole in shares), groups]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, nargs=2, default=(100, 109))
    parser.add_argument("--demonstrations", type=int, default=4)
    options = parser.parse_args()
    draws = range(options.draws[0], options.draws[1] + 1)
    annotated = {
        name: kind for name, kind in TASKS.items() if "operator" in demonstrations(kind, 1)[0].schema.names
    }
    for sloppy in (False, True):
        tallies = {
            name: measure(kind, draws, options.demonstrations, sloppy) for name, kind in annotated.items()
        }
        practice = sum((tallies[name] for name in PRACTICE), Counter())
        tallies |= {"practice tasks": practice, "all tasks": sum(tallies.values(), Counter())}
        headings = ["changes", "recall", "precision", "recall of all switches", "rows right", "groups"]
        rows = [[name, *_cells(tally)] for name, tally in tallies.items()]
        print(markdown(["sloppy" if sloppy else "clean", *headings], rows), end="\n\n")


if __name__ == "__main__":
    main()
