"""Users' names and values as Soar text that reads back unchanged."""

import re
import sys

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.program.limits import text_fault

LARGEST = sys.float_info.max
"""What infinity becomes in Soar, which has none."""
INTEGERS = range(-(2**63), 2**63)

PIPED = r"\|(?:[^|\\]|\\.)*\|"
"""The pattern of a symbol in pipes, for use with `re.DOTALL`."""

_PLAIN = re.compile(r"(?![A-Za-z][0-9]+\Z)[A-Za-z][A-Za-z0-9_*-]*")  # `s1` is an identifier


def literal(value: Value) -> str:
    """A Soar constant. Booleans are the symbols `true` and `false`."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        if _PLAIN.fullmatch(checked_text(value)):
            return value
        return "|" + value.replace("\\", "\\\\").replace("|", "\\|") + "|"
    if isinstance(value, int) and value in INTEGERS:
        return str(value)
    return _float_literal(float(value))


def unpiped(symbol: str) -> str:
    """The text of a symbol as Soar prints it."""
    return re.sub(r"\\(.)", r"\1", symbol[1:-1], flags=re.DOTALL) if symbol.startswith("|") else symbol


def _float_literal(number: float) -> str:
    if number != number:
        raise ValueError("NaN means absent, and has no Soar constant.")
    if abs(number) < sys.float_info.min:  # the kernel rejects subnormal numbers
        return "0.0"
    digits, e, exponent = repr(max(-LARGEST, min(number, LARGEST))).partition("e")
    return f"{digits if '.' in digits else digits + '.0'}{e}{exponent}"


def checked_text(text: str) -> str:
    """`text`, if the kernel can hold it."""
    if fault := text_fault(text):
        raise KnomicError(fault)
    return text


def attribute_path(name: str) -> str:
    """What follows `^` to reach the input or action `name`. Its dots nest."""
    return ".".join(literal(segment) for segment in name.split("."))


def rule_name(*parts: str) -> str:
    """A legal rule name. Different parts can give one name, so the caller numbers any repeats."""
    name = "*".join(re.sub(r"[^A-Za-z0-9_*-]+", "-", part).strip("-")[:80] or "x" for part in parts)
    return name if _PLAIN.fullmatch(name) else f"rule*{name}"


def printable(text: str) -> str:
    """With line breaks and other control characters shown as escapes."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def comment(text: str) -> str:
    """One comment line."""
    shown = printable(text).rstrip()
    return f"# {shown} ." if shown.endswith("\\") else f"# {shown}".rstrip()  # `\` would join the next line
