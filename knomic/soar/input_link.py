"""Keeping an input link equal to a step's inputs, by sending only what changed."""

from collections.abc import Mapping, Sequence
from typing import Any

from knomic.interfaces.columns import Kind
from knomic.interfaces.domain import Value, is_objects
from knomic.interfaces.errors import KnomicError
from knomic.program.limits import MOST_OBJECTS
from knomic.program.objects import ID
from knomic.soar.exact_input import ExactElement
from knomic.soar.kernel import SoarAgent
from knomic.soar.syntax import INTEGERS, LARGEST, checked_text, literal


class _Parent:
    """An identifier that is on the link only while something below it is."""

    __slots__ = ("attribute", "children", "element", "parent")

    def __init__(self, parent: "_Parent | None", attribute: str, element: Any = None) -> None:
        self.parent, self.attribute, self.element, self.children = parent, attribute, element, 0

    def hold(self) -> Any:
        if self.element is None and self.parent:
            self.element = self.parent.hold().CreateIdWME(self.attribute)
        self.children += 1
        return self.element

    def release(self) -> None:
        self.children -= 1
        if not self.children and self.parent:
            self.element.DestroyWME()
            self.element = None
            self.parent.release()


class _Slot:
    """One input. `value` is what Soar holds, and `given` what the caller last gave for it."""

    __slots__ = ("attribute", "element", "given", "kind", "name", "parent", "value")

    def __init__(self, name: str, parent: _Parent, attribute: str, kind: Kind | None) -> None:
        self.name, self.parent, self.attribute, self.kind = name, parent, attribute, kind
        self.given: object = None
        self.value: int | float | str | None = None
        self.element: Any = None

    def set(self, given: Any, vacated: list[_Parent]) -> None:
        if getattr(given, "shape", None) == ():  # a NumPy scalar
            given = given.item()
        value = self._for_soar(given)
        if type(value) is type(self.value):
            if value != self.value:
                self.element.Update(value)
        else:
            old, self.element = self.element, None if value is None else self._create(value)
            if old is not None:
                old.DestroyWME()
                vacated.append(self.parent)
        self.given, self.value = given, value

    def _create(self, value: int | float | str) -> Any:
        parent = self.parent.hold()
        if isinstance(value, str):
            return parent.CreateStringWME(self.attribute, value)
        create = parent.CreateIntWME if isinstance(value, int) else parent.CreateFloatWME
        return create(self.attribute, value)

    def _for_soar(self, value: object) -> int | float | str | None:
        if _is_absent(value):
            return None
        if not isinstance(value, Value):
            raise KnomicError(f"The input {self.name!r} must be a number, a boolean or text, not {value!r}.")
        if self.kind == "bool" and value in (0, 1, "true", "false"):
            return literal(value in (1, "true"))
        if self.kind and (self.kind == "bool" or (self.kind == "text") != isinstance(value, str)):
            raise KnomicError(f"The input {self.name!r} was learned as {self.kind}, and is now {value!r}.")
        if isinstance(value, str):
            return str.__str__(checked_text(value))
        if isinstance(value, float):
            return max(-LARGEST, min(float(value), LARGEST))
        if isinstance(value, bool) and not self.kind:
            return literal(value)
        if 2**63 <= value < 2**64:  # a trace may hold unsigned integers, which Soar has not
            return float(value)
        if int(value) not in INTEGERS:
            raise KnomicError(f"The input {self.name!r} is {value}, beyond Soar's 64-bit integers.")
        return int(value)


class _List:
    """An identifier for each object of a list. One with an id keeps its identifier from step to step."""

    def __init__(self, name: str, parent: _Parent, attribute: str, kinds: Mapping[str, Kind]) -> None:
        self._name, self._parent, self._attribute, self._kinds = name, parent, attribute, kinds
        self._objects: dict[object, _Tree] = {}

    def set(self, given: Any, vacated: list[_Parent]) -> None:
        keyed: dict[object, Mapping[str, Any]] = {}
        for place, fields in enumerate(self._checked(given)):
            key = fields.get(ID)
            keyed[key if isinstance(key, int | str) and key not in keyed else (place,)] = fields
        for key, fields in keyed.items():
            if key not in self._objects:
                element = self._parent.hold().CreateIdWME(self._attribute)
                self._objects[key] = _Tree(element, self._kinds, f"{self._name}.")
            tree = self._objects[key]
            for name in fields.keys() - tree.slots.keys():
                tree.add(name)
            tree.update(fields)
        for key in self._objects.keys() - keyed.keys():
            self._objects.pop(key).root.DestroyWME()
            vacated.append(self._parent)

    def _checked(self, given: Any) -> Sequence[Mapping[str, Any]]:
        listed: list[Any] = [] if _is_absent(given) else list(given) if is_objects(given) else [None]
        if not all(isinstance(each, Mapping) for each in listed):
            raise KnomicError(f"The input {self._name!r} must be a list of dicts, not {given!r:.60}.")
        if len(listed) > MOST_OBJECTS:
            raise KnomicError(
                f"The input {self._name!r} has {len(listed):,} objects, and the limit is {MOST_OBJECTS:,}."
            )
        return listed


class _Tree:
    """The values below one identifier. `prefix` opens their full names."""

    def __init__(self, root: Any, kinds: Mapping[str, Kind], prefix: str = "") -> None:
        self.root, self._kinds, self._prefix = root, kinds, prefix
        self.slots: dict[str, _Slot] = {}
        self.lists: dict[str, _List] = {}
        self._parents: dict[tuple[str, ...], _Parent] = {}
        self._vacated: list[_Parent] = []

    def add(self, name: str, is_list: bool = False) -> None:
        *above, attribute = checked_text(name).split(".")
        full, parent = self._prefix + name, self._parent(tuple(above))
        if is_list or self._kinds.get(full) == "objects":
            self.lists.setdefault(name, _List(full, parent, attribute, self._kinds))
        else:
            self.slots.setdefault(name, _Slot(full, parent, attribute, self._kinds.get(full)))

    def update(self, inputs: Mapping[str, Any]) -> None:
        for name, slot in self.slots.items():
            given, before = inputs.get(name), slot.given
            if given is before or (type(given) is type(before) in (str, int) and given == before):
                continue
            if type(given) is float and type(before) is float and type(slot.value) is float:
                if given == before:
                    continue
                if -LARGEST <= given <= LARGEST:  # the commonest change, so it skips `set`
                    slot.element.Update(given)
                    slot.given = slot.value = given
                    continue
            if (
                slot.kind is None and not self._prefix and is_objects(given)
            ):  # no header said that it would be one
                self.add(name, is_list=True)
                given = None
            slot.set(given, self._vacated)
        for name, objects in self.lists.items():
            objects.set(inputs.get(name), self._vacated)
        while self._vacated:  # last, so that a parent stays while one child replaces another
            self._vacated.pop().release()

    def _parent(self, path: tuple[str, ...]) -> _Parent:
        if path not in self._parents:
            parent = _Parent(self._parent(path[:-1]), path[-1]) if path else _Parent(None, "", self.root)
            self._parents[path] = parent
        return self._parents[path]


class InputLink:
    def __init__(self, agent: SoarAgent, kinds: Mapping[str, Kind]) -> None:
        self._direct, self._kinds = agent.GetKernel().IsDirectConnection(), kinds
        self._tree = _Tree(agent.GetInputLink() if self._direct else ExactElement(agent), kinds)

    def add(self, name: str) -> None:
        self._tree.add(name)

    def update(self, inputs: Mapping[str, Any]) -> None:
        """Set every added input. One that `inputs` omits is absent."""
        try:
            self._tree.update(inputs)
        except KeyboardInterrupt:
            self._start_afresh()
            raise

    def _start_afresh(self) -> None:
        """After Ctrl-C the slots may not match the link. What `wm` added lasts until Soar is initialised."""
        old = self._tree
        while self._direct and old.root.GetNumberChildren():
            old.root.GetChild(0).DestroyWME()
        self._tree = _Tree(old.root, self._kinds)
        for name in (*old.slots, *old.lists):
            self.add(name)


def _is_absent(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value)
