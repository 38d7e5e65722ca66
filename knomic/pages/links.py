"""A program's lines as HTML, in which each operator is a link."""

from collections.abc import Iterable

from markupsafe import Markup, escape

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.scope import Scope
from knomic.program.terms import Term
from knomic.program.words import Level, words
from knomic.showing.lines import NumberedLine, lines_of
from knomic.showing.switches import Transition

_MARK = "\0"  # stands around an operator's number, as no name or text in words can hold it


class LinkedLines:
    """`paths` are those of the operators that have a section."""

    def __init__(self, program: s.Program, paths: Iterable[OperatorPath]) -> None:
        self._paths = list(dict.fromkeys([(), *paths]))
        self._numbers = {path: number for number, path in enumerate(self._paths)}
        self.scope = Scope.of(program)
        self._marking = _MarkingScope(program.declarations, program.by_path, program.lets)
        self._marking.numbers = self._numbers
        self.lines = {each.path: list(lines_of(each, self._marking)) for each in program.operators}
        self._by_source = {id(line.source): line for lines in self.lines.values() for line in lines}
        self._line_numbers = {key: number for number, key in enumerate(self._by_source)}

    def anchor(self, path: OperatorPath) -> str:
        return f"operator-{self._numbers[path]}"

    def operator(self, path: OperatorPath, name: str | None = None) -> Markup:
        name = self.scope.operator_words(path) if name is None else name
        return (
            Markup('<a href="#{}">{}</a>').format(self.anchor(path), name)
            if path in self._numbers
            else escape(name)
        )

    def line_anchor(self, source: s.Statement | s.Then) -> str:
        return f"line-{self._line_numbers[id(source)]}"

    def line(
        self, statement: s.Statement, then: s.Then | None = None, unnumbered: str = "its line"
    ) -> Markup:
        """A link that says "line 12". A `then` counts where it has a line of its own."""
        source = then if id(then) in self._by_source and then else statement
        said = f"line {source.line}" if source.line else unnumbered
        return Markup('<a href="#{}">{}</a>').format(self.line_anchor(source), said)

    def text(self, line: NumberedLine) -> Markup:
        return self._linked(line.text)

    def line_of(self, statement: s.Statement, then: s.Then | None = None) -> Markup:
        return self._linked(self._by_source.get(id(then), self._by_source[id(statement)]).text.strip())

    def way(self, way: Transition) -> Markup:
        """The whole of a switch in one line."""
        sources = [way.statement, way.then] if id(way.then) in self._by_source else [way.statement]
        return self._linked(", ".join(self._by_source[id(each)].text.strip() for each in sources))

    def term(self, term: Term) -> Markup:
        return self._linked(words(term, self._marking, Level.OPEN))

    def _linked(self, text: str) -> Markup:
        parts = text.split(_MARK)
        return Markup("").join(
            self.operator(self._paths[int(part)]) if k % 2 else unbroken(part) for k, part in enumerate(parts)
        )


def unbroken(text: str) -> Markup:
    """A browser would otherwise break a name at its hyphens."""
    return Markup(" ").join(
        Markup("<span>{}</span>").format(each) if "-" in each else each for each in text.split(" ")
    )


class _MarkingScope(Scope):
    numbers: dict[OperatorPath, int]

    def operator_words(self, path: OperatorPath) -> str:
        return (
            f"{_MARK}{self.numbers[path]}{_MARK}"
            if path and path in self.numbers
            else super().operator_words(path)
        )
