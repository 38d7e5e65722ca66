"""Names for what a target has to compute or keep, made from words and free of the program's numbers."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count, islice, product
from string import ascii_lowercase

_SIGN_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "=": "is", "!=": "is not"}
_SIGN_WORDS |= {"<": "below", "<=": "at most", ">=": "at least", ">": "above"}
_NUMBER = r"-?\d+(?:\.\d+)?(?![\w.-])"
_LONGEST = 60


def label_for(words: str) -> str:
    """`altitude >= 200` is `altitude high`, and `2 * speed + 5` is `speed`, so the numbers may change."""
    words = re.sub(rf" for {_NUMBER} s\b", " for a while", words)
    for signs, word in ((">=?", " high"), ("<=?", " low"), ("=", " matches"), ("!=", " differs")):
        words = re.sub(rf" {signs} {_NUMBER}(?! [-+*/] )", word, words)
    words = re.sub(rf"(?<![\w.-]){_NUMBER} [*] ", "", words)
    words = re.sub(rf"(?<![\w.-]){_NUMBER} [-+/] | [-+*/] {_NUMBER}|(?<![\w.-]){_NUMBER}", "", words)
    return re.sub(r"(?<= )(?:[<>!]=|[-+*/=<>])(?= )", lambda sign: _SIGN_WORDS[sign[0]], words)


def slug(words: str, joint: str = "-") -> str:
    """Lower-case ASCII words, which every target takes as a name."""
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    text = joint.join(re.findall(r"[a-z0-9]+", plain))[:_LONGEST].strip(joint)
    return (
        text if text[:1].isalpha() and not re.fullmatch(r"[a-z]\d+", text) else f"the{joint}{text or 'value'}"
    )


class Names:
    """Hands out each name once. A repeat gets a letter."""

    def __init__(self, taken: str = "", joint: str = "-") -> None:
        self._taken, self._joint = set(taken.split()), joint
        self._letters: dict[str, Iterator[str]] = {}

    def take(self, name: str) -> str:
        free = name
        while free in self._taken:
            free = name + self._joint + next(self._letters.setdefault(name, self._suffixes()))
        self._taken.add(free)
        return free

    def take_slug(self, words: str) -> str:
        return self.take(slug(words, self._joint))

    @staticmethod
    def _suffixes() -> Iterator[str]:
        every = (
            "".join(letters) for length in count(1) for letters in product(ascii_lowercase, repeat=length)
        )
        return islice(every, 1, None)
