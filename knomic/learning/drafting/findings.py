"""What a finished program carries of its demonstrations, and never acts on."""

from dataclasses import replace

import numpy as np

from knomic.learning.drafting.effects import effects
from knomic.learning.drafting.extents import extents
from knomic.learning.knowledge import Knowledge
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.timeline import Timeline
from knomic.program.references import inputs_read
from knomic.program.statements import Let, Program
from knomic.traces.trace import Trace


def with_findings(program: Program, trace: Trace, knowledge: Knowledge) -> Program:
    """With its operators' effects, and what it was shown of the inputs that it reads."""
    lines = [line for each in program.operators for line in each.statements if not isinstance(line, Let)]
    read = inputs_read(lines, program.lets) - {program.step_input, program.time_input}
    with np.errstate(all="ignore"):
        timeline = aligned(Timeline.of(trace)) if knowledge.patience else Timeline.of(trace)
        changed = {path: text for path, text in effects(timeline, read).items() if path in program.by_path}
    return replace(program, effects=changed, shown=extents(trace, read))
