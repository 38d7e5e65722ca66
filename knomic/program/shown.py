"""What an agent was shown of an input, in words: `altitude is 0 to 600, or absent`."""

import re
from collections.abc import Iterable

from knomic.program.familiarity import Shown
from knomic.program.scope import WORD, name_words, number_words, quoted, unquoted

_NAME = rf"{WORD}|`(?:[^`\\]|\\.)*`"
_NUMBER = r"-?[0-9]{1,310}(?:\.[0-9]+)?(?:e[-+][0-9]{1,3})?"
_VALUE = r'"(?:[^"\\]|\\.)*"|true|false'
_LINE = re.compile(
    rf"(?P<name>{_NAME})(?: of each (?P<objects>{_NAME}))? is (?:absent$|(?:(?P<low>{_NUMBER})"
    rf"(?: to (?P<high>{_NUMBER}))?|(?P<values>(?:{_VALUE})(?: or (?:{_VALUE}))*))(?:, or absent)?)"
)


def extent_words(shown: Shown) -> str:
    if shown.low is not None and shown.high is not None:
        text = " to ".join(map(_decimal, dict.fromkeys((shown.low, shown.high))))
    else:
        text = " or ".join(quoted(e) if isinstance(e, str) else str(e).lower() for e in shown.values)
    return ", or ".join(filter(None, [text, "absent" * shown.absent]))


def shown_words(name: str, shown: Shown) -> str:
    field = name.removeprefix(f"{shown.objects}.")
    subject = (
        f"{name_words(field)} of each {name_words(shown.objects)}" if shown.objects else name_words(name)
    )
    return f"{subject} is {extent_words(shown)}"


def read_shown(lines: Iterable[str]) -> dict[str, Shown]:
    """A line that `shown_words` would not write is left out."""
    found = {}
    for line in filter(None, (_LINE.fullmatch(each.strip()) for each in lines)):
        try:
            name, objects = (_name(each or "") for each in line.group("name", "objects"))
            values = [
                unquoted(e) if e[0] == '"' else e == "true" for e in re.findall(_VALUE, line["values"] or "")
            ]
        except ValueError:
            continue
        low, high = _number(line["low"]), _number(line["high"] or line["low"])
        shown = Shown(low, high, tuple(values), line[0].endswith("absent"), objects)
        found[f"{objects}.{name}" if objects else name] = shown
    return found


def _decimal(number: float) -> str:
    """Also for the numbers that a program spells as `pi` and `tau`."""
    text = number_words(number)
    return repr(number) if text[-1].isalpha() else text


def _name(text: str) -> str:
    return unquoted(text) if text.startswith("`") else text


def _number(text: str | None) -> int | float | None:
    return None if text is None else int(text) if text.lstrip("-").isdigit() else float(text)
