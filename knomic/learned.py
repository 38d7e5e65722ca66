"""Learning an agent from traces, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from html import escape
from itertools import chain, count
from pathlib import Path

from knomic.checking.agreement import Agreement, check
from knomic.exporting.export import FORMS, save_program
from knomic.learning.drafting.findings import with_findings
from knomic.learning.hints import Hints
from knomic.learning.knowledge import Knowledge
from knomic.learning.material import Material
from knomic.program.fingerprints import fingerprinted
from knomic.program.printing import operator_lines
from knomic.program.statements import STEP_INPUT, TIME_INPUT, Program
from knomic.program.words import counted
from knomic.relearning.kept import Kept, KeptFile
from knomic.soar.agent import Agent
from knomic.soar.header import LEARN, write_rules
from knomic.soar.syntax import printable
from knomic.soar.writing.agent_file import soar_text
from knomic.soar.writing.production import count_productions
from knomic.staging.choosing import staged
from knomic.support.progress import part, reached
from knomic.traces.declared import has_failed
from knomic.traces.learnable import check_actions
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace
from knomic.verdict.failures import soundest_lesson
from knomic.verdict.judging import Judgement, judge
from knomic.verdict.unshown import unshown_situations

REPLAYED_ROWS = 1000


class Learned:
    """The `program` that was learned from `trace`, and its Soar rules as `text`.

    `failed` names the episodes whose recorded outcome is a failure, and `failures_used` says whether any
    were learned from. `failures_left_out` names the others. `kept` says what came of a person's edits, if any
    program was given to keep.
    """

    kept: Kept | None = None

    def __init__(self, material: Material) -> None:
        self.material, self.trace = material, material.whole
        with part("Learning"):
            self._offered, program, self.knowledge = soundest_lesson(self.trace, material.learned)
        failed = {k: each.name for k, each in enumerate(self.trace.episodes) if has_failed(each)}
        self.failed = tuple(sorted(failed.values()))
        self.failures_left_out = tuple(sorted(failed[k] for k in failed.keys() - self._offered))
        self.failures_used = self.failed != self.failures_left_out
        self._unedited = fingerprinted(program)
        self.program = with_findings(self._unedited, self._used, self.knowledge)

    @cached_property
    def text(self) -> str:
        return soar_text(self.program, self._notes(), self.kept.source.maker() if self.kept else LEARN)

    @property
    def rules(self) -> int:
        return count_productions(self.text)

    @property
    def operators(self) -> int:
        return len(list(self.program.named_operators))

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the form that the suffix names, as `export` does, and else the Soar rules.

        Without `force`, it replaces only an unedited learned file, or the one that was kept.
        """
        if self.kept:
            replace(self.kept, program=self.program).save(Path(path), self._notes(), force)
        elif Path(path).suffix.lower() in FORMS.keys() - {".soar"}:
            save_program(self.program, path, LEARN, force=force)
        else:
            write_rules(path, self.text, force)

    def _notes(self) -> list[str]:
        knowledge = self.knowledge
        method = "the paper's method" if knowledge.classic else "the default method"
        notes = [f"Learned by {method} from {self._sources()}."]
        if left_out := len(knowledge.set_aside) + sum(map(len, knowledge.styles[1:])):
            notes.append(f"Left out, for going against the others: {counted(left_out, 'demonstration')}.")
        if used := len(self.failed) - len(self.failures_left_out):
            notes.append(f"Learned from, though they failed: {counted(used, 'demonstration')}.")
        if self.failures_left_out:
            notes.append(
                f"Left out, for having failed: {counted(len(self.failures_left_out), 'demonstration')}."
            )
        return notes + [str(doubt) for doubt in knowledge.doubts]

    def agent(self) -> Agent:
        """The rules, loaded into Soar."""
        return Agent.from_source(self.text)

    def keeping(self, source: KeptFile) -> Learned:
        """The same, with what a person changed in an earlier program."""
        merged = copy(self)
        for derived in ("text", "agreement"):
            vars(merged).pop(derived, None)
        reached("Keeping your edits")
        merged.kept = source.merged(self.program, self._used)
        merged.program = with_findings(merged.kept.program, merged.kept.trace, self.knowledge)
        return merged

    def revised(self, program: Program, knowledge: Knowledge | None = None) -> Learned:
        """The same with another program, such as a smaller one, which the verdict is then about."""
        revised = copy(self)
        revised.knowledge = knowledge or self.knowledge
        for derived in ("text", "agreement", "judgement", "unshown"):
            vars(revised).pop(derived, None)
        revised.program = revised._unedited = fingerprinted(replace(program, verdict=""))
        return revised

    @cached_property
    def agreement(self) -> Agreement:
        """How far the agent, in Soar, does as its demonstrations do on their first rows."""
        reached("Replaying in Soar")
        with self.agent() as agent:
            return check(agent, self.kept.trace if self.kept else self._used, REPLAYED_ROWS)

    @cached_property
    def judgement(self) -> Judgement:
        """The grounds of the verdict. It takes up to five more learnings, so it waits to be asked for.

        From then on, the program holds the verdict.
        """
        used, trials = self._used_episodes(), count(1)

        def relearn(chosen: Sequence[int]) -> tuple[Program, Knowledge]:
            with part(f"Verdict, trial learning {next(trials)}"):
                return self.material.learned([used[k] for k in chosen])

        reached("Verdict")
        judgement = judge(self._unedited, self.knowledge, self._used, relearn).despite(self.knowledge.doubts)
        self.program = replace(self.program, verdict=judgement.verdict.value)
        vars(self).pop("text", None)
        return judgement

    @property
    def verdict(self) -> str:
        """`holds`, `unsure` or `fails`, from how agents do on demonstrations that they never saw."""
        return self.judgement.verdict.value

    @cached_property
    def unshown(self) -> tuple[str, ...]:
        """Situations that the agent may meet, and that no demonstration had."""
        return unshown_situations(self._unedited, self._used)

    def _used_episodes(self) -> list[int]:
        knowledge = self.knowledge
        unused = {*knowledge.set_aside, *knowledge.unannotated, *chain(*knowledge.styles[1:])}
        return [k for k in self._offered if self.trace.episodes[k].name not in unused]

    @cached_property
    def _used(self) -> Trace:
        used = self._used_episodes()
        return self.trace if len(used) == len(self.trace.episodes) else self.trace.select(used)

    @property
    def headline(self) -> str:
        return (
            f"{counted(self.operators, 'operator')} in {counted(self.rules, 'rule')}, from {self._sources()}"
        )

    def _sources(self) -> str:
        episodes = counted(len(self.trace.episodes), "demonstration")
        return f"{episodes} of {counted(len(self.trace), 'step')} in all"

    def _caveats(self) -> Iterator[str]:
        knowledge = self.knowledge
        if self.material.origin:
            yield f"Stages: {self.material.origin}"
        if used := [name for name in self.failed if name not in self.failures_left_out]:
            yield (
                f"Failed: {len(used):,} of {counted(len(self.trace.episodes), 'demonstration')}. "
                "Too little is shown without those, so they were learned from. The agent may fail likewise."
            )
            yield f"  failed: {', '.join(used)}"
        for name in self.failures_left_out:
            yield f"Failed: {name} ended in failure, and was not learned from."
        for name in knowledge.set_aside:
            yield f"Set aside: {name} contradicts the other demonstrations, and was not learned from."
        for name in knowledge.unannotated:
            yield f"Not learned from: {name} has no annotation, and is unlike those that have one."
        if knowledge.styles:
            yield f"The demonstrations fall into {len(knowledge.styles)} styles. The first was learned."
            yield from (f"  style {k}: {', '.join(names)}" for k, names in enumerate(knowledge.styles, 1))
        yield from map(str, filter(None, (knowledge.person, *knowledge.doubts)))

    def __str__(self) -> str:
        """The program without its declarations, then all that is in doubt."""
        lines = [line for own in operator_lines(replace(self.program, effects={})).values() for line in own]
        caveats = [*self._caveats(), *(self.kept.report() if self.kept else ())]
        return "\n".join(map(printable, [*lines, *([""] * bool(caveats)), *caveats])).lstrip("\n")

    def __repr__(self) -> str:
        return f"<Learned: {self.headline}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.headline)}</p><pre>{escape(str(self))}</pre>"


def learn(
    traces: Sources,
    *,
    classic: bool = False,
    hints: Hints | str | Path | None = None,
    step_input: str = STEP_INPUT,
    time_input: str = TIME_INPUT,
    keep: str | Path | None = None,
) -> Learned:
    """Learn an agent from Parquet or CSV files, folders of them, Arrow tables or DataFrames.

    `classic` keeps to the paper's method. `hints` is a `Hints` or its file. `step_input` and `time_input`
    name a host's own clock on the input link. `keep` is an earlier program, whose edits are to stay.
    """
    source = None if keep is None else KeptFile(keep, traces)
    if source:
        step_input, time_input = source.clock(step_input, time_input)
    reached("Reading")
    return learn_from(Material(*Hints.of(hints).read(traces), classic, step_input, time_input), source)


def learn_from(material: Material, source: KeptFile | None = None) -> Learned:
    """The same, from traces that have been read."""
    check_actions(material.trace)
    learned = Learned(staged(material, source.program if source else None))
    return learned.keeping(source) if source else learned
