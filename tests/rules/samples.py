"""Small agents for the tests of diff and show."""

from knomic.soar.parsing.reading import read_rules

# A hand-coded agent: flags on the top state, and applications guarded by the negated goal.
HAND = """
sp {top (state <s> ^superstate nil) --> (<s> ^top-state <s> ^name top)}
sp {sub (state <s> ^superstate <up>) (<up> ^top-state <top> ^operator.name <name>)
    --> (<s> ^top-state <top> ^name <name>)}
sp {tidy :o-support (state <s> ^superstate nil ^io.output-link <out>) (<out> ^<name> <c>) (<c> ^status)
    --> (<out> ^<name> <c> -)}
sp {high (state <s> ^superstate nil ^io.input-link <in>) (<in> ^cruise <c> ^altitude >= <c>)
    --> (<s> ^flag high)}
sp {full (state <s> ^superstate nil ^io.input-link <in>) (<in> ^capacity <c> ^water >= <c>)
    --> (<s> ^flag full)}
sp {climb*select (state <s> ^name top -^achieved climb) --> (<s> ^operator <o> +) (<o> ^name climb)}
sp {climb*apply (state <s> ^operator.name climb -^flag high ^io <io>)
    (<io> ^input-link <in> ^output-link <out>) (<in> ^cruise <c> ^clock.step) --> (<out> ^aim.value <c>)}
sp {climb*goal (state <s> ^operator.name climb ^flag high) --> (<s> ^achieved climb)}
sp {fetch*select (state <s> ^name top ^achieved climb) --> (<s> ^operator <o> +) (<o> ^name fetch)}
sp {scoop*select (state <s> ^name fetch ^top-state <top>) (<top> -^achieved scoop)
    --> (<s> ^operator <o> +) (<o> ^name scoop)}
sp {scoop*apply (state <s> ^operator.name scoop ^top-state <top>) (<top> -^flag full ^io.output-link <out>)
    --> (<out> ^tank.value scoop)}
sp {scoop*goal (state <s> ^operator.name scoop ^top-state <top>) (<top> ^flag full)
    --> (<top> ^achieved scoop)}
sp {again*select (state <s> ^name fetch ^top-state <top>) (<top> ^achieved scoop ^io.input-link.water < 1)
    --> (<s> ^operator <o> +) (<o> ^name again)}
sp {again*apply (state <s> ^operator.name again ^top-state <top>) --> (<top> ^achieved scoop -)}
"""


def written(folder, text, name="agent.soar"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def rules_of(folder, text):
    return read_rules(written(folder, text)).rules
