import pytest

from benchmarks.harness import success_rate
from benchmarks.public_experts import EXPERTS, score


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", EXPERTS)
def test_the_expert_succeeds_where_doing_nothing_fails(name):
    pytest.importorskip("Box2D" if "lander" in name else "minigrid" if name == "red-ball" else "metaworld")
    assert score(name, "expert", missions=3) > 0.5
    assert success_rate(EXPERTS[name], lambda: lambda inputs, time: {}, 1) == 0
