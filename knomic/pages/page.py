"""The pages of `knomic show --html` and `knomic diff --html`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from knomic.files import stamp, write_stamped
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.pages.conditions import Reader
from knomic.pages.evidence import Plot, plots, rows_of
from knomic.pages.timeline import timelines
from knomic.rules.account import Account, proposals_at
from knomic.rules.comparing import Difference
from knomic.rules.model import Rule
from knomic.rules.outline import Node
from knomic.rules.printing import summary_lines
from knomic.rules.reading import read_rules
from knomic.rules.roles import Analysis
from knomic.rules.showing import Overview, counted, describe_agent, is_rule_file, show
from knomic.rules.wording import Wording
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace

_DOUBTS = ("Open:", "Unexplained:")

_TEMPLATES = Environment(
    loader=PackageLoader("knomic.pages"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.globals |= {"counted": counted, "Wording": Wording}


class Page(NamedTuple):
    html: str

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the page. Without `force`, it replaces only an unedited page of the same command."""
        try:
            write_stamped(Path(path), self.html, force)
        except OSError as error:
            raise KnomicError(f"Cannot write {path}: {error.strerror}.") from error


@dataclass
class Section:
    """An operator, or with an empty path, the rules that no operator has shown."""

    path: OperatorPath
    node: Node
    rules: list[Rule] = field(default_factory=list)  # each rule is in one section only
    plots: list[Plot] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def show_page(file: str | Path | Sources, *traces: Sources) -> Page:
    """An agent, with its evidence and timeline in `traces` if given; or traces alone."""
    if not is_rule_file(file):
        trace = read_traces((file, *traces))
        return _page(str(file) if isinstance(file, str | Path) else "Traces", show(trace), [], trace)
    analysis = Analysis(read_rules(str(file)))
    overview = describe_agent(analysis)
    return _page(overview.title, overview, [analysis], read_traces(traces) if traces else None)


def diff_page(difference: Difference, traces: Sources | None = None) -> Page:
    """The result of `knomic.diff`, laid out along the first file's hierarchy."""
    first, second = difference.first.analysis, difference.second.analysis
    return _page(
        f"{first.file.path} against {second.file.path}",
        describe_agent(first),
        [first, second],
        None if traces is None else read_traces(traces),
        difference=difference,
        summary=[text for text, _ in summary_lines(difference)],
        same=dict(difference.same),
        changed={pair.first: pair for pair in difference.changed},
    )


def _page(
    title: str, overview: Overview, agents: Sequence[Analysis], trace: Trace | None, **more: Any
) -> Page:
    headers = [each.file.header for each in agents if each.file.header and each.file.header.intact]
    doubts = [note for header in headers for note in header.notes if note.startswith(_DOUBTS)]
    sections = [Section(path, node) for path, node in _walk(overview.operators, ())]
    for section in sections:
        section.doubts = [each for each in doubts if f": {join_path(section.path)}: " in each]
    if agents:
        _fill(sections, agents[0], None if trace is None else Reader(trace))
    html = _TEMPLATES.get_template("page.html").render(
        {"difference": None, "summary": []} | more,
        title=title,
        notes=[note for note in overview.notes if note not in doubts],
        overview=overview,
        agents=agents,
        sections=sections,
        doubts=doubts,
        knows_doubts=bool(headers),
        trace=trace,
        timelines=[] if trace is None else timelines(trace, [each.file for each in agents]),
    )
    doctype, _, body = html.partition("\n")
    return Page(stamp(body, "knomic diff" if "difference" in more else "knomic show", "<!-- {} -->", doctype))


def _walk(nodes: list[Node], above: OperatorPath) -> Iterator[tuple[OperatorPath, Node]]:
    for node in nodes:
        yield (*above, node.name), node
        yield from _walk(node.children, (*above, node.name))


def _fill(sections: list[Section], analysis: Analysis, reader: Reader | None) -> None:
    left = dict.fromkeys(analysis.file.rules)
    for section in sections:
        account = Account.at(analysis, section.path)
        deciding = [
            *proposals_at(analysis, section.path),
            *account.rules("goal"),
            *account.rules("application"),
        ]
        others = [*account.rules("preference"), *account.rules("elaboration"), *account.rules("removal")]
        for rule in deciding + others:
            if rule in left:
                section.rules.append(rule)
                del left[rule]
        if reader:
            flat = len(analysis.operators) == 1 and not any(reader.trace.paths)  # learned with no annotation
            running = rows_of(reader, () if flat else section.path)
            found = (plot for rule in deciding for plot in plots(reader, running, analysis, rule))
            section.plots = list({(plot.event, plot.condition): plot for plot in found}.values())
    if left:
        sections.append(Section((), Node("General rules"), list(left)))
