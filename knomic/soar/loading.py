"""Loading rules into a kernel, which reports success for several kinds of failure."""

import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from knomic.interfaces.errors import KnomicError
from knomic.soar.bindings import sml
from knomic.soar.kernel import SoarAgent, quoted
from knomic.soar.parsing.grammar import parse_rule
from knomic.soar.parsing.model import Rule, Source, is_variable
from knomic.soar.parsing.reading import read_rules
from knomic.soar.parsing.script import commands

_CHATTER = re.compile(
    r"^[*#]+|^(?:Sourcing|Total:|Error while sourcing|Production addition|Soar will now|--> ).*", re.MULTILINE
)


def load_rules(agent: SoarAgent, text: str, name: str, folder: Path, strict: bool) -> str:
    """Run `text` as a file in `folder`, and give Soar's report. With `strict`, a warning is a failure."""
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
    return report


def reload_rules(agent: SoarAgent, path: Path) -> None:
    """Put a file's rules in place of those of the same names. None of its other commands is run."""
    for rule in read_rules(path).rules:
        agent.ExecuteCommandLine(sp_command(rule))


def sp_command(rule: Rule) -> str:
    """The command that loads a rule just as it was read, whatever braces it holds."""
    return f"sp {quoted(rule.source.body)}"


def loaded_rules(agent: SoarAgent) -> list[Rule]:
    """The rules that the kernel holds, however they got there. Their floats are rounded."""
    listing, path = agent.ExecuteCommandLine("print --all --full"), Path("The kernel's listing")
    return [
        parse_rule(Source(path, line, words[1].text, None), {}) for line, words in commands(listing, path)
    ]


def _source(agent: SoarAgent, file: Path) -> str:
    with _held_still(agent) as answers, chdir(Path.cwd()):  # Soar moves the whole process's directory
        answers.append(agent.ExecuteCommandLine(f"source --verbose {quoted(file)}"))
        loaded = agent.GetLastCommandLineResult()
    report = "\n".join(answers)
    if not loaded:
        lines = _CHATTER.sub("", report).replace("\t", "\nat ").splitlines()
        raise KnomicError(f"{file} does not load:\n  " + "\n  ".join(filter(None, map(str.strip, lines))))
    return report


@contextmanager
def _held_still(agent: SoarAgent) -> Iterator[list[str]]:
    """The host runs the agent, and a file's own run might not end. Gives a list for the parts of the report.

    `run` does nothing. A run that is started by any other name is stopped at once, and then undone.
    """
    answers: list[str] = []
    ran = False

    def stop(*_: object) -> None:
        nonlocal ran
        ran = True
        answers.append(agent.ExecuteCommandLine("soar stop --self"))  # this takes the report so far with it

    agent.ExecuteCommandLine("alias run echo; trace 0")
    callback = agent.RegisterForRunEvent(sml.smlEVENT_BEFORE_RUNNING, stop, None)
    try:
        yield answers
    finally:
        agent.UnregisterForRunEvent(callback)
    agent.ExecuteCommandLine("trace 0; alias --remove run")
    if ran:
        agent.InitSoar()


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
