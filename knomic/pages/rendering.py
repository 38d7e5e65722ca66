"""A template as one self-contained file."""

from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from knomic.interfaces.errors import KnomicError
from knomic.pages import diagram, links, plots, scales, timeline
from knomic.program.words import counted
from knomic.support.files import stamp, write_stamped

_TEMPLATES = Environment(
    loader=PackageLoader("knomic.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Page(NamedTuple):
    html: str

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the page. Without `force`, it replaces only an unedited page of the same command."""
        try:
            write_stamped(Path(path), self.html, force)
        except OSError as error:
            raise KnomicError(f"Cannot write {path}: {error.strerror}.") from error


def rendered(template: str, maker: str, **blanks: Any) -> Page:
    doctype, _, body = _TEMPLATES.get_template(template).render(blanks).partition("\n")
    return Page(stamp(body, maker, "<!-- {} -->", doctype))


def share(fraction: float) -> str:
    """In percent. Only the whole is 100%."""
    return "100%" if fraction == 1 else f"{min(fraction, 0.999):.1%}"


_TEMPLATES.globals |= {
    "counted": counted,
    "share": share,
    "unbroken": links.unbroken,
    "span": scales.span,
    "ROW": diagram.ROW,
    "WIDTH": plots.WIDTH,
    "STRIP": plots.STRIP,
    "PIXELS": timeline.PIXELS,
}
