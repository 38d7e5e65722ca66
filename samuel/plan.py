"""A plan: stimulus-response rules with strengths, and the grid of attributes that they are written on."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from knomic.interfaces.domain import Domain, signals
from knomic.interfaces.errors import KnomicError, suggestion
from samuel.attributes import Attribute, Cells
from samuel.survey import Survey

MOST_RULES = 2000
BIAS = 10_000.0
GREATEST_BIAS = 1_000_000
FAINTEST = 1e-6  # the bid of a rule of no strength
HOPELESS = math.exp(-16)  # odds too long to be worth drawing


@dataclass(frozen=True)
class PlanRule:
    """If each sensor of `conditions` reads one of its cells, the rule bids for each of `values`."""

    conditions: Mapping[str, Cells]
    action: str
    values: Cells
    strength: float = 1.0  # from 0 to 1: the mean payoff when it fires, less a share of the spread
    spread: float = 0.0  # that payoff's standard deviation
    note: str = field(default="", compare=False)  # written above the rule, for people


@dataclass(frozen=True)
class Plan:
    sensors: tuple[Attribute, ...]
    actions: tuple[Attribute, ...]
    rules: tuple[PlanRule, ...] = ()
    random_rule: bool = True  # act at random where no rule bids; otherwise issue no command
    bias: float = BIAS  # the power to which bids are raised
    domain: str = ""
    partial_matching: bool = True  # where no rule matches fully, those that miss one condition bid
    vetoes: tuple[PlanRule, ...] = ()  # where one matches, none of its values is issued, whatever bids

    @property
    def strict(self) -> bool:
        """Does it act only where one of its rules says so?"""
        return not (self.partial_matching or self.random_rule)

    def exploring(self) -> "Plan":
        """The plan as the GA plays it: with both ways to explore, unless it has chosen one."""
        return replace(self, partial_matching=True, random_rule=True) if self.strict else self

    def check_fits(self, domain: Domain) -> None:
        check_names(domain, (each.name for each in self.sensors), (e.name for e in self.actions), self.domain)


def check_names(domain: Domain, sensors: Iterable[str], actions: Iterable[str], made_for: str) -> None:
    """Refuse a domain that lacks any of a plan's names."""
    for what, used, declared in (
        ("sensor", sensors, [*domain.sensors, *domain.params]),
        ("action", actions, domain.actions),
    ):
        names = [signal.name for signal in signals(declared)]
        for name in (each for each in used if each not in names):
            origin = f", made for {made_for}," if made_for not in ("", domain.name) else ""
            raise KnomicError(
                f"The plan{origin} has the {what} {name!r}, which {domain.name} lacks. "
                + suggestion(name, names)
            )


def random_plan(survey: Survey) -> Plan:
    """The random rule alone: the paper's baseline."""
    return Plan(*survey.grid(), domain=survey.domain.name)
