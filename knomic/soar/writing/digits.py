"""The rule by which our own host reads every digit of a float from the output link."""

from knomic.soar.syntax import literal
from knomic.soar.writing.production import Production


def digit_rule(prefix: str, level: int, scale: float, limit: float) -> Production:
    """Beside each float at a level below the link that is smaller than `limit`, it puts a scaled copy."""
    rule = Production(f"{prefix}{level}", on_top=True)
    rule.test("<s>", "^io.output-link <id0>")
    for above in range(level):
        rule.test(f"<id{above}>", f"^<name{above}> <id{above + 1}>")
    rule.test(f"<id{level}>", f"^<part> {{<x> <=> 1.0 <> 0.0 > {literal(-limit)} < {literal(limit)}}}")
    rule.make(f"<id{level}>", f"^(concat {prefix} <part>) (* <x> {literal(scale)})")
    return rule
