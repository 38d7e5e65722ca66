"""Reading an agent's rules from its files. No command in them is run."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.soar.agent_files import read_agent_text
from knomic.soar.header import Header, read_header
from knomic.soar.parsing.grammar import Parsed, parse_rule
from knomic.soar.parsing.model import Rule, Source
from knomic.soar.parsing.script import Word, commands
from knomic.soar.settings import SETTING_COMMANDS

MAX_BYTES = 50_000_000
MAX_RULES = 100_000
MAX_FILES = 10_000
MAX_SOURCE_DEPTH = 50
MAX_GP_RULES = 20_000

_PIPED = r"\|(?:[^|\\]|\\.)*+\|?"
_GP_PART = re.compile(rf"{_PIPED}|#[^\n]*|\[((?:{_PIPED}|[^]|])*+)\]?", re.DOTALL)
_GP_CHOICE = re.compile(rf"(?:{_PIPED}|[^\s|])+", re.DOTALL)


class Skipped(NamedTuple):
    """A command that was not followed, or a rule that does not count."""

    path: Path
    line: int
    what: str

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.what}"


@dataclass(frozen=True)
class RuleFile:
    path: Path
    rules: list[Rule]
    texts: dict[Path, str]  # every file that was read. Offsets count characters of these texts
    skipped: list[Skipped]
    header: Header | None  # of a learned file

    def sourced_name(self, rule: Rule) -> str:
        """The file that holds a rule, as seen from this one. Empty if it is this one."""
        return "" if rule.source.path == self.path else os.path.relpath(rule.source.path, self.path.parent)


def read_rules(path: str | Path, parsed: Parsed | None = None) -> RuleFile:
    """The rules that loading `path` would leave. Follows source, pushd, popd, cd, gp and excise.

    Files that are read with one `parsed` share the work on the rules that they have in common.
    """
    path, reader = Path(path), _Reader({} if parsed is None else parsed, [Path(path).parent])
    reader.read(path, ())
    header = read_header(reader.texts[path], str(path))
    if not reader.rules:
        raise KnomicError(f"{path} holds no Soar rules.")
    return RuleFile(path, list(reader.rules.values()), reader.texts, reader.skipped, header)


@dataclass
class _Reader:
    parsed: Parsed
    folders: list[Path]  # one stack for all the files, as in Soar
    rules: dict[str, Rule] = field(default_factory=dict)
    texts: dict[Path, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    size: int = 0
    file_count: int = 0
    rule_count: int = 0

    def read(self, path: Path, within: tuple[Path, ...]) -> None:
        folders = self.folders
        for line, words in commands(self.text(path), path):
            where = f"{path}, line {line}"
            match [word.text for word in words]:
                case ["sp", _]:
                    self.add(Source(path, line, *words[1]))
                case ["gp", _]:
                    for body in _expand(words[1], where):
                        self.grow(len(body), path)
                        self.add(Source(path, line, body, None))
                case [name, *_] if name in ("sp", "gp") or name.startswith(("sp{", "gp{")):
                    raise KnomicError(f"{where}: write a rule as {name[:2]} {{NAME ...}}, one to a command.")
                case ["source", *rest] | ["load", "file", *rest] if len(names := _operands(rest)) == 1:
                    self.follow(names[0], (*within, path.resolve()), where)
                case ["pushd", folder]:
                    folders.append(folders[-1] / folder)
                case ["cd", folder]:
                    folders[-1] /= folder
                case ["popd"] if len(folders) > 1:
                    folders.pop()
                case ["excise", *rest] | ["production", "excise", *rest] if self.excise(rest):
                    pass
                case setting if setting in SETTING_COMMANDS:
                    pass
                case other:
                    self.skipped.append(Skipped(path, line, " ".join(" ".join(other)[:60].split())))

    def text(self, path: Path) -> str:
        if not path.is_file():
            raise KnomicError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
        self.grow(path.stat().st_size, path)
        self.texts[path] = read_agent_text(path)
        if "\0" in self.texts[path]:
            raise KnomicError(f"{path} holds a NUL character, so it is no UTF-8 rule file.")
        return self.texts[path]

    def grow(self, size: int, path: Path) -> None:
        self.size += size
        if self.size > MAX_BYTES:
            raise KnomicError(f"{path} takes the rules past the limit of {MAX_BYTES:,} bytes.")

    def follow(self, name: str, within: tuple[Path, ...], where: str) -> None:
        path = self.folders[-1] / name
        self.file_count += 1
        if not path.is_file():
            raise KnomicError(f"{where}: there is no file {path} to source.")
        if path.resolve() in within:
            raise KnomicError(f"{where}: {path} ends up sourcing itself.")
        if len(within) > MAX_SOURCE_DEPTH or self.file_count > MAX_FILES:
            raise KnomicError(f"{where}: the limit is {MAX_FILES:,} sourced files, {MAX_SOURCE_DEPTH} deep.")
        if "/" in name:
            self.folders.append(path.parent)
        self.read(path, within)
        if "/" in name and len(self.folders) > 1:
            self.folders.pop()

    def add(self, source: Source) -> None:
        self.rule_count += 1
        if self.rule_count > MAX_RULES:
            raise KnomicError(f"{source.path} takes the rules past the limit of {MAX_RULES:,}.")
        rule = parse_rule(source, self.parsed)
        if old := self.rules.pop(rule.name, None):
            what = f"{rule.name}, replaced by a later rule of that name"
            self.skipped.append(Skipped(old.source.path, old.source.line, what))
        self.rules[rule.name] = rule

    def excise(self, arguments: list[str]) -> bool:
        """Remove the rules meant. False for an option whose meaning only a running kernel knows."""
        doomed: list[str] = []
        for argument in arguments:
            if argument in ("-a", "--all"):
                doomed += self.rules
            elif argument in ("-d", "--default"):
                doomed += (name for name, rule in self.rules.items() if ":default" in rule.flags)
            elif argument in ("-t", "--task"):
                doomed += (name for name, rule in self.rules.items() if ":default" not in rule.flags)
            elif argument in ("-c", "--chunks"):
                doomed += (name for name, rule in self.rules.items() if ":chunk" in rule.flags)
            elif argument in ("-u", "--user"):
                kinds = {":default", ":chunk", ":template"}
                doomed += (name for name, rule in self.rules.items() if not kinds & rule.flags)
            elif argument.startswith("-"):
                return False
            else:
                doomed.append(argument)
        for name in doomed:
            self.rules.pop(name, None)
        return True


def _operands(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def _expand(template: Word, where: str) -> Iterator[str]:
    """One body for each combination of the choices in `[...]`, numbered as Soar numbers them."""
    name, rest = [*template.text.split(maxsplit=1), "", ""][:2]
    pieces, at = [], 0
    for part in _GP_PART.finditer(rest):
        if part[1] is not None:
            pieces += [[rest[at : part.start()]], _GP_CHOICE.findall(part[1])]
            at = part.end()
    pieces.append([rest[at:]])
    if not 0 < math.prod(map(len, pieces)) <= MAX_GP_RULES:
        raise KnomicError(f"{where}: gp must make from 1 to {MAX_GP_RULES:,} rules.")
    for number, choice in enumerate(product(*reversed(pieces)), 1):
        yield f"{name}*{number} {''.join(reversed(choice))}"
