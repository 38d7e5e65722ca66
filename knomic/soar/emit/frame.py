"""The general rules that every learned agent runs on."""

import re

from knomic.knowledge.operators import IDLE, GoalClass
from knomic.knowledge.terms import Elapsed
from knomic.soar.emit.vocabulary import TOP, Vocabulary
from knomic.soar.syntax import attribute_path

_FRAME = """\
# A selection rule proposes an operator with its ^depth. Applying that records a run on the top state, in
# place of those at that depth and below. The run is then proposed for as long as nothing else is selected.

sp {{elaborate*top-state
   (state <s> ^superstate nil)
-->
   (<s> ^top-state <s> ^{key} {top})}}

sp {{elaborate*substate
   (state <s> ^superstate <up>)
   (<up> ^top-state <top> ^operator <o>)
   (<o> {names})
-->
   (<s> ^top-state <top> {names})}}

sp {{start*operator
   (state <s> ^{key} <parent> ^operator <o> ^top-state <top>)
   (<o> {names} ^depth <depth>)
   (<top> ^io.input-link <in>)
   (<in> ^{step} <step>{time_test})
-->
   (<top> ^running <run>)
   (<run> {names} ^parent <parent> ^depth <depth> ^step <step>{time_made})}}

sp {{stop*operator
   (state <s> ^operator.{stops} <depth> ^top-state <top>)
   (<top> ^running <run>)
   (<run> ^depth >= <depth>)
-->
   (<top> ^running <run> -)}}

sp {{continue*operator
   (state <s> ^{key} <parent> ^top-state.running <run>)
   (<run> ^parent <parent> {names}{not_idle})
-->
   (<s> ^operator <o> + <)
   (<o> {names} ^run <run>)}}

# Only operators that are underway can end, so each lasts at least one step.

sp {{elaborate*underway
   (state <s> ^superstate nil ^running.{key} <{key}> ^io.input-link <in>)
   -{{(<s> ^running.step <step>)
     (<in> ^{step} <step>)}}
-->
   (<s> ^underway <{key}>)}}

sp {{remove*completed-command
   :o-support
   (state <s> ^superstate nil ^io.output-link <out>)
   (<out> ^<name> <command>)
   (<command> ^status << complete error >>)
-->
   (<out> ^<name> <command> -)}}"""

_FINISH = """\
# An operator whose goal is achieved stops, whether or not another can be selected.

sp {{finish*select
   (state <s> ^{key} <parent> ^top-state <top>)
   (<top> ^running <run> ^underway <{key}> ^achieved <{key}>)
   (<run> ^parent <parent> ^depth <depth> ^{key} <{key}>)
-->
   (<s> ^operator <o> +)
   (<o> ^name finish-operator ^stop <depth> ^goal <{key}>)}}"""

_PERSIST = """\
sp {{finish*persist-goal
   (state <s> ^operator <o> ^top-state <top>)
   (<o> ^goal {goal})
-->
   (<top> ^achieved <goal>)}}"""

FRAME_NAMES = frozenset(re.findall(r"sp \{\{(\S+)", _FRAME + _FINISH + _PERSIST))


def frame_rules(words: Vocabulary) -> list[str]:
    knowledge, key = words.knowledge, words.key_attribute
    timed = any(isinstance(each, Elapsed) for each in words.labels)
    blocks = [
        *_FRAME.format(
            key=key,
            top=TOP,
            names="^name <name>" + " ^id <id>" * (key == "id"),
            step=attribute_path(words.step_input),
            time_test=f" ^{attribute_path(words.time_input)} <time>" * timed,
            time_made=" ^time <time>" * timed,
            stops="<< depth stop >>" if knowledge.classic else "depth",
            not_idle=" -^name ||" * any(path[-1] == IDLE for path in knowledge.operators),
        ).split("\n\n")
    ]
    if knowledge.classic:
        blocks += _FINISH.format(key=key).split("\n\n")
        ending = [each for each in knowledge.operators.values() if each.goals]
        if kept := tuple(each.path for each in ending if each.goal_class != GoalClass.MAINTAIN):
            blocks.append(_PERSIST.format(goal=words.among("<goal>", kept)))
    return blocks
