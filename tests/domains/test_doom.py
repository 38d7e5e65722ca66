import tempfile

import pytest

import knomic
from knomic.interfaces.registry import open_domain

pytest.importorskip("vizdoom")


@pytest.fixture(scope="module")
def doom():
    with open_domain("doom") as domain:
        yield domain


def test_the_expert_kills_far_more_than_a_bystander(doom):
    assert knomic.run(doom, seed=3).mean_reward > knomic.run(doom, lambda inputs: {}, seed=3).mean_reward + 5


def test_turning_by_a_bearing_faces_the_thing(doom):
    inputs = doom.reset(1)
    while not 10 < abs(inputs.get("gun.bearing", 0)) < 40:
        inputs = doom.step({"turn": 20}).inputs
    assert abs(doom.step({"turn": inputs["gun.bearing"]}).inputs["gun.bearing"]) <= 1


def test_a_picture_is_not_overwritten(doom):
    doom.reset(0)
    first = doom.draw().pixels
    kept = first.copy()
    doom.step({"turn": 45})
    assert first.shape == (240, 320, 3)
    assert (first == kept).all() and (doom.draw().pixels != kept).any()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"trun": 3}, "Did you mean 'turn'"),
        ({"move": "forwards"}, "Did you mean 'forward'"),
        ({"turn": "left"}, "takes a number"),
        ({"fire": "yes"}, "true or false"),
    ],
)
def test_a_wrong_command_is_named(doom, actions, message):
    doom.reset(0)
    with pytest.raises(knomic.KnomicError, match=message):
        doom.step(actions)


def test_it_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with open_domain("doom") as domain:
        domain.reset(0)
    assert not list(tmp_path.iterdir())


def test_the_nearest_of_each_kind_is_among_the_things(doom):
    inputs, compared = doom.reset(0), 0
    for _ in range(60):
        for kind in {each["kind"] for each in inputs["thing"]}:
            nearest = min(each["range"] for each in inputs["thing"] if each["kind"] == kind)
            assert nearest == inputs[f"{kind}.range"]
            compared += 1
        inputs = doom.step({"turn": 9}).inputs
    assert compared
