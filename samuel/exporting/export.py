"""A plan as an agent. It goes by way of a program, unless it draws lots."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knomic.exporting.export import FORMS, check_suffix, save_program
from knomic.interfaces.errors import KnomicError
from knomic.program.limits import check_action_name
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.program.tokens import ProgramError
from knomic.program.words import counted
from knomic.soar.header import EXPORT, with_header, write_rules
from knomic.soar.writing.agent_file import soar_text
from knomic.soar.writing.production import count_productions
from samuel.exporting.bidding import bidding_blocks
from samuel.ordered import AnyPlan, OrderedPlan, draws_lots, flat_program, grid_declarations, ordered_lines
from samuel.plan import Plan
from samuel.plan_file import load_plan

EXPORTED = "Exported from a SAMUEL plan"


@dataclass(frozen=True)
class Exported:
    text: str  # the Soar rules
    rules: int  # of the plan
    productions: int
    program: Program | None = None  # unless the plan draws lots


def export(plan: AnyPlan | str | Path, path: str | Path | None = None, force: bool = False) -> Exported:
    """A plan or a plan file as an agent that chooses as it does, in the form that the suffix of `path` names.

    Only `force` replaces anything other than an unedited export.
    """
    plan = plan if isinstance(plan, Plan | OrderedPlan) else load_plan(plan)
    origin = f" for {plan.domain}" if plan.domain else ""
    note = f"{EXPORTED}{origin}, of {counted(len(plan.rules), 'rule')}"
    program = plan.program if isinstance(plan, OrderedPlan) else _program(plan)
    if program:
        text = soar_text(program, [f"{note}."], EXPORT)
    else:
        assert isinstance(plan, Plan)
        columns, note = (
            [each.column for each in grid_declarations(plan)],
            f"{note} and bias {plan.bias:.12g}.",
        )
        text = with_header("\n\n".join(bidding_blocks(plan)), columns, [note], maker=EXPORT)
    if path is not None:
        check_suffix(Path(path))
        if Path(path).suffix.lower() not in FORMS.keys() - {".soar"}:
            write_rules(path, text, force)
        elif program:
            save_program(program, path, EXPORT, force=force)
        else:
            raise KnomicError(
                f"The plan draws lots, which only Soar rules can, so it cannot be written as {path}. "
                "Use .soar, or give it an order with `samuel evolve`."
            )
    return Exported(text, len(plan.rules), count_productions(text), program)


def _program(plan: Plan) -> Program | None:
    """None if the plan draws lots, or has an attribute of mixed types."""
    for action in plan.actions:
        check_action_name(action.name, [each.name for each in plan.actions])
    declarations = list(grid_declarations(plan))
    mixed = any(len(set(map(type, each.values))) > 1 for each in plan.actions)
    if not (draws_lots(plan) or mixed) and len(declarations) == len(plan.sensors) + len(plan.actions):
        with suppress(ProgramError):  # a name or a size that a program may not have
            return lowered(flat_program(ordered_lines(plan), declarations)).program
    return None
