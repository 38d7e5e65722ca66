"""Words for any basic term, from which a target makes a name."""

from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.naming import label_for
from knomic.program.objects import Member
from knomic.program.words import words

_MOST_PARTS = 4


def words_for(machine: m.Machine, term: t.Term) -> str:
    """The program's own, where it has a few. A long term, or one of our making, is told by its parts."""
    match term:
        case t.Named(name) | t.Input(name) | m.Each(_, name) | m.Sent(name) | m.Drawn(name):
            return name
        case m.Before(name):
            return f"previous {name}"
        case m.Spent(_, action):
            return f"{action} sent"
        case t.Clock():
            return "time"
        case _ if label := machine.labels.get(term):
            return label
        case t.Not(part):
            return f"not {words_for(machine, part)}"
        case t.And(parts) | t.Or(parts):
            joint = " and " if isinstance(term, t.And) else " or "
            return joint.join(words_for(machine, each) for each in parts[:_MOST_PARTS])
        case t.Present(part):
            return f"{words_for(machine, part)} is present"
        case t.Compare(left, relation, right):
            other = words(right) if isinstance(right, t.Const) else words_for(machine, right)
            return label_for(f"{words_for(machine, left)} {relation} {other}")
        case t.Call("seconds", (t.Clock(), then)):
            return f"time since {words_for(machine, then)}"
        case t.Call() | t.Cases():
            sources = (
                e for e in t.parts_of(term) if isinstance(e, t.Named | t.Input | m.Each | m.Before | Member)
            )
            names = list(dict.fromkeys(words_for(machine, each) for each in sources))[:_MOST_PARTS]
            kind = "choice by" if isinstance(term, t.Cases) else "formula of"
            return f"{kind} {' and '.join(names)}" if names else kind.split()[0]
    return label_for(words(term))
