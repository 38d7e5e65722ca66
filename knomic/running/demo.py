"""The whole main job on air combat: record, learn, fly and compare."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from knomic.interfaces.domain import AGENTS
from knomic.interfaces.episode import Score
from knomic.interfaces.errors import KnomicError
from knomic.learned import Learned, learn
from knomic.rules.comparing import Difference, diff
from knomic.running.playing import run
from knomic.running.recording import record

DOMAIN = "air-combat"
_DEMONSTRATIONS, _FIRST_MISSION, _MISSIONS = range(4), 1000, 20


@dataclass(frozen=True)
class Demo:
    folder: Path
    learned: Learned
    score: Score
    difference: Difference


def demo(folder: str | Path | None = None, say: Callable[[str], object] = print) -> Demo:
    """Work in `folder`, which must be new or empty, or by default in a new `knomic-demo`."""
    folder = Path(folder) if folder else _unused_folder()
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise KnomicError(f"{folder} is not an empty folder. The demo needs a fresh one.")
    traces, rules, expert = folder / "traces", folder / "learned.soar", AGENTS.resolve() / f"{DOMAIN}.soar"

    say(f"$ knomic record {DOMAIN} -o {traces} --episodes {len(_DEMONSTRATIONS)}")
    recordings = record(DOMAIN, None, traces, _DEMONSTRATIONS)
    say(f"Recorded {sum(each.outcome.steps for each in recordings):,} steps of the hand-coded expert.\n")

    say(f"$ knomic learn {traces} -o {rules}")
    learned = learn(traces)
    learned.save(rules)
    say(f"{learned}\n\nLearned {learned.headline}.\n")

    say(f"$ knomic run {DOMAIN} {rules} --seed {_FIRST_MISSION} --episodes {_MISSIONS}")
    score = run(DOMAIN, rules, seed=_FIRST_MISSION, episodes=_MISSIONS)
    say(f"The learned agent completed {score.success_rate:.0%} of {_MISSIONS} unseen missions.\n")

    say(f"$ knomic diff {rules} {expert} --traces {traces}")
    difference = diff(rules, expert, traces)
    say(" ".join(difference.verdict))
    return Demo(folder, learned, score, difference)


def _unused_folder() -> Path:
    names = (Path("knomic-demo" + f"-{number}" * (number > 1)) for number in count(1))
    return next(name for name in names if not name.exists())
