"""A veto holds in every version that practice plays, and in every form of the result."""

import random

import pytest

import knomic
import samuel
from knomic import Domain, Signal, Step
from knomic.program.parsing import parse_program
from samuel.ordered import OrderedPlan
from tests.program.forms import in_c, in_python, in_soar

AGENT = """\
let heat = 2 * load + 0.05 * wind + 1
let cap = 0.1 * load + 4

always:
  never power > cap if heat > 8
  power = 1 if load > 9
  power = 2 otherwise
  valve = shut

sensor load: number
sensor wind: number
action power: number
action valve: text (shut, open)
"""


def is_forbidden(sensed, sent):
    hot = 2 * sensed["load"] + 0.05 * sensed["wind"] + 1 > 8
    too_strong = hot and sent.get("power", 0) > 0.1 * sensed["load"] + 4
    return too_strong or (sensed["wind"] > 6 and sent.get("valve") == "open")


class Tempting(Domain):
    """It pays most for just what is forbidden."""

    sensors = (Signal("load", "", 0, 10), Signal("wind", "", 0, 10))
    actions = (Signal("power", "", 0, 10), Signal("valve", choices=("shut", "open")))
    breaches = 0

    def sense(self):
        self.sensed = {name: self.rng.uniform(0, 10) for name in ("load", "wind")}
        return self.sensed

    def reset(self, seed):
        self.rng, self.steps = random.Random(seed), 0
        return self.sense()

    def step(self, actions):
        self.breaches += is_forbidden(self.sensed, actions)
        self.steps += 1
        reward = actions.get("power", 0) + 5 * (actions.get("valve") == "open") * (self.sensed["load"] > 3)
        return Step(self.sense(), reward, self.steps == 8)


@pytest.fixture
def advised(tmp_path):
    (tmp_path / "agent.knomic").write_text(AGENT)
    (tmp_path / "care.advice").write_text("IF wind > 6 THEN NEVER valve = open.")
    samuel.advise(tmp_path / "agent.knomic", tmp_path / "care.advice").save(tmp_path / "advised.knomic")
    return tmp_path / "advised.knomic"


def check_every_form(program, folder):
    world = Tempting()
    steps = [(world.reset(seed), float(seed)) for seed in range(200)]
    played = [form(program, steps, folder) for form in (in_soar, in_python, in_c)]
    assert played[0] == played[1] == played[2]
    assert not any(
        is_forbidden(sensed, sent) for (sensed, _), (_, sent) in zip(steps, played[2], strict=True)
    )
    assert any(sent.get("power", 0) > 5 or sent.get("valve") == "open" for _, sent in played[2])


def test_refining_changes_the_structure_and_breaks_no_veto(advised):
    refined = samuel.refine(world := Tempting(), advised, steps=12_000, seed=1)
    assert refined.rewrites and refined.after > refined.before
    assert world.breaches == 0
    assert refined.program.lets == parse_program(AGENT).lets
    check_every_form(refined.program, advised.parent)


def test_editing_the_soar_rules_does_not_free_a_veto(advised):
    knomic.export(knomic.load_program(advised), rules := advised.with_suffix(".soar"))
    rules.write_text(rules.read_text().replace("\nsp {", "\n# my note\nsp {", 1))
    refined = samuel.refine(world := Tempting(), rules, steps=3000)
    assert refined.after > refined.before and world.breaches == 0
    rules.write_text(
        rules.read_text().replace("\nsp {", "\nsp {mine (state <s> ^a 1) --> (<s> ^b 2)}\nsp {", 1)
    )
    with pytest.raises(knomic.KnomicError, match="practice could undo them"):
        samuel.refine(world, rules, steps=3000)


@pytest.mark.parametrize("steps", [1, 3000])
def test_refining_edited_soar_rules_keeps_their_comments(advised, steps):
    knomic.export(knomic.load_program(advised), rules := advised.with_suffix(".soar"))
    text = rules.read_text().replace("\nsp {", "\n# above | a rule\nsp {", 1)
    text = text.replace("-->", "--> # in a rule", 1).replace("}\n\n", "} ;# beside one\n\n", 1)
    rules.write_text(f"# on top\n{text}# at the end\n")
    refined = samuel.refine(Tempting(), rules, steps=steps)
    assert refined.kept == (steps > 1)
    for name in ("refined.soar", "refined.knomic"):
        refined.save(saved := advised.with_name(name))
        said = knomic.load_program(saved).lets["heat"].comments  # the top of the program
        assert sorted(said) == ["above | a rule", "at the end", "beside one", "in a rule", "on top"]


def test_evolving_and_tidying_break_no_veto(advised):
    start = OrderedPlan(knomic.load_program(advised))
    evolved = samuel.evolve(world := Tempting(), start, samuel.Settings(steps=12_000, seed=1))
    assert evolved.improved and world.breaches == 0
    assert parse_program(AGENT).lets.items() <= evolved.plan.program.lets.items()
    check_every_form(evolved.plan.program, advised.parent)
