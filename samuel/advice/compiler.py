"""Advice in, plan out."""

from dataclasses import dataclass
from pathlib import Path

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from samuel.advice.audience import Audience
from samuel.advice.conflicts import Conflict, conflicts
from samuel.advice.gridding import NoGrid, grid_plan
from samuel.advice.laying import advised_lines, laid, with_words_once
from samuel.advice.operational import OpRule, operational
from samuel.advice.theory import Sentence
from samuel.ordered import AnyPlan, OrderedPlan, with_used_declarations
from samuel.survey import Survey


@dataclass(frozen=True)
class Compilation:
    rules: tuple[OpRule, ...]
    plan: AnyPlan
    unused: tuple[Sentence, ...]  # the file's nonop rules that led to no op rule
    conflicts: tuple[Conflict, ...] = ()  # advice of an ordered plan that other advice always overrules

    @property
    def warnings(self) -> list[str]:
        """Of each statement that has no effect."""
        unused = (f"{each.place}: no advice made use of this nonop rule." for each in self.unused)
        return [*unused, *map(str, self.conflicts)]


def compile_advice(
    domain: Domain, advice: str | Path | None = None, *, on_grid: bool = False, survey: Survey | None = None
) -> Compilation:
    """Compile an advice file, by default the domain's own.

    Advice in the paper's declared terms gives rules that bid on a grid, if one can hold it. So does advice
    that asks to explore, and any with `on_grid`. Other advice gives an ordered plan.
    """
    if not (path := advice or domain.advice):
        raise KnomicError(
            f"{domain.name} has no advice of its own. Name an advice file, or start from 'random'."
        )
    found = operational(Path(path), Audience.of_domain(survey or Survey(domain)))
    if found.qualitative or found.otherwise or on_grid:
        try:
            plan, rules = grid_plan(found)
            return Compilation(rules, plan, found.unused)
        except NoGrid as error:
            if found.otherwise or on_grid:
                needs = "The paper's GA needs" if on_grid else "OTHERWISE partial and random need"
                raise KnomicError(f"{error} {needs} a grid.") from None
    lines = advised_lines(found, overriding=False)
    program = with_used_declarations(with_words_once(laid(found, lines)))
    idle = tuple(each for each in conflicts(lines, program) if each.always)
    return Compilation(found.rules, OrderedPlan(program, domain.name), found.unused, idle)
