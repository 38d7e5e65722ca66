"""An agent does the same whatever its folder, its locale, its host's settings and the other agents."""

import locale
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import knomic
from knomic import Agent, KnomicError
from knomic.soar.kernel import start_kernel
from knomic.soar.parsing.reading import read_rules
from tests.flights import learned_flights
from tests.soar.agents import HOST_SETTINGS, RUNTIMES, acting, echo, needs_pysoarlib, on_top

HALVER = acting("(<in> ^in.in { <x> > 0.5 })", "(<out> ^y.value (* <x> 0.5))")
COUNTER = acting(
    "(<s> ^first <first>)",
    "(<out> ^y.value <first>)",
    """sp {remember :o-support (state <s> ^superstate nil -^first) --> (<s> ^first (dc))}""",
)
ROLLER = acting("", "(<out> ^y.value (rand-int 1000000))")
CHOOSER = """
sp {propose (state <s> ^superstate nil ^io.input-link.clock.step <step>)
--> (<s> ^operator <a> + =, <b> + =) (<a> ^name left ^at <step>) (<b> ^name right)}"""


@pytest.mark.parametrize("via", RUNTIMES)
@pytest.mark.parametrize("place", ["here", "home"])
def test_a_settings_file_is_not_sourced(place, via, tmp_path, monkeypatch):
    for folder in ("here", "home"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("SOAR_HOME", str(tmp_path / "home"))
    (tmp_path / place / "settings.soar").write_text(
        "output command-to-file ran.txt echo hello\n" + on_top("stray", "(halt)")
    )
    assert Agent.from_source(echo(), via).step({"x": 1}) == {"y": 1}
    assert not list(tmp_path.rglob("ran.txt")) and Path.cwd() == tmp_path / "here"


def test_a_file_may_source_its_own_settings(tmp_path):
    (tmp_path / "settings.soar").write_text(echo())
    (tmp_path / "main.soar").write_text("source settings.soar")
    assert Agent.load(tmp_path / "main.soar").step({"x": 1}) == {"y": 1}


@pytest.mark.parametrize("via", RUNTIMES)
@pytest.mark.parametrize(
    "script",
    [
        "run",
        "r",
        "ru",
        "r 7; step; d 3; s; e 4",
        "r -p 2000000000",
        "r -o 2000000000",
        "r -e 2000000000",
        "r -i e",
        "alias go run\ngo",
        "unalias run\nrun",
        "alias run ru\ninit-soar\nrun\ninit-soar\nrun",
        "time r",
        "ctf log.txt r",
        "source more.soar",
        "alias include load file\ninclude more.soar",
    ],
)
def test_a_file_does_not_run_its_agent_by_any_name(script, via, tmp_path):
    (tmp_path / "more.soar").write_text("alias onward run\nonward")
    (tmp_path / "main.soar").write_text(f"soar wait-snc on\n{COUNTER}\n{script}\n")
    assert Agent.load(tmp_path / "main.soar", via).step({}) == Agent.from_source(COUNTER, via).step({})


def test_faults_before_and_after_a_run_are_still_found():
    twins = on_top("one", "(<s> ^a 1)") + on_top("two", "(<s> ^a 1)")
    with pytest.raises(KnomicError, match="two repeats one"):
        Agent.from_source(f"{twins}r\n")
    with pytest.raises(KnomicError, match="frobnicate"):
        Agent.from_source(f"{echo()}\nr\nfrobnicate")


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("the sources of the system's locales are not installed")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / "tr_TR"], check=True)
    return folder


@pytest.fixture
def to_turkish(locales, monkeypatch):
    """Turkish has a decimal comma, and its capital of `i` is not `I`."""
    monkeypatch.setenv("LOCPATH", str(locales))
    before = locale.setlocale(locale.LC_ALL)
    yield lambda: locale.setlocale(locale.LC_ALL, "tr_TR")
    locale.setlocale(locale.LC_ALL, before)


def halves(policy):
    return [policy.step({"in.in": x}) for x in (0.25, 0.75, 2.2)] == [{}, {"y": 0.375}, {"y": 1.1}]


@pytest.mark.parametrize("via", RUNTIMES)
@pytest.mark.parametrize("first", [True, False])
def test_the_locale_may_change_before_or_after_loading(first, via, to_turkish):
    if first:
        to_turkish()
    agent = Agent.from_source(HALVER, via)
    to_turkish()
    assert halves(agent)
    agent.reset()
    assert halves(agent)
    for _ in agent.decisions({"in.in": 0.625}):
        assert locale.str(0.5) == "0,5"
    assert "0.625" in agent.execute("print --depth 2 I2")
    with pytest.raises(KnomicError):
        agent.step({"in.in": object()})
    assert locale.setlocale(locale.LC_ALL) == "tr_TR"


@needs_pysoarlib
@pytest.mark.parametrize("running", [False, True])
def test_a_users_client_with_a_decimal_comma(running, to_turkish, tmp_path):
    from pysoarlib import SoarClient
    from pysoarlib.Config import Config

    from knomic.soar.connector import KnomicConnector

    (source := tmp_path / "halver.soar").write_text(HALVER)
    to_turkish()
    config = Config(agent_name="halver", agent_source=source, kernel_port=0, watch_level=0)
    client, done = SoarClient(config, print_handler=lambda _: None), []
    steps = ({"in.in": x} for x in (0.25, 0.75))
    connector = KnomicConnector(client, *[lambda: next(steps, None), done.append] * running)
    client.add_connector("knomic", connector)
    client.connect()
    try:
        if running:
            client.execute_command("run 50")
            connector.raise_error()
        assert (done or [connector.step(each) for each in steps]) == [{}, {"y": 0.375}]
    finally:
        client.kill()


def test_an_attached_recorder_with_a_decimal_comma(to_turkish, tmp_path):
    kernel = start_kernel()
    kernel.agent.ExecuteCommandLine(
        "soar wait-snc on\n" + on_top("say", "(<out> ^y.value 0.5)", "^io.output-link <out> ^io.input-link.x")
    )
    to_turkish()
    with knomic.Recorder(tmp_path / "a.parquet").attach(kernel.agent):
        kernel.agent.GetInputLink().CreateFloatWME("x", 0.25)
        kernel.agent.Commit()
        kernel.agent.RunSelf(3)
    kernel.shut_down()
    rows = knomic.read_traces(tmp_path / "a.parquet").to_pandas()
    assert (rows["sensor.x"][0], rows["action.y"][0]) == (0.25, 0.5)


def choices(agent, seed, meanwhile=lambda: None):
    agent.reset(seed)
    made = []
    for _ in range(40):
        meanwhile()
        made.append((agent.step({}), agent.operators))
    return made


@pytest.mark.parametrize("via", RUNTIMES)
@pytest.mark.parametrize("rules", [ROLLER, CHOOSER], ids=["function", "preference"])
def test_an_agents_random_choices_are_its_own(rules, via):
    agent, other = Agent.from_source(rules, via), Agent.from_source(rules)
    alone = choices(agent, 1)
    assert len(set(map(str, alone))) > 1 and alone != choices(agent, 2)
    assert choices(agent, 1, lambda: other.step({})) == alone
    assert choices(agent, 1, lambda: (other.reset(7), other.step({}))) == alone
    assert choices(agent, None, lambda: other.reset(7)) != choices(agent, None, lambda: other.reset(7))


def test_agents_in_threads_keep_their_choices_and_the_folder():
    def play(seed):
        with Agent.from_source(ROLLER) as agent:
            return choices(agent, seed)

    before = Path.cwd()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, range(8))) == list(map(play, range(8)))
    assert Path.cwd() == before


def test_a_seed_in_the_file_or_in_a_command_counts():
    expected, told = choices(Agent.from_source(ROLLER), 42), Agent.from_source(ROLLER)
    told.execute("decide set-random-seed 42")
    assert choices(told, None) == choices(Agent.from_source(f"srand 42\n{ROLLER}"), None) == expected


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pilot")
    learned_flights().save(folder / "pilot.soar")
    return folder / "pilot.soar", knomic.run("air-combat", folder / "pilot.soar", seed=1000)


@pytest.mark.parametrize("setting", HOST_SETTINGS)
def test_a_learned_file_sets_what_it_relies_on(setting, pilot):
    path, expected = pilot
    agent = Agent.from_source(f"{setting}\n{path.read_text()}")
    assert expected.success_rate == 1 and knomic.run("air-combat", agent, seed=1000) == expected


def test_those_settings_are_not_reported_as_skipped(pilot):
    assert not read_rules(pilot[0]).skipped
