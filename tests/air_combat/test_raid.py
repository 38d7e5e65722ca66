import pytest

import knomic
from knomic import KnomicError
from knomic.interfaces.air_combat.domain import AirCombat
from knomic.interfaces.episode import play


class Misled:
    """The expert, shown the friends as unknown and the enemies as friends."""

    def __init__(self, expert):
        self.reset, self._expert, self.operators = expert.reset, expert, ()

    def step(self, inputs, time):
        shown = [
            each | {"iff": "hostile" if each["iff"] == "friend" else "friend"} for each in inputs["contact"]
        ]
        return self._expert.step(inputs | {"contact": shown}, time)


def test_the_expert_takes_the_nearest_stranger_each_time_and_a_friend_is_not_to_be_shot():
    domain, moments = AirCombat(contacts=6), []
    with knomic.Agent.load(domain.expert) as expert:
        assert play(domain, expert, 1, [moments.append]).success
        assert play(domain, Misled(expert), 1).reason == "fired at a friend"
    choices = [each for each in moments if "designate" in each.actions]
    assert len(choices) > 1
    for each in choices:
        strangers = [contact for contact in each.inputs["contact"] if contact["iff"] != "friend"]
        assert each.actions["designate"] == min(strangers, key=lambda contact: contact["range"])["id"]


def test_too_many_contacts_are_refused():
    with pytest.raises(KnomicError, match="contacts takes 1 to 12"):
        AirCombat(contacts=13)
