"""The inputs and commands of an agent in someone else's host, under the names that a trace gives them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.soar.kernel import SoarAgent
from knomic.soar.parsing.model import Term, term_value
from knomic.soar.working_memory import Memory, is_identifier, read_memory


class OutputCommand(NamedTuple):
    name: str
    actions: dict[str, Value]
    timetags: frozenset[int]  # of the command and its parts: they change when it is issued anew or altered


class Links:
    """Reads `depth` attributes deep, leaving out the names in `leave_out` and all below them."""

    def __init__(self, depth: int, leave_out: Collection[str], objects: Collection[str] = ()) -> None:
        if depth < 1:
            raise KnomicError(f"depth is 1 or more, not {depth}.")
        self._depth, self._leave_out = depth, [leave_out] if isinstance(leave_out, str) else list(leave_out)
        self._lists = {objects} if isinstance(objects, str) else set(objects)  # and any seen to be one since

    def inputs(self, agent: SoarAgent) -> dict[str, Any]:
        """From the host's own copy of the link, which has every digit."""
        link = agent.GetInputLink()
        if not link.GetNumberChildren() and read_memory(agent.ExecuteCommandLine, link.GetValueAsString(), 1):
            raise KnomicError(
                "The inputs were not put on the link through this SML agent. Attach to the host's own."
            )
        return dict(self._inputs(link, "", (link.GetValueAsString(),)))

    def commands(self, agent: SoarAgent, link: Term) -> Iterator[OutputCommand]:
        """Those that have no status, oldest first."""
        memory = read_memory(agent.ExecuteCommandLine, link, self._depth + 1)
        for attribute, value, _, timetag in sorted(memory[link], key=lambda each: each.timetag):
            name = str(term_value(attribute))
            if not self._wanted(name, name):
                continue
            if not is_identifier(value):
                raise _refusal(name, f"is a bare value on the output link, where a command is ^{name}.value")
            if all(part.attribute != "status" for part in memory[value]):
                parts = list(self._parts(memory, value, f"{name}.", (link, value)))
                actions = {name if each == f"{name}.value" else each: given for each, given, _ in parts}
                yield OutputCommand(
                    name, actions or {name: True}, frozenset([timetag, *(tag for *_, tag in parts)])
                )

    def _inputs(
        self, parent: Any, prefix: str, above: tuple[str, ...], in_object: bool = False
    ) -> Iterator[tuple[str, Any]]:
        found, below = [], defaultdict(list)
        for index in range(parent.GetNumberChildren()):
            element = parent.GetChild(index)
            attribute, kind = element.GetAttribute(), element.GetValueType()
            if not self._wanted(name := prefix + attribute, attribute):
                continue
            if kind == "double":
                yield name, element.ConvertToFloatElement().GetValue()
            elif kind != "id":
                yield name, (int if kind == "int" else str)(element.GetValueAsString())
            elif (identifier := element.GetValueAsString()) not in above and len(above) < self._depth:
                below[name].append((element.ConvertToIdentifier(), f"{name}.", (*above, identifier)))
            if kind != "id":
                found.append((name, False))
        for name, places in below.items():
            if not in_object and (len(places) > 1 or name in self._lists):
                self._lists.add(name)
                found.append((name, False))
                objects = (self._inputs(*place, in_object=True) for place in places)
                yield name, [{field[len(name) + 1 :]: value for field, value in each} for each in objects]
            else:
                _refuse_repeats([(name, True)] * len(places))
                yield from self._inputs(*places[0], in_object)
        _refuse_repeats(found)

    def _parts(
        self, memory: Memory, parent: Term, prefix: str, above: tuple[Term, ...]
    ) -> Iterator[tuple[str, Value, int]]:
        found = []
        for part, value, _, timetag in memory[parent]:
            attribute = str(term_value(part))
            if value in above or not self._wanted(name := prefix + attribute, attribute):
                continue
            if is_identifier(value):
                yield from self._parts(memory, value, f"{name}.", (*above, value))
            else:
                yield name, term_value(value), timetag
            found.append((name, is_identifier(value)))
        _refuse_repeats(found)

    def _wanted(self, name: str, attribute: str) -> bool:
        if attribute.startswith("knomic-") or any(
            name == each or fnmatchcase(name, each) for each in self._leave_out
        ):
            return False
        if "." in attribute:
            raise _refusal(name, "has a dot within one attribute, which learned rules would take for a path")
        return True


def _refuse_repeats(found: list[tuple[str, bool]]) -> None:
    """One value may stand beside one identifier, as `a` does beside `a.b`."""
    if len(set(found)) < len(found):
        [((name, _), times)] = Counter(found).most_common(1)
        raise _refusal(name, f"occurs {times} times at once, and only the objects of a list can share a name")


def _refusal(name: str, why: str) -> KnomicError:
    return KnomicError(f"^{name} {why}. To record without it, attach with leave_out=[{name!r}].")
