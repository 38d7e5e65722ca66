import pytest

from benchmarks.harness import demonstrate, demonstrations, success_rate
from benchmarks.tasks import TASKS

each_task = pytest.mark.parametrize("kind", TASKS.values(), ids=list(TASKS))


def expert_wins(kind, seeds, sloppy=False):
    return sum(demonstrate(kind, seed, sloppy) is not None for seed in range(seeds))


@each_task
def test_the_expert_succeeds(kind):
    assert expert_wins(kind, 8) == 8


@each_task
def test_a_sloppy_expert_mostly_succeeds(kind):
    assert expert_wins(kind, 10, sloppy=True) > 5


@each_task
def test_doing_nothing_fails(kind):
    assert success_rate(kind, lambda: lambda inputs, time: {}, 3) == 0


@pytest.mark.parametrize(
    ("name", "misread"),
    [
        ("reactor", {"pressure": 1.0}),
        ("reactor", {"hold-time": 20}),
        ("lift", {"doorway-blocked": False}),
        ("lift", {"close-button": False}),
        ("lift", {"rated-speed": 3.0}),
        ("greenhouse", {"wind": 0.0}),
        ("greenhouse", {"humidity": 50.0}),
        ("greenhouse", {"soil": 65.0}),
        ("greenhouse", {"coldest": -50}),
        ("forklift", {"aisle": "clear"}),
        ("forklift", {"laden-speed": 1.4}),
        ("dungeon", {"foe-strength": 0.0}),
        ("dungeon", {"foe-strength": 999.0}),
        ("dungeon", {"health": 100.0}),
        ("ventilator", {"pressure": 0.0}),
        ("ventilator", {"volume": 0.0}),
        ("ventilator", {"effort": 0.0}),
        ("junction", {"button": False}),
        ("junction", {"side-queue": 5}),
        ("satellite", {"wheel": 0.0}),
        ("satellite", {"jitter": 0.0}),
        ("submersible", {"battery": 100.0}),
        ("submersible", {"heading": 0.0}),
        ("microgrid", {"mains": "up"}),
        ("microgrid", {"reserve": 0}),
        ("microgrid", {"charge": 60.0}),
        ("plating", {"bath": 40.0}),
        ("plating", {"plate-time": 60}),
        ("plating", {"rated-voltage": 99.0}),
        ("trawler", {"depth": 200.0}),
        ("trawler", {"net": 0.0}),
        ("trawler", {"heading": 0.0}),
        ("sorter", {"height": 45.0}),
        ("sorter", {"weight": 0.0}),
        ("sorter", {"depot": "none"}),
        ("streamer", {"bandwidth": 5.0}),
        ("streamer", {"screen": "paused"}),
        ("streamer", {"refill-at": 999}),
        ("tuner", {"listen-time": 3}),
        ("tuner", {"tolerance": 7.5}),
        ("driller", {"booster": 14.0}),
        ("driller", {"gas": 0.0}),
        ("driller", {"casing": 0.0}),
        ("bidder", {"lot-limit": 9999}),
        ("bidder", {"estimate": 9999.0}),
        ("bidder", {"board": 1}),
        ("snowgun", {"humidity": 60.0}),
        ("snowgun", {"ice": 0.0}),
        ("snowgun", {"arc": 180}),
    ],
    ids=str,
)
def test_the_judge_fails_an_expert_that_misreads_an_input(name, misread):
    class Misled(TASKS[name]):
        def expert(self, s):
            return super().expert({**s, **misread})

    assert expert_wins(Misled, 10) <= 5


def test_a_flat_task_has_no_annotation():
    assert "operator" not in demonstrations(TASKS["microgrid"], 1)[0].column_names


def test_uneven_steps_are_recorded():
    steps = demonstrations(TASKS["ventilator"], 1)[0]["time"].to_numpy()
    assert (steps[1:] - steps[:-1]).std() > 0.01
