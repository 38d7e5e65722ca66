"""What the commands that learn say about the result."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from knomic.commands._terminal import echo
from knomic.interfaces.paths import join_path

if TYPE_CHECKING:
    from knomic.learned import Learned


def summary(learned: Learned) -> dict[str, Any]:
    verdict = learned.verdict  # first, since the rules' text holds it
    knowledge, agreement = learned.knowledge, learned.agreement
    return {
        "operators": learned.operators,
        "rules": learned.rules,
        "verdict": verdict,
        "held_out": learned.judgement.tried * learned.judgement.held_out,
        "faults": [{**vars(each), "operator": join_path(each.operator)} for each in learned.judgement.faults],
        "unshown": learned.unshown,
        "selection_conditions": knowledge.selection_conditions,
        "goal_conditions": knowledge.goal_conditions,
        "operator_agreement": agreement.operator_agreement,
        "action_agreement": agreement.action_agreement,
        "replayed_rows": agreement.rows,
        "evidence": {
            join_path(path): operator.evidence for path, operator in knowledge.operators.items() if path
        },
        "effects": {join_path(path): text for path, text in learned.program.effects.items()},
        "doubts": [{**vars(doubt), "operator": join_path(doubt.operator)} for doubt in knowledge.doubts],
        "failed": learned.failed,
        "failures_used": learned.failures_used,
        "failures_left_out": learned.failures_left_out,
        "set_aside": knowledge.set_aside,
        "unannotated": knowledge.unannotated,
        "styles": knowledge.styles,
        "kept": learned.kept and learned.kept.to_json(),
    }


def print_learned(learned: Learned, file: Path) -> None:
    from knomic.soar.syntax import printable
    from knomic.verdict.wording import verdict_lines

    agreement = learned.agreement
    rates = {"operators": agreement.operator_agreement, "actions": agreement.action_agreement}
    agreed = ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items() if rate is not None)
    partly = " (`knomic check` replays them all)" * (agreement.rows < len(learned.trace))
    echo("\n".join([str(learned), *(printable(f"Never shown: {each}.") for each in learned.unshown), ""]))
    echo(f"Replay agreement in Soar, on {agreement.rows:,} steps{partly}: {agreed or 'nothing to compare'}")
    echo(f"Wrote {file}: {learned.headline}.")
    units = {name: each.column.unit for name, each in learned.trace.actions.items()}
    echo("\n".join(map(printable, verdict_lines(learned.judgement, units))))
    if learned.kept:
        echo("The verdict is on what was learned, without your edits. Try those with `knomic run`.")
