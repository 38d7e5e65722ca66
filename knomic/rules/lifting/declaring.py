"""The inputs and actions of a lifted program. Where no header declares one, its uses show its type."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from knomic.interfaces.columns import Column, Kind
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.machine import is_condition
from knomic.program.memory import AtEnd, AtStart
from knomic.program.scope import is_word

Subject = tuple[str, str]  # `input` or `action`, and a name


def declarations(
    statements: Iterable[s.Statement], columns: Iterable[Column], integral: Mapping[str, bool]
) -> tuple[tuple[s.Declaration, ...], list[Column]]:
    """Also gives the columns whose type nothing shows. They are declared as numbers."""
    uses = _Uses(list(statements))
    declared = {("action" if each.role == "action" else "input", each.name): each for each in columns}
    kinds = uses.kinds({subject: each.kind for subject, each in declared.items()})
    unknown = []
    for role, name in sorted(uses.subjects - declared.keys(), key=lambda each: (each[0] == "action", each)):
        kind = "int" if role == "action" and integral.get(name) else kinds.get((role, name), "float")
        declared[role, name] = Column("action" if role == "action" else "sensor", name, kind)
        unknown += [declared[role, name]] * ((role, name) not in kinds)
    texts = {subject: tuple(sorted(filter(is_word, own))) for subject, own in uses.texts.items()}
    return tuple(s.Declaration(each, texts.get(subject, ())) for subject, each in declared.items()), unknown


class _Uses:
    def __init__(self, statements: list[s.Statement]) -> None:
        self.subjects: set[Subject] = set()
        self.texts: dict[Subject, set[str]] = defaultdict(set)
        self._shown: dict[Subject, Kind] = {}
        self._alike: dict[Subject, set[Subject]] = defaultdict(set)
        self._lets = {each.name: each.term for each in statements if isinstance(each, s.Let)}
        for each in statements:
            if isinstance(each, s.Command):
                self.subjects.add(("action", each.action))
                self._join(t.LastSent(each.action), each.value)
        for part in t.parts_of(statements):
            match part:
                case t.Input(name):
                    self.subjects.add(("input", name))
                case t.Compare(left, "=" | "!=", right):
                    self._join(left, right)
                case t.Compare(left, _, right):
                    self._join(left, right, t.Const(0))
                case t.Call(_, arguments):
                    self._join(*arguments, t.Const(0))

    def kinds(self, declared: Mapping[Subject, Kind]) -> dict[Subject, Kind]:
        kinds = self._shown | dict(declared)
        for subject in (waiting := list(kinds)):
            for other in self._alike[subject] - kinds.keys():
                kinds[other] = "float" if kinds[subject] == "int" else kinds[subject]
                waiting.append(other)
        return kinds

    def _join(self, *terms: t.Term) -> None:
        """The terms are of one type."""
        sources = [each for term in terms for each in self._sources(term, set())]
        subjects = [each for each in sources if isinstance(each, tuple)]
        for subject in subjects:
            self._alike[subject].update(subjects)
            for each in sources:
                if isinstance(each, t.Const) and each.value is not None:
                    self._shown.setdefault(subject, _KINDS[type(each.value)])
                    self.texts[subject].update([each.value] if isinstance(each.value, str) else [])

    def _sources(self, term: t.Term, seen: set[str]) -> Iterator[Subject | t.Const]:
        """What a term takes its value from. A constant stands for any other value of its type."""
        match term:
            case t.Const():
                yield term
            case t.Input(name):
                yield "input", name
            case t.LastSent(action):
                yield "action", action
            case t.Named(name) if name not in seen:
                seen.add(name)
                yield from self._sources(self._lets[name], seen)
            case t.Cases(cases):
                yield from (each for case in cases for each in self._sources(case.value, seen))
            case AtStart(inner) | AtEnd(inner) | t.Previous(inner) | t.Register(inner):
                yield from self._sources(inner, seen)
            case t.Call() | t.Clock():
                yield t.Const(0)
            case _ if is_condition(term):
                yield t.TRUE


_KINDS: dict[type, Kind] = {bool: "bool", int: "float", float: "float", str: "text"}
