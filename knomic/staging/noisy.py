"""Learning from noisy commands, whose switches may be partly chance."""

from dataclasses import fields
from typing import Self

from knomic.checking.replaying import rows_of
from knomic.learning.drafting.statements import drafted
from knomic.learning.knowledge import Knowledge
from knomic.learning.material import Material
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.stages.chance import ChanceSwitches
from knomic.learning.stages.emissions import is_noisy
from knomic.learning.terms.catalogue import Catalogue
from knomic.targets.python import python_agent
from knomic.traces.trace import Trace

_NEGLIGIBLE = 0.01  # the share of steps in a wrong stage
_TRUST = 2.0  # crisp causes that are fitted to chance do so many times worse on new demonstrations


class NoisyMaterial(Material):
    """Where the commands are noisy, its agents switch by likely causes unless crisp ones do far better."""

    @classmethod
    def of(cls, material: Material) -> Self:
        return cls(**{each.name: getattr(material, each.name) for each in fields(material) if each.init})

    def knowledge_from(self, trace: Trace) -> Knowledge:
        knowledge = super().knowledge_from(trace)
        paths = {*knowledge.operators} - {()}
        if knowledge.person or len(paths) < 2 or max(map(len, paths)) > 1 or not is_noisy(trace):
            return knowledge
        timeline = Timeline.of(trace)
        wrong = self._wrong(knowledge, timeline) if paths == {*timeline.leaves} else 0
        if wrong < _NEGLIGIBLE * len(trace):
            return knowledge
        with quietly():
            switches = ChanceSwitches(timeline, Catalogue(trace))
        return (
            switches.written_into(knowledge) if switches.wrong(switches.ways) < _TRUST * wrong else knowledge
        )

    def _wrong(self, knowledge: Knowledge, timeline: Timeline) -> int:
        """The steps on which its agent is in another stage than the expert."""
        trace, wrong = timeline.trace, 0
        agent = python_agent(drafted(knowledge, trace, self.step_input, self.time_input))
        for start, stop in timeline.episodes:
            agent.reset()
            for row, (time, inputs) in enumerate(rows_of(trace, trace.inputs, start, stop), start):
                agent.step(inputs, time)
                wrong += bool(
                    timeline.example[row] and agent.operators != timeline.leaves[timeline.leaf[row]]
                )
        return wrong
