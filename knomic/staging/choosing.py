"""What to learn from: the trace as it is, or with stages where it has no annotation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.learning.material import Material
from knomic.learning.preparing.limits import check_size
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.stages.finding import Finder, Stages
from knomic.learning.stages.reports import reported_stage, without
from knomic.program.statements import Program
from knomic.staging.guiding import guided
from knomic.staging.noisy import NoisyMaterial
from knomic.staging.renaming import has_stages, under_kept_names
from knomic.staging.weighing import Weight, weighed
from knomic.support.progress import part, reached
from knomic.traces.declared import has_failed
from knomic.traces.runs import episodes_of
from knomic.traces.trace import NO_EXAMPLE

_CONTRIVED = 1.2  # a flat agent that only comes near does so by the plant's habits, which costs do not show
_PER_RUN = 1.0  # nats. Exact rules that cost less for each change of mode are not fitted to the changes
_FOUND = "these were found, as there is no annotation. You may rename or merge them: see --keep."


@quietly()
def staged(material: Material, kept: Program | None) -> Material:
    """`kept` is an earlier program, whose stages are to keep their names."""
    trace, starts = material.trace, episodes_of(material.trace).start
    if material.classic or (trace.operator == NO_EXAMPLE).all():
        return material
    check_size(trace)
    material = NoisyMaterial.of(material)
    annotated = np.logical_or.reduceat(np.array([*map(bool, trace.paths), False])[trace.operator], starts)
    bare = np.flatnonzero(~annotated).tolist()
    if not annotated.any():
        return material if kept and not has_stages(kept) else _with_found_stages(material, bare, kept)
    if not bare:
        return material
    # A person's take-overs from an agent carry the names of the stages that were found for it.
    if np.logical_or.reduceat(trace.operator == NO_EXAMPLE, starts)[annotated].all():
        found = _with_found_stages(material, bare, kept)
        if {*filter(None, trace.paths)} <= {*found.trace.select(bare).paths}:
            return found
    return guided(material, np.flatnonzero(annotated).tolist())


def _with_found_stages(material: Material, bare: Sequence[int], kept: Program | None) -> Material:
    """They are sought in the successes, which then guide the failures."""
    won = [k for k in bare if not has_failed(material.trace.episodes[k])]
    sought = won if len(won) >= len(bare) / 2 else bare
    trace = material.on_clock(sought)
    reached("Seeking stages")
    if (finder := Finder(trace, lambda: material.seen(sought).trace)).hopeless:
        return material
    if len(bare) == len(material.trace.episodes) and (report := reported_stage(finder.pieces)):
        return _with_reported_stages(material, report.column.name)
    flat = None
    if not kept and (finder.reactive or trace.objects or finder.few):
        with part("Trying one operator"):
            flat = weighed(material, sought)
        if flat.exact and not flat.timed and (flat.tidy or flat.cost < _PER_RUN * finder.runs):
            return material
    if not (stages := finder.stages()):
        return material
    found = _with_stages(material, sought, stages)
    if finer := finder.unmerged(stages):  # a merger is priced without the laws that it will need
        with part("Trying the stages"):
            ours, other = weighed(found, sought), _with_stages(material, sought, finer)
            if not ours.exact and weighed(other, sought).cost < ours.cost:
                stages, found = finer, other
    if kept:
        found = _with_stages(material, sought, under_kept_names(stages, kept, material.whole.select(sought)))
    if not (
        kept or finder.noisy or _are_better(found, material, sought, flat, stages.clear, finder.reactive)
    ):
        return material
    return found if sought == bare else guided(found, sought)


def _with_reported_stages(material: Material, name: str) -> Material:
    report = material.trace.inputs[name]
    codes = np.nan_to_num(report.data, nan=NO_EXAMPLE).astype(np.intp)
    paths = [(str(each) or "none",) for each in report.labels]
    trace = without(material.trace, report).annotated(np.arange(len(codes)), codes, paths)
    return replace(
        material, trace=trace, origin=f"these are the values of {name}, which is no input of the agent."
    )


def _are_better(
    found: Material,
    flat: Material,
    episodes: Sequence[int],
    theirs: Weight | None,
    clear: bool,
    reactive: bool,
) -> bool:
    """Stages that go by the present inputs alone are only the cases of one operator, and must do better.

    `theirs` is the flat agent's weight, if that is known already.
    """
    with part("Trying the stages"):
        ours = weighed(found, episodes)
    if reactive and not (ours.tidy or ours.exact):  # stages that leave a thicket of rules explain nothing
        return False
    remembers = any(each.endings for each in found.learned(episodes)[1].operators.values())
    outdone = theirs and theirs.exact and not ours.exact
    if clear and ours.sound and remembers and not outdone:
        return True
    with part("Trying one operator"):
        theirs = theirs or weighed(flat, episodes)
    if theirs.exact:
        return remembers and ours.cost < theirs.cost
    return ours.cost < theirs.cost * (_CONTRIVED if remembers and ours.sound else 1)


def _with_stages(material: Material, episodes: Sequence[int], stages: Stages) -> Material:
    trace = material.trace
    rows = np.concatenate([np.arange(trace.episodes[k].start, trace.episodes[k].stop) for k in episodes])
    paths = [(each,) for each in stages.names]
    return replace(material, trace=trace.annotated(rows, stages.labels, paths), origin=_FOUND)
