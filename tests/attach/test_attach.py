import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pyarrow.parquet as pq
import pytest

import knomic
from knomic.soar.kernel import start_kernel

# Operators that last one cycle, as most Soar agents have.
REFLEX = """
sp {propose (state <s> ^superstate nil ^io <io>) (<io> ^input-link.x <x> ^output-link <out>) (<out> -^say)
    --> (<s> ^operator <o> +) (<o> ^name echo ^x <x>)}
sp {apply (state <s> ^operator <o> ^io.output-link <out>) (<o> ^x <x>) --> (<out> ^say.value <x>)}
sp {tidy :o-support (state <s> ^io.output-link <out>) (<out> ^say <c>) (<c> ^status) --> (<out> ^say <c> -)}
soar wait-snc on
"""


def record(path, values, options, extra, rules):
    kernel = start_kernel()
    agent = kernel.agent
    agent.ExecuteCommandLine(rules)
    link = agent.GetInputLink()
    x, error = link.CreateStringWME("x", ""), None
    try:
        with knomic.Recorder(path).attach(agent, **options):
            for value in values:
                if value is None:
                    extra(agent, link)
                    continue
                x.Update(value)
                agent.Commit()
                agent.RunSelf(4)
                agent.GetOutputLink().FindByAttribute("say", 0).ConvertToIdentifier().AddStatusComplete()
    except knomic.KnomicError as refusal:
        error = str(refusal)
    kernel.shut_down()
    return pq.read_table(path).to_pylist() if path.exists() else [], error


@pytest.fixture(scope="module")
def process():
    """Callbacks stay out of this process, where another test may shut a kernel down."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


@pytest.fixture
def recorded(process, tmp_path):
    def run(values, extra=None, rules=REFLEX, **options):
        return process.submit(record, tmp_path / "run.parquet", values, options, extra, rules).result()

    return run


def contacts(agent, link):
    radar = link.CreateIdWME("radar")
    radar.CreateIntWME("gain", 3)
    for distance in (5, 9):
        radar.CreateIdWME("contact").CreateIntWME("range", distance)


def two_values(agent, link):
    for mode in ("on", "off"):
        link.CreateStringWME("mode", mode)


def one_more_contact(agent, link):
    contact = link.CreateIdWME("contact")
    contact.CreateIdWME("at").CreateIntWME("x", link.GetNumberChildren())


def tower(agent, link):
    for level in range(4):
        link.CreateIntWME("n", level)
        link = link.CreateIdWME("up")


def dotted(agent, link):
    link.CreateIntWME("a.b", 1)


def initialise(agent, link):
    agent.Commit()
    agent.InitSoar()


def test_brief_operators_and_repeated_commands_without_a_clock(recorded):
    words = ["a", "a", "S1", "007", "two |words|)", "é\n"]
    rows, error = recorded(words)
    assert error is None
    assert [(row["operator"], row["sensor.x"], row["action.say"]) for row in rows] == [
        ("echo", word, word) for word in words
    ]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (two_values, "^mode occurs 2 times"),
        (dotted, "leave_out=['a.b']"),
        (initialise, "a new Recorder for each episode"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_steps_before(recorded, extra, message):
    rows, error = recorded(["a", "b", None, "c"], extra)
    assert message in error
    assert [row["action.say"] for row in rows] == ["a", "b"]


def test_several_identifiers_are_objects_from_the_first_step_on(recorded):
    rows, error = recorded(["a", None, "b", None, "c"], one_more_contact)
    assert error is None
    assert [row["sensor.contact"] for row in rows] == [None, [{"at.x": 2}], [{"at.x": 2}, {"at.x": 3}]]
    assert "sensor.contact.at.x" not in rows[0]


def test_what_repeats_can_be_left_out(recorded):
    [row], error = recorded([None, "a"], contacts, leave_out=["radar.contact"])
    assert error is None
    assert [name for name in row if "radar" in name] == ["sensor.radar.gain"]


def test_a_repeated_part_of_a_command_is_refused(recorded):
    _, error = recorded(["a"], rules=REFLEX.replace("^say.value <x>", "^say.word <x> other"))
    assert "^say.word occurs 2 times" in error


def test_the_depth_limit(recorded):
    [row], _ = recorded([None, "a"], tower, depth=2)
    assert [name for name in row if name.endswith(".n")] == ["sensor.n", "sensor.up.n"]


def test_a_mistyped_clock(recorded):
    assert "Did you mean 'x'?" in recorded(["a"], step_input="xx")[1]


def test_only_an_agent_can_be_attached(tmp_path):
    with (
        knomic.Recorder(tmp_path / "run.parquet") as recorder,
        pytest.raises(knomic.KnomicError, match="SML"),
    ):
        recorder.attach("agent.soar")


def test_the_host_may_shut_down_before_the_recorder_closes(tmp_path):
    program = """
import knomic, soar_sml as sml
kernel = sml.Kernel.CreateKernelInCurrentThread(True, 0)
agent = kernel.CreateAgent("a")
knomic.Recorder("run.parquet").attach(agent)
agent.GetInputLink().CreateIntWME("x", 7)
agent.RunSelf(2)
kernel.Shutdown()
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert pq.read_table(tmp_path / "run.parquet")["sensor.x"].to_pylist() == [7]
