"""The general rules that every agent runs on. Each is written only where the program needs it."""

import re
from collections.abc import Mapping

from knomic.program.machine import Spent
from knomic.program.statements import IDLE
from knomic.program.terms import Ends, Finishes
from knomic.soar.syntax import attribute_path
from knomic.soar.writing.vocabulary import TOP, Vocabulary

_FRAME = """\
# A selection rule proposes an operator with its ^depth. Applying that records a run on the top state, in
# place of those at that depth and below. The run is then proposed for as long as nothing else is selected.

sp {{elaborate*top-state
   (state <s> ^superstate nil)
-->
   (<s> ^top-state <s> ^{key} {top} ^running.{key} {top} ^now <now> ^before <before> ^issued <issued>)}}

sp {{elaborate*substate
   (state <s> ^superstate <up>)
   (<up> ^top-state <top> ^operator <o>)
   (<o> {names})
-->
   (<s> ^top-state <top> {names})}}

sp {{start*operator
   (state <s> ^{key} <parent> ^operator <o> ^top-state <top>)
   (<o> {names} ^depth <depth>)
-->
   (<top> ^running <run> ^started <{key}> ^switched true ^toward <{key}> -)
   (<run> {names} ^parent <parent> ^depth <depth>)}}

[deep]sp {{start*toward
   (state <s> ^operator.toward <operator> ^top-state <top>)
-->
   (<top> ^toward <operator>)}}

sp {{stop*operator
   (state <s> ^operator.<< depth stop >> <depth> ^top-state <top>)
   (<top> ^running <run>)
   (<run> ^depth >= <depth> ^{key} <{key}>)
-->
   (<top> ^running <run> -{ended} ^switched true)}}

[finishes]sp {{stop*finished
   (state <s> ^operator.after <operator> ^top-state <top>)
-->
   (<top> ^finished <operator>)}}

sp {{continue*operator
   (state <s> ^{key} <parent> ^top-state.running <run>)
   (<run> ^parent <parent> {names}{not_idle}){unrivalled}
-->
   (<s> ^operator <o> + <)
   (<o> {names})}}

# Each step has three phases. Operators are chosen, with at most one switch. Once nothing more is proposed
# in the bottom state, they act. Then what the next step needs is stored.

sp {{step*{opening}
   (state <s> ^superstate nil ^io.input-link <in>)
   -{{(<s> ^acted <step>)
     (<in> ^{step} <step>)}}
-->
   (<s> ^phase {opening})}}

[tallies]sp {{step*choose
   (state <s> ^superstate nil ^phase look ^tallied {last_tally})
-->
   (<s> ^phase choose)}}

[tallies]sp {{step*tally-again
   (state <s> ^operator.<< depth stop >> ^top-state <top>)
   (<top> ^tallied <tally>)
-->
   (<top> ^tallied <tally> -)}}

[selections]sp {{step*choose*before-any-switch
   (state <s> ^superstate nil ^phase choose -^switched ^running.{key} <parent>)
-->
   (<s> ^choosing <parent>)}}

[selections]sp {{step*choose*vacancy
   (state <s> ^superstate nil ^phase choose -^toward ^running.{key} <parent> -^running.parent <parent>)
-->
   (<s> ^choosing <parent>)}}

sp {{step*act
   :o-support
   (state <s> ^top-state <top> -^operator <any> +)
   (<top> ^phase choose ^io.input-link.{step} <step>)
-->
   (<top> ^phase act ^acted <step>)}}

sp {{step*store
   :o-support
   (state <s> ^top-state <top> -^operator <any> +)
   (<top> ^phase act)
-->
   (<top> ^phase act - ^phase store)}}

[memory]sp {{store*new-value
   :o-support
   (state <s> ^superstate nil ^phase store ^keeps <name> ^now.<name> <value> ^before <before>)
   (<before> -^<name> <value>)
-->
   (<before> ^<name> <value>)}}

[memory]sp {{store*drop-old-value
   :o-support
   (state <s> ^superstate nil ^phase store ^now <now> ^before <before>)
   (<before> ^<name> <value>)
   (<now> -^<name> <value>)
-->
   (<before> ^<name> <value> -)}}

[marks]sp {{store*sent
   :o-support
   (state <s> ^superstate nil ^phase store ^running <run>)
   (<run> ^sending <action>)
-->
   (<run> ^sending <action> - ^sent <action>)}}

[issued]sp {{store*drop-issued
   :o-support
   (state <s> ^superstate nil ^phase store ^issued <issued>)
   (<issued> ^<action> <value>)
-->
   (<issued> ^<action> <value> -)}}

sp {{store*drop-events
   :o-support
   (state <s> ^superstate nil ^phase store)
   (<s> ^{{ << started ended finished switched tallied >> <event> }} <value>)
-->
   (<s> ^<event> <value> -)}}

sp {{store*drop-old-step
   :o-support
   (state <s> ^superstate nil ^phase store ^io.input-link.{step} <step> ^acted {{ <> <step> <old> }})
-->
   (<s> ^acted <old> -)}}

sp {{store*done
   :o-support
   (state <s> ^superstate nil ^phase store)
-->
   (<s> ^phase store - ^begun true)}}

sp {{remove*completed-command
   :o-support
   (state <s> ^superstate nil ^io.output-link <out>)
   (<out> ^<name> <command>)
   (<command> ^status << complete error >>)
-->
   (<out> ^<name> <command> -)}}"""

_UNRIVALLED = """
   -{(<s> ^operator <new> +)
     (<new> ^<< depth stop >>)}"""
"""After tallies, a switch is proposed in mid-application, when Soar may leave the old operator selected."""

FRAME_NAMES = " ".join(re.findall(r"sp \{\{(\S+)", _FRAME)) + " step*look"


def frame_rules(words: Vocabulary, deep: bool) -> list[str]:
    """`deep` says that some selection leads more than one level down."""
    machine = words.machine
    needed = {
        "deep": deep,
        "finishes": any(isinstance(each, Finishes) for each in words.events),
        "tallies": bool(words.tallies),
        "selections": any(block.selections for block in machine.blocks.values()),
        "memory": any(each.kept for each in machine.definitions.values()),
        "marks": any(isinstance(each, Spent) for each in words.parts),
        "issued": bool(words.issued),
        "ends": any(isinstance(each, Ends) for each in words.events),
        "pauses": any(path[-1:] == (IDLE,) for path in machine.blocks),
    }
    last_tally = words.defined(words.tallies[-1]) if words.tallies else ""
    return frame_for(needed, words.key_attribute, machine.program.step_input, last_tally)


def frame_for(needed: Mapping[str, bool], key: str, step_input: str, last_tally: str) -> list[str]:
    """`key` is the attribute that tells operators apart."""
    blanks = {
        "key": key,
        "top": TOP,
        "names": "^name <name>" + " ^id <id>" * (key == "id"),
        "step": attribute_path(step_input),
        "ended": f" ^ended <{key}>" * needed["ends"],
        "not_idle": " -^name ||" * needed["pauses"],
        "unrivalled": _UNRIVALLED * needed["tallies"],
        "opening": "look" if needed["tallies"] else "choose",
        "last_tally": last_tally,
    }
    blocks = re.findall(r"(?s)(?:\[(\w+)\])?(.+?)(?:\n\n|\Z)", _FRAME)
    return [block.format(**blanks) for need, block in blocks if needed.get(need, True)]
