"""In a clone, `knomic.interfaces` and `knomic.agents` are top-level folders. A wheel has them in `knomic`."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_TOP_LEVEL = ("knomic.interfaces", "knomic.agents")


class _TopLevelFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(_PACKAGE.parent)]) if name in _TOP_LEVEL else None


def find_top_level_folders() -> None:
    """Let a clone import its own folders, even where another clone is installed."""
    if not (_PACKAGE / "interfaces" / "__init__.py").exists():
        sys.meta_path.insert(0, _TopLevelFinder())
