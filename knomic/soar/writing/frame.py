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

# What a substate does rests on ^quiescence, so Soar learns no chunk from it, even if chunking is turned on.

sp {{elaborate*substate
   (state <s> ^superstate <up> ^quiescence t)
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

# A step has up to three phases. Operators are chosen, with at most one switch. Once nothing more is proposed,
# they also act. If the next step needs anything new, both phases then end, and that is stored.

sp {{step*{opening}
   (state <s> ^superstate nil ^io.input-link <in>)
   -{{(<s> ^stored <step>)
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

[untallied]sp {{step*switch-due
   (state <s> ^operator <o> + ^top-state <top>)
   (<o> ^<< depth stop >>)
-->
   (<top> ^due true)}}

[untallied]sp {{step*chosen*as-before
   :o-support
   (state <s> ^superstate nil ^phase choose -^due -^switched ^io.input-link.{step} <step>)
   (<s> ^{{ << chosen stored >> <progress> }} {{ <> <step> <old> }})
-->
   (<s> ^<progress> <old> - ^chosen <step>)}}

sp {{step*chosen*afresh
   :o-support
   (state <s> ^top-state <top> -^operator <any> +)
   (<top> ^phase choose -^phase act ^unstored true ^io.input-link.{step} <step>)
-->
   (<top> ^chosen <step>)}}

sp {{step*act
   (state <s> ^superstate nil ^chosen <step> ^io.input-link.{step} <step>)
-->
   (<s> ^phase act)}}

sp {{step*store
   :o-support
   (state <s> ^top-state <top> -^operator <any> +)
   (<top> ^phase act ^unstored true ^chosen <step> ^io.input-link.{step} <step>)
-->
   (<top> ^phase store ^chosen <step> - ^stored <step>)}}

sp {{unstored*beginning
   (state <s> ^superstate nil -^begun)
-->
   (<s> ^unstored true)}}

sp {{unstored*events
   (state <s> ^superstate nil ^<< due switched tallied >>)
-->
   (<s> ^unstored true)}}

[memory]sp {{unstored*new-value
   (state <s> ^superstate nil ^keeps <name> ^now.<name> <value> ^before <before>)
   (<before> -^<name> <value>)
-->
   (<s> ^unstored true)}}

[memory]sp {{unstored*absent-value
   (state <s> ^superstate nil ^now <now> ^before <before>)
   (<before> ^<name> <value>)
   (<now> -^<name>)
-->
   (<s> ^unstored true)}}

[marks]sp {{unstored*sent
   (state <s> ^superstate nil ^running.sending)
-->
   (<s> ^unstored true)}}

[issued]sp {{unstored*issued
   (state <s> ^superstate nil ^issued <issued>)
   (<issued> ^<action> <value>)
-->
   (<s> ^unstored true)}}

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
   (<s> ^{{ << due started ended finished switched tallied >> <event> }} <value>)
-->
   (<s> ^<event> <value> -)}}

sp {{store*drop-old-step
   :o-support
   (state <s> ^superstate nil ^phase store ^io.input-link.{step} <step>)
   (<s> ^{{ << chosen stored >> <progress> }} {{ <> <step> <old> }})
-->
   (<s> ^<progress> <old> -)}}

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
    needed = {**needed, "untallied": not needed["tallies"]}
    blocks = re.findall(r"(?s)(?:\[(\w+)\])?(.+?)(?:\n\n|\Z)", _FRAME)
    return [block.format(**blanks) for need, block in blocks if needed.get(need, True)]
