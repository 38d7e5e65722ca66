"""A mypy plugin that checks the folder `interfaces` under its name in the package, `knomic.interfaces`.

Mypy names a module by its path, so the plugin shows it the folder through a link on `mypy_path`.
"""

from contextlib import suppress
from pathlib import Path

from mypy.nodes import MypyFile
from mypy.plugin import Plugin, ReportConfigContext

ROOT = Path(__file__).resolve().parents[1]
LINK = ROOT / ".mypy_cache/layout/knomic/interfaces"
PRIORITY, NO_LINE = 10, -1  # of an ordinary import


def modules_behind(module: str) -> list[str]:
    """All of the folder is checked with the module that finds it, even what is only imported by name."""
    if module != "knomic.support.checkout":
        return []
    paths = [source.relative_to(ROOT).with_suffix("") for source in ROOT.glob("interfaces/**/*.py")]
    return sorted(".".join(("knomic", *path.parts)).removesuffix(".__init__") for path in paths)


class Layout(Plugin):
    def get_additional_deps(self, file: MypyFile) -> list[tuple[int, str, int]]:
        return [(PRIORITY, name, NO_LINE) for name in modules_behind(file.fullname)]

    def report_config_data(self, ctx: ReportConfigContext) -> list[str]:
        """A new module outdates mypy's cache."""
        return modules_behind(ctx.id)


def plugin(version: str) -> type[Plugin]:
    LINK.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        LINK.symlink_to("../../../interfaces", target_is_directory=True)
    return Layout
