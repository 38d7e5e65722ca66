"""What people write out of habit from other languages, and what to write here."""

_OTHERWISE = "Write the next case as `ACTION = VALUE otherwise`, on a line of its own."
_CASES = "The condition comes last: `ACTION = VALUE if CONDITION`."
ONE_LINE = "A statement stands on one line. To shorten it, name a part with `let`."
_POWER = "There are no powers. Multiply, or use sqrt."

SIGNS = {
    **{wrong: f"Write {right} instead." for wrong, right in (
        ("≤", "<="), ("≥", ">="), ("≠", "!="), ("=<", "<="), ("=>", ">="), ("<>", "!="), (":=", "="),
        ("\u2212", "-"), ("\u2013", "-"), ("\u00d7", "*"), ("“", '"'), ("”", '"'), ("'", '"'),
        ("&", "and"), ("|", "or"), ("!", "not"), (";", "a new line"), ("//", "#"),
    )},
    "^": _POWER,
    "**": _POWER,
    "%": "A number stands without its unit, and a remainder is wrap(x, 0, 2).",
    "°": "A number stands without its unit.",
    "+=": "To add up from step to step, write `first 0 then itself + 1`.",
}  # fmt: skip
"""Signs that have no meaning."""

WORDS = {
    "else": _OTHERWISE,
    "elif": _OTHERWISE,
    "unless": "Write `if not (...)`.",
    "between": "Join two comparisons with `and`.",
    "in": "Join a comparison for each value with `or`.",
    "once": "A comma comes before it.",
    "whenever": "A comma comes before it.",
}
"""Words that are found where a line should end."""

OPENINGS = {
    "if": _CASES,
    "when": _CASES,
    "else": _OTHERWISE,
    "elif": _OTHERWISE,
    "otherwise": _OTHERWISE,
    "set": "Write `ACTION = VALUE`.",
    "input": "An input is a `sensor` or a `param`.",
    "output": "An output is an `action`.",
    "and": ONE_LINE,
    "or": ONE_LINE,
}
"""Words that open no line."""

TYPES = {"float": "number", "double": "number", "int": "integer", "bool": "boolean", "string": "text"}
