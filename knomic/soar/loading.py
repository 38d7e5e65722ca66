"""Loading rules into a kernel, which reports success for several kinds of failure."""

import re
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from knomic.interfaces.errors import KnomicError
from knomic.soar.kernel import SoarAgent, quoted

_CHATTER = re.compile(
    r"^[*#]+|^(?:Sourcing|Total:|Error while sourcing|Production addition|Soar will now).*", re.MULTILINE
)


def load_rules(agent: SoarAgent, text: str, name: str, folder: Path, strict: bool) -> None:
    """Run `text` as if it were a file in `folder`. With `strict`, even a warning is a failure."""
    if "\0" in text:
        raise KnomicError(f"{name} is not a Soar rule file: it holds a NUL character.")
    with TemporaryDirectory() as scratch, chdir(Path.cwd()):  # Soar moves the process's directory
        copy = Path(scratch, "rules.soar")
        copy.write_text(f"cd {quoted(folder.resolve())}; {text}\n", encoding="utf-8", newline="")
        agent.ExecuteCommandLine("alias run echo")  # the host runs the agent, and a file's `run` may not end
        report = agent.ExecuteCommandLine(f"source --verbose {quoted(copy)}")
        loaded = agent.GetLastCommandLineResult()
    agent.ExecuteCommandLine("alias --remove run; trace 0")
    if not loaded:
        report = re.sub(rf"\t.*{re.escape(Path(scratch).name)}.rules\.soar", lambda _: f"\nat {name}", report)
        lines = filter(None, map(str.strip, _CHATTER.sub("", report).splitlines()))
        raise KnomicError(f"{name} does not load:\n  " + "\n  ".join(lines))
    if faults := list(_silent_faults(report, strict)):
        raise KnomicError(f"{name} does not load as written:\n  " + "\n  ".join(faults))
    if not agent.ExecuteCommandLine("print --all").strip():
        raise KnomicError(f"{name} holds no rules.")


def _silent_faults(report: str, strict: bool) -> Iterator[str]:
    for rule, first in re.findall(r"Ignoring (\S+) because it is a duplicate of (\S+)", report):
        yield f"The rule {rule} repeats {first}, so Soar drops it. Remove one of them."
    for function, rule in re.findall(r"Adding exec to RHS function: (\S+)\n(\S+)", report):
        yield f"The rule {rule} calls {function}, which is no Soar function."
    excised = "".join(re.findall(r"Excised productions:\n((?:\t.*\n?)+)", report)).split()
    on_purpose = sum(map(int, re.findall(r"^(\d+) productions? excised", report, re.MULTILINE)))
    if len(excised) > on_purpose:
        for rule in dict.fromkeys(excised):
            yield f"Two rules are named {rule}, so Soar keeps only the second. Rename one of them."
    yield from re.findall(r"(?:Error|Warning):.*" if strict else "Error:.*", report)
