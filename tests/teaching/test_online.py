import pytest

import knomic
from tests.learning.test_classic import UNITS, Patrol


def test_episodes_as_they_come_give_the_offline_agent():
    learner = knomic.Learner()
    for table in Patrol.demonstrations(3):
        learner.add_episode(table)
    assert learner.learned().text == knomic.learn(Patrol.demonstrations(3)).text


def test_steps_as_they_come_give_the_offline_agent():
    learner = knomic.Learner(UNITS, classic=True)
    for table in Patrol.demonstrations(2):
        for row in table.to_pylist():
            sensors, params, actions = (
                {title.removeprefix(role): value for title, value in row.items() if title.startswith(role)}
                for role in ("sensor.", "param.", "action.")
            )
            learner.add(sensors=sensors, actions=actions, operator=row["operator"], params=params)
        learner.end_episode()
    assert learner.learned().text == knomic.learn(Patrol.demonstrations(2), classic=True).text


def test_progress_names_what_was_generalised_away():
    learner = knomic.Learner()
    first, second = map(learner.add_episode, Patrol.demonstrations(2))
    assert not first.generalised
    assert "wind = 9" in second.generalised[("climb",), "goal"]
    assert second.selection_conditions < first.selection_conditions
    assert second.goal_conditions < first.goal_conditions


def test_an_empty_learner_says_so():
    with pytest.raises(knomic.KnomicError, match="nothing to learn"):
        knomic.Learner().learned()
