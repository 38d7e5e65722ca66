"""Keeping an input link equal to a step's inputs, by sending only what changed."""

from collections.abc import Mapping
from typing import Any

from knomic.columns import Kind
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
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
        if value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value):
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


class InputLink:
    def __init__(self, agent: SoarAgent, kinds: Mapping[str, Kind]) -> None:
        self._direct = agent.GetKernel().IsDirectConnection()
        self._link: Any = agent.GetInputLink() if self._direct else ExactElement(agent)
        self._kinds = kinds
        self._parents: dict[tuple[str, ...], _Parent] = {}
        self._slots: dict[str, _Slot] = {}
        self._vacated: list[_Parent] = []

    def add(self, name: str) -> None:
        *above, attribute = checked_text(name).split(".")
        self._slots.setdefault(
            name, _Slot(name, self._parent(tuple(above)), attribute, self._kinds.get(name))
        )

    def update(self, inputs: Mapping[str, Any]) -> None:
        """Set every added input. One that `inputs` omits is absent."""
        try:
            self._send_changes(inputs)
            while self._vacated:  # last, so that a parent stays while one child replaces another
                self._vacated.pop().release()
        except KeyboardInterrupt:
            self._start_afresh()
            raise

    def _send_changes(self, inputs: Mapping[str, Any]) -> None:
        for name, slot in self._slots.items():
            given, before = inputs.get(name), slot.given
            if given is before:
                continue
            if type(given) is float and type(before) is float and type(slot.value) is float:
                if given == before:
                    continue
                if -LARGEST <= given <= LARGEST:  # the commonest change, so it skips `set`
                    slot.element.Update(given)
                    slot.given = slot.value = given
                    continue
            slot.set(given, self._vacated)

    def _start_afresh(self) -> None:
        """After Ctrl-C the slots may not match the link. What `wm` added lasts until Soar is initialised."""
        while self._direct and self._link.GetNumberChildren():
            self._link.GetChild(0).DestroyWME()
        names, self._parents, self._slots, self._vacated = list(self._slots), {}, {}, []
        for name in names:
            self.add(name)

    def _parent(self, path: tuple[str, ...]) -> _Parent:
        if path not in self._parents:
            parent = _Parent(self._parent(path[:-1]), path[-1]) if path else _Parent(None, "", self._link)
            self._parents[path] = parent
        return self._parents[path]
