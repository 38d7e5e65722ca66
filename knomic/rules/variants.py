"""Which rules belong to the operator at one place in the hierarchy, where several operators share a name."""

from knomic.interfaces.paths import OperatorPath
from knomic.rules.roles import Analysis, Role
from knomic.soar.parsing.model import Rule, Term


def rules_at(analysis: Analysis, path: OperatorPath, role: Role) -> list[Rule]:
    name, variant = path[-1], variant_at(analysis, path)
    own = analysis.by_role.get((name, role), ())
    return [rule for rule in own if analysis.labels.variant(analysis.footprints[rule], name) == variant]


def variant_at(analysis: Analysis, path: OperatorPath) -> Term | None:
    proposals = proposals_at(analysis, path)
    return analysis.labels.variant(analysis.footprints[proposals[0]], path[-1]) if proposals else None


def proposals_at(analysis: Analysis, path: OperatorPath) -> list[Rule]:
    """The rules that propose the last operator of `path` under the one before it, or else under any."""
    labels, (*above, name) = analysis.labels, path
    proposals = labels.proposals.get(name, [])
    own = [each.rule for each in proposals if above and above[-1] in labels.owners[each.rule]]
    if len(own) > 1 and len(above) > 1:  # the parent's name may stand at several places too
        variant = variant_at(analysis, tuple(above))
        own = [
            rule for rule in own if labels.variant(analysis.footprints[rule], above[-1]) in (variant, None)
        ]
    return own or [
        each.rule for each in proposals if not labels.owners[each.rule] and not (above and each.on_top)
    ]
