import pytest

import knomic
from tests.learning.scripts import Expert, learn_from


class Closing(Expert):
    def sense(self):
        return {"own.range": self.wave("x"), "closing-speed": self.wave("y", 1, 9), "z": self.wave("z")}

    def act(self, s):
        self.enter("brake" if s["own.range"] / s["closing-speed"] < 10 else "cruise")
        return {"power": s["own.range"] * s["z"]}


def hints(tmp_path, text):
    (tmp_path / "hints.toml").write_text(text)
    return tmp_path / "hints.toml"


def test_derived_sensors_are_computed_in_soar(tmp_path):
    text = """
        ignore = ["z"]
        [units]
        own.range = "m"
        [derived]
        eta = "own.range/closing-speed"
        load = "`z` * own.range"
    """
    learned = learn_from(Closing, hints=hints(tmp_path, text))
    assert "power = load" in str(learned)
    assert "select cruise if eta >= 10" in str(learned)
    with learned.agent() as agent:
        agent.step({"own.range": 5.0, "closing-speed": 1.0, "z": 2.0})
        assert agent.step({"own.range": 5.0, "closing-speed": 0.0, "z": 2.0}) == {"power": 10.0}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-x + 2 * (y - 1) / 4", -1.5),
        ("sqrt(x**2 + y ** 2)", 5),
        ("max(x, y) - min(x, abs(-y))", 1),
        ("wrap(100 * x)", -60),
        ("x-1e-1", 2.9),
        ("\xa0x\xa0-\u202fabs\xa0(y)", -1),
    ],
)
def test_arithmetic_means_the_same_to_the_learner_and_to_soar(expression, value):
    derived = knomic.Hints(ignore=["x", "y"], derived={"d": expression})
    trace = derived.read(Sum.demonstrations(1))[0]
    table = (
        Sum.demonstrations(1)[0]
        .drop_columns("action.do")
        .append_column("action.out", [trace.inputs["d"].data])
    )
    with knomic.learn(table, hints=derived).agent() as agent:
        assert agent.step({"x": 3.0, "y": 4.0})["out"] == pytest.approx(value)


def test_a_no_break_space_is_a_space_unless_it_is_in_a_name(tmp_path):
    (file := tmp_path / "hints.toml").write_text('\xa0ignore\xa0=\xa0["a\xa0b"]', encoding="utf-8")
    assert knomic.Hints.load(file).ignore == ("a\xa0b",)


class Sum(Expert):
    def act(self, s):
        return None


def test_an_ignored_column_is_not_used():
    class Copy(Expert):
        def act(self, s):
            return {"out": s["x"]}

    assert "out = x" not in str(knomic.learn(Copy.demonstrations(1), hints=knomic.Hints(ignore=["x"])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ignor = []", "Did you mean 'ignore'"),
        ("ignore = 'z'", "list of names"),
        ("ignore = ['zz']", "no input or action 'zz'"),
        ("[units\n", "not valid TOML"),
        ("[derived]\nd = 3", "NAME = "),
        ("[derived]\nz = 'z + 1'", "name of its own"),
        ("[derived]\nd = 'closing-sped * 2'", "Did you mean 'closing-speed'"),
        ("[derived]\nd = '__import__(\"os\").getcwd()'", "unknown input|not arithmetic"),
        ("[derived]\nd = 'open(z)'", "not arithmetic"),
        ("[derived]\nd = 'z ** z'", "not arithmetic"),
        ("[derived]\nd = '1 + 2'", "uses no input"),
        ("[derived]\nd = 'z \u2212 2'", r"U\+2212\). Write - instead"),
    ],
)
def test_a_bad_hint_is_named(tmp_path, text, message):
    with pytest.raises(knomic.KnomicError, match=message):
        knomic.learn(Closing.demonstrations(1), hints=hints(tmp_path, text))
