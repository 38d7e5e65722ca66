"""The general rules of an exported plan: from the bids on each option to its odds, as in CPS."""

from knomic.soar.syntax import literal
from samuel.plan import HOPELESS, Plan

_FINEST = 2**30  # the largest exponent to which a fractional bias is scaled up

_OFFERS = """\
# The auction. Each action's offers come from the rules that match fully. Failing those, they come from
# partial matching and then from the random rule, if the plan has them.

sp {auction*full-match
   (state <s> ^options.<action> <option>)
   (<option> ^bid <bid>)
-->
   (<option> ^offer <bid>)}"""

_PARTIAL = """\
sp {auction*partial-match
   (state <s> ^options <options>)
   (<options> ^<action> <option> -^<action>.bid)
   (<option> ^partial-bid <bid>)
-->
   (<option> ^offer <bid>)}"""

_RANDOM = """\
sp {auction*random-rule
   (state <s> ^options <options>)
   (<options> ^<action> <option> -^<action>.bid -^<action>.partial-bid)
   (<option> -^forbidden)
-->
   (<option> ^offer 1.0)}"""

_ODDS = """\
# An option's odds are its highest offer, as a share of the action's best, raised to the bias of {bias:.12g}.

sp {{auction*best-offer
   (state <s> ^options <options> ^best <best>)
   (<options> ^<action> <option> -^<action>.offer > <offer>)
   (<option> ^offer <offer>)
-->
   (<best> ^<action> <offer>)
   (<option> ^odds 1.0)}}

sp {{auction*lesser-offer
   (state <s> ^options.<action> <option> ^best.<action> <best>)
   (<option> ^offer {{ <offer> < <best> }} -^offer > <offer>)
-->
   (<option> ^share (/ <offer> <best>))}}

# Soar has no power function, so these square and multiply. A share too small ever to win is left out.

sp {{auction*power*start
   (state <s> ^options.<action> <option>)
   (<option> ^share {{ <share> >= {least} }})
-->
   (<option> ^power <power>)
   (<power> ^base {base} ^exponent {exponent} ^product 1.0)}}

sp {{auction*power*square
   (state <s> ^options.<action> <option>)
   (<option> ^power <power>)
   (<power> ^base <base> ^exponent {{ <exponent> > 0 }} ^product <product>)
-->
   (<option> ^power <next>)
   (<next> ^base (* <base> <base>) ^exponent (div <exponent> 2)
           ^product (* <product> (+ 1.0 (* (- <base> 1.0) (mod <exponent> 2)))))}}

sp {{auction*power*finish
   (state <s> ^options.<action> <option>)
   (<option> ^power <power>)
   (<power> ^exponent 0 ^product <odds>)
-->
   (<option> ^odds <odds>)}}

# Each step has a fresh place for its draws. That they are ^due makes the commands wait for them.

sp {{auction*step
   (state <s> ^superstate nil ^phase choose)
-->
   (<s> ^drawn <drawn> ^due true)}}

sp {{auction*top-state
   (state <s> ^superstate nil)
-->
   (<s> ^options <options> ^best <best>)}}"""


def auction_blocks(plan: Plan) -> list[str]:
    """Comments, and one production each."""
    exponent, base = float(plan.bias), "<share>"
    for _ in range(_FINEST.bit_length()):
        if not exponent.is_integer() and exponent < _FINEST:
            exponent, base = 2 * exponent, f"(sqrt {base})"
    least = literal(HOPELESS ** (1 / plan.bias) if plan.bias else 0.0)
    odds = _ODDS.format(bias=plan.bias, least=least, base=base, exponent=round(exponent))
    exploring = [_PARTIAL] * plan.partial_matching + [_RANDOM] * plan.random_rule
    return "\n\n".join([_OFFERS, *exploring, odds]).split("\n\n")
