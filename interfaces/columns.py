"""The names, types and units of what an agent senses and does."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["sensor", "param", "action"]
Kind: TypeAlias = Literal["bool", "int", "float", "text", "objects"]
"""The fields of a list of objects are columns of their own, such as `contact.range` beside `contact`."""


@dataclass(frozen=True, order=True)
class Column:
    role: Role
    name: str
    kind: Kind
    unit: str = ""

    @property
    def numeric(self) -> bool:
        return self.kind in ("int", "float")
