"""An agent's text on its way in and out: one file, whose names and comments stay true."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import split_names
from knomic.program.naming import Names, slug
from knomic.program.words import value_words
from knomic.rules.account import Account, proposals_at
from knomic.rules.reading import RuleFile, read_rules
from knomic.rules.roles import Analysis
from knomic.rules.wording import Wording
from knomic.soar.header import REFINE, Header, with_header
from knomic.soar.syntax import PIPED, comment
from samuel.refining.knobs import Kind

_DESCRIPTION = re.compile(r"^(# operator (.*): [a-z-]+\n)((?:#   .*\n)*)", re.MULTILINE)

_NAME = re.compile(rf"#.*|(?s:{PIPED})|(?<=[ ^<*])[a-z][a-z0-9-]*(?=[\s)>}}])")  # or what may hide one

_TOPICS = ("selected", "ends", "its goal feature", "", "evidence:")  # of a description's lines; "": commands
_WRAP = re.compile(r"\((.+?) - \(([\d.]+) \* round-off\(\((?:\1|\(\1 - [^()]+\)) / \2\), 1\.0\)\)\)")


class Move(NamedTuple):
    kind: Kind
    subject: str
    before: int | float
    after: int | float
    rules: tuple[str, ...]  # by their names in the original

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}: {value_words(self.before)} -> {value_words(self.after)}"


def one_text(file: RuleFile) -> str:
    """A file's own text, or the rules of all the files that it sources."""
    if len(file.texts) == 1:
        return file.texts[file.path]
    for skipped in file.skipped:
        raise KnomicError(
            f"{file.path} sources other files, and only their rules can go into the refined one. "
            f"Put the agent in one file, or remove {skipped}"
        )
    return "\n\n".join(["soar wait-snc on", *(f"sp {{{rule.source.body}}}" for rule in file.rules)]) + "\n"


def analyse(text: str) -> Analysis:
    with TemporaryDirectory() as folder:
        path = Path(folder, "agent.soar")
        path.write_text(text, encoding="utf-8", newline="")
        return Analysis(read_rules(path))


def annotated(text: str, moves: Sequence[Move], summary: str) -> str:
    """A person's file keeps all its comments, and gains one above each rule that changed."""
    lines = text.split("\n")
    for rule in sorted(analyse(text).file.rules, key=lambda rule: -rule.source.line):
        at, notes = rule.source.line - 1, [f"Refined: {move}" for move in moves if rule.name in move.rules]
        if lines[at].lstrip().startswith("sp"):  # otherwise another rule may end on this line
            lines[at:at] = map(comment, notes)
    return "\n".join([comment(summary), *lines])


def relabelled(text: str, header: Header, moves: Sequence[Move], old: set[float], summary: str) -> str:
    """A learned file, with whatever spoke of an `old` number worked out again from the rules."""
    numbers = _spellings(old)
    spoken = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, numbers))})(?:\.0)?(?!\w|\.\d)")
    analysis, body = analyse(text), renamed(text, old).partition("\n\n")[2]

    def describe(found: re.Match[str]) -> str:
        lines = [line[4:] for line in found[3].split("\n")[:-1]]
        stale = {_topic(line) for line in lines if spoken.search(line)} - {"evidence:"}
        if not stale:
            return found[0]
        path = split_names(found[2])
        account, proposals = Account.at(analysis, path), proposals_at(analysis, path)
        fresh = dict.fromkeys(map(_plain, [*account.selections(proposals), *account.lines()]))
        lines = [line for line in lines if _topic(line) not in {*stale, "evidence:"}]
        lines += [line for line in fresh if _topic(line) in stale]
        lines.sort(key=lambda line: _TOPICS.index(_topic(line)))
        return found[1] + "".join(comment(f"  {line}") + "\n" for line in [*lines, "evidence: practice"])

    notes = [note for note in header.notes if not (note.startswith("Open:") and spoken.search(note))]
    return with_header(
        _DESCRIPTION.sub(describe, body),
        header.columns,
        [*notes, summary, *(f"  {move}" for move in moves)],
        step_input=header.step_input,
        time_input=header.time_input,
        maker=REFINE,
    )


def renamed(text: str, old: set[float]) -> str:
    """The learner names a flag or a computed value after its definition, so the name follows the numbers."""
    labels = dict(_fresh_labels(analyse(text), _spellings(old)))
    return _NAME.sub(lambda found: labels.get(found[0], found[0]), text)


def _spellings(numbers: set[float]) -> list[str]:
    return [value_words(abs(number)) for number in numbers]


def _fresh_labels(analysis: Analysis, numbers: list[str]) -> Iterator[tuple[str, str]]:
    spelled = "|".join(re.sub(r"[^a-z0-9]+", "-", number) for number in numbers)
    rules = {rule.name.removeprefix("elaborate*"): rule for rule in analysis.file.rules}
    stale = {
        label: rule
        for label, rule in rules.items()
        if label != rule.name and rule.makes and re.search(rf"-(?:{spelled})(?:-|$)", label)
    }
    taken = Names(" ".join(rules.keys() - stale.keys()))
    for label, rule in stale.items():
        wording = Wording(analysis, rule)
        value = rule.makes[0].value
        tests = " and ".join(each.text for each in wording.conditions() if not each.context)
        words = _plain(tests if value == label else wording.value(value))
        yield label, taken.take(slug(words))


def _topic(line: str) -> str:
    return next((topic for topic in _TOPICS if re.match(rf"{topic} (?!= )", line)), "")


def _plain(words: str) -> str:
    """Words from the rules, as the learner would have put them."""
    words = _WRAP.sub(lambda found: f"wrap{found[1]}" if found[1][0] == "(" else f"wrap({found[1]})", words)
    return re.sub(r"(?<![\w.])(\d+)\.0\b", r"\1", words)
