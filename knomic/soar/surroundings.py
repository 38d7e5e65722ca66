"""Keeping Soar apart from what the whole process shares: its folder, its locale and one random generator."""

import locale
import re
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from threading import Lock, RLock

from knomic.soar.parsing.model import Call, Rule

TURN = RLock()
"""Held by whoever moves the process's folder or uses Soar's generator. No callback from Soar may take it."""

_SEEDED = re.compile(r"Random number generator seed set to (?:(\d+)|new)")


@contextmanager
def no_settings_file() -> Iterator[None]:
    """A new agent sources the first settings.soar in the current folder, SOAR_HOME or Soar's own folder."""
    with TURN, TemporaryDirectory() as folder, chdir(folder):
        Path("settings.soar").touch()
        yield


def has_decimal_comma() -> bool:
    return locale.setlocale(locale.LC_NUMERIC) != "C" and locale.localeconv()["decimal_point"] != "."


class _PlainLocale:
    """Soar reads and prints in the C library's locale, where a decimal comma makes 0.5 into 0.

    Uses may nest, and overlap between threads: the last to leave puts the user's locale back.
    """

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._saved: dict[int, str] = {}

    def __enter__(self) -> None:
        with self._lock:
            if has_decimal_comma():
                for category in (locale.LC_NUMERIC, locale.LC_CTYPE):  # in Turkish, `i` has no capital `I`
                    self._saved.setdefault(category, locale.setlocale(category))
                    locale.setlocale(category, "C")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            while self._saved and not self._users:
                locale.setlocale(*self._saved.popitem())


PLAIN_LOCALE = _PlainLocale()


class Dice:
    """One agent's random choices. Soar's one generator is seeded from these before each of its steps."""

    def __init__(self) -> None:
        self._random = Random()

    def seed(self, seed: int | None) -> None:
        self._random.seed(None if seed is None else int(seed) % 2**31)

    def follow(self, answer: str) -> None:
        """Take the seed that the agent's own commands have set, if Soar's `answer` tells of one."""
        for seed in _SEEDED.findall(answer):
            self.seed(int(seed) if seed else None)

    def next_command(self) -> str:
        return f"decide set-random-seed {self._random.getrandbits(31)}"


def draws_lots(rules: Iterable[Rule]) -> bool:
    """Could these rules use the generator?"""
    return any(
        any(make.preference == "=" for make in rule.makes)
        or any(isinstance(each, Call) and each.function.startswith("rand-") for each in rule.values())
        for rule in rules
    )
