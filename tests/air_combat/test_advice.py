import pytest

import samuel
from knomic.interfaces.episode import play
from knomic.interfaces.registry import open_domain


@pytest.mark.parametrize("seed", range(3))
def test_the_advice_gets_the_aircraft_up_to_a_safe_altitude(seed):
    domain, moments = open_domain("air-combat"), []
    play(domain, samuel.PlanPolicy(samuel.open_start(domain, None)), seed, [moments.append])
    assert any(each.inputs["altitude"] > each.inputs["safe-altitude"] for each in moments)
