"""The general rules of an agent that draws lots: from the bids on each option to its odds."""

from collections.abc import Iterator

from knomic.soar.syntax import comment, literal
from knomic.soar.writing.production import Production

_FINEST = 2**30  # the largest exponent to which a fractional bias is scaled up


def auction_blocks(bias: float, least_share: float, partial_bids: bool, random_rule: bool) -> Iterator[str]:
    """Comments, and one production each. An offer below `least_share` of the best never wins."""
    yield _comments(
        "The auction. Each action's offers come from the rules that match fully. Failing those,",
        "they come from partial matching and then from the random rule, if the plan has them.",
    )
    yield from map(str, _offers(partial_bids, random_rule))
    yield comment(
        "An option's odds are its highest offer, as a share of the action's best, "
        f"raised to the bias of {bias:.12g}."
    )
    yield from map(str, _shares())
    yield comment(
        "Soar has no power function, so these square and multiply. A share too small ever to win is left out."
    )
    yield from map(str, _powers(float(bias), least_share))
    yield comment(
        "Each step has a fresh place for its draws. That they are ^due makes the commands wait for them."
    )
    yield from map(str, _places())


def _offers(partial_bids: bool, random_rule: bool) -> Iterator[Production]:
    full = _about_option("full-match")
    full.test("<option>", "^bid <bid>")
    full.make("<option>", "^offer <bid>")
    yield full
    if partial_bids:
        partial = _among_options("partial-match", "-^<action>.bid")
        partial.test("<option>", "^partial-bid <bid>")
        partial.make("<option>", "^offer <bid>")
        yield partial
    if random_rule:
        blind = _among_options("random-rule", "-^<action>.bid", "-^<action>.partial-bid")
        blind.test("<option>", "-^forbidden")
        blind.make("<option>", "^offer 1.0")
        yield blind


def _shares() -> Iterator[Production]:
    best = _among_options("best-offer", "-^<action>.offer > <offer>")
    best.test("<s>", "^best <best>")
    best.test("<option>", "^offer <offer>")
    best.make("<best>", "^<action> <offer>")
    best.make("<option>", "^odds 1.0")
    lesser = _about_option("lesser-offer")
    lesser.test("<s>", "^best.<action> <best>")
    lesser.test("<option>", "^offer { <offer> < <best> }", "-^offer > <offer>")
    lesser.make("<option>", "^share (/ <offer> <best>)")
    yield from (best, lesser)


def _powers(exponent: float, least_share: float) -> Iterator[Production]:
    base = "<share>"
    for _ in range(_FINEST.bit_length()):
        if not exponent.is_integer() and exponent < _FINEST:
            exponent, base = 2 * exponent, f"(sqrt {base})"
    start, square, finish = (_about_option(f"power*{each}") for each in ("start", "square", "finish"))
    start.test("<option>", f"^share {{ <share> >= {literal(least_share)} }}")
    start.make("<option>", "^power <power>")
    start.make("<power>", f"^base {base}", f"^exponent {round(exponent)}", "^product 1.0")
    square.test("<option>", "^power <power>")
    square.test("<power>", "^base <base>", "^exponent { <exponent> > 0 }", "^product <product>")
    square.make("<option>", "^power <next>")
    square.make("<next>", "^base (* <base> <base>)", "^exponent (div <exponent> 2)")
    square.make("<next>", "^product (* <product> (+ 1.0 (* (- <base> 1.0) (mod <exponent> 2))))")
    finish.test("<option>", "^power <power>")
    finish.test("<power>", "^exponent 0", "^product <odds>")
    finish.make("<option>", "^odds <odds>")
    yield from (start, square, finish)


def _places() -> Iterator[Production]:
    step, top = Production("auction*step", on_top=True), Production("auction*top-state", on_top=True)
    step.test("<s>", "^phase choose")
    step.make("<s>", "^drawn <drawn>", "^due true")
    top.make("<s>", "^options <options>", "^best <best>")
    yield from (step, top)


def _about_option(name: str) -> Production:
    rule = Production(f"auction*{name}")
    rule.test("<s>", "^options.<action> <option>")
    return rule


def _among_options(name: str, *rivals: str) -> Production:
    """`rivals` are tests of all the action's options."""
    rule = Production(f"auction*{name}")
    rule.test("<s>", "^options <options>")
    rule.test("<options>", "^<action> <option>", *rivals)
    return rule


def _comments(*lines: str) -> str:
    return "\n".join(map(comment, lines))
