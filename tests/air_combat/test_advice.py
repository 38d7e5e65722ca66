import samuel
from knomic.interfaces.registry import open_domain


def test_the_advice_wins_with_no_demonstration():
    domain = open_domain("air-combat")
    assert samuel.run(domain, samuel.open_start(domain), 4).success_rate == 1
