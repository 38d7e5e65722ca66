"""Loading rules into a kernel, which reports success for several kinds of failure."""

import re
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from knomic.interfaces.errors import KnomicError
from knomic.rules.grammar import parse_rule
from knomic.rules.model import Rule, Source, is_variable
from knomic.rules.reading import read_rules
from knomic.rules.script import commands
from knomic.soar.kernel import SoarAgent, quoted

_CHATTER = re.compile(
    r"^[*#]+|^(?:Sourcing|Total:|Error while sourcing|Production addition|Soar will now).*", re.MULTILINE
)


def load_rules(agent: SoarAgent, text: str, name: str, folder: Path, strict: bool) -> None:
    """Run `text` as if it were a file in `folder`. With `strict`, even a warning is a failure."""
    with TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / "rules.soar"
        copy.write_text(f"cd {quoted(folder.resolve())}; {text}\n", encoding="utf-8", newline="")
        try:
            rules = read_rules(copy).rules  # refuses what would crash the kernel, such as a very long symbol
            report = _source(agent, copy)
        except KnomicError as error:
            raise KnomicError(str(error).replace(str(copy), name)) from error
    if faults := [*_silent_faults(report, strict), *(fault for rule in rules for fault in _unbound(rule))]:
        raise KnomicError(f"{name} does not load as written:\n  " + "\n  ".join(faults))


def loaded_rules(agent: SoarAgent) -> list[Rule]:
    """The rules that the kernel holds, however they got there. Their floats are rounded."""
    listing, path = agent.ExecuteCommandLine("print --all --full"), Path("The kernel's listing")
    return [
        parse_rule(Source(path, line, words[1].text, None), {}) for line, words in commands(listing, path)
    ]


def _source(agent: SoarAgent, file: Path) -> str:
    agent.ExecuteCommandLine("alias run echo")  # the host runs the agent, and a file's `run` might not end
    with chdir(Path.cwd()):  # Soar moves the whole process's directory
        report: str = agent.ExecuteCommandLine(f"source --verbose {quoted(file)}")
    if not agent.GetLastCommandLineResult():
        lines = _CHATTER.sub("", report).replace("\t", "\nat ").splitlines()
        raise KnomicError(f"{file} does not load:\n  " + "\n  ".join(filter(None, map(str.strip, lines))))
    agent.ExecuteCommandLine("alias --remove run; trace 0")
    return report


def _silent_faults(report: str, strict: bool) -> Iterator[str]:
    for rule, first in re.findall(r"Ignoring \|?(\S+?)\|? because it is a duplicate of \|?([^\s|]+)", report):
        yield f"The rule {rule} repeats {first}, so Soar drops it. Remove one of them."
    for function, rule in re.findall(r"Adding exec to RHS function: (\S+)\n(\S+)", report):
        yield f"The rule {rule} calls {function}, which is no Soar function."
    excised = "".join(re.findall(r"Excised productions:\n((?:\t.*\n?)+)", report)).split()
    on_purpose = sum(map(int, re.findall(r"^(\d+) productions? excised", report, re.MULTILINE)))
    if len(excised) > on_purpose:
        for rule in dict.fromkeys(excised):
            yield f"Two rules are named {rule}, so Soar keeps only the second. Rename one of them."
    yield from re.findall(r"(?:Error|Warning):.*" if strict else "Error:.*", report)


def _unbound(rule: Rule) -> Iterator[str]:
    scopes = list(rule.conditions.scopes())
    bound = {term for scope in scopes for element in scope.elements for term in element.terms}
    constraints = [each for scope in scopes for each in scope.constraints]
    bound.update(term for each in constraints if each.relation == "=" for term in each.operands)
    for term in sorted({term for each in constraints for term in each.operands if is_variable(term)} - bound):
        yield f"The rule {rule.name} compares with {term}, which nothing binds, so Soar drops that test."
