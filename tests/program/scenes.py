"""Short episodes in which to work out terms."""

from typing import NamedTuple

from knomic.program.parsing import parse_program


class Scene(NamedTuple):
    text: str
    steps: list

    def program(self, terms):
        """It sends each term as an action of its own. `terms` has their values, which show their types."""
        lines = [self.text]
        for index, (term, values) in enumerate(terms.items()):
            kinds = {bool: "boolean", str: "text"}
            kind = next((kinds[type(each)] for each in values if type(each) in kinds), "number")
            lines += [f"out{index} = {term}", f"action out{index}: {kind}"]
        return parse_program("\n".join(lines))


def values_of(terms, scene, form, folder):
    played = form(scene.program(terms), scene.steps, folder)
    return {term: [sent.get(f"out{index}") for _, sent in played] for index, term in enumerate(terms)}


TURNS = Scene(
    """
    start with a
    u = x if x > 6
    a:
      ends when turn = "b", then b
    b:
      ends when turn = "a", then a
    sensor x: number
    sensor turn: text
    action u: number
    """,
    [
        ({"x": x, "turn": turn}, time)
        for x, turn, time in zip([5, 8, 9, None, 2, 6], "aabbaa", [0, 1, 3, 4, 6, 7], strict=True)
    ],
)

RADAR = """
    sensor range: number
    sensor contact: objects
    sensor contact.id: integer
    sensor contact.range: number
    sensor contact.iff: text (hostile, friend)
"""


def contacts(*listed):
    return [dict(zip(("id", "range", "iff"), each, strict=True)) for each in listed]


CONTACTS = Scene(
    RADAR, [({"contact": contacts((7, 30, "hostile"), (8, 10, "friend"), (9, 20, "hostile"))}, 0)]
)
