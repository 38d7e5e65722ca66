import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner

import samuel
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from samuel import cluster
from samuel.commands import evolve, experiment
from tests.bridges.test_refine import BRAKE, HAND_CODED, QUICK
from tests.evolving.helpers import SMALL, result, write_puck

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def start_node(tmp_path_factory):
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, Path(__file__).with_name("node.py"), *arguments]
            node = subprocess.Popen(
                command, stdout=subprocess.PIPE, text=True, cwd=tmp_path_factory.mktemp("node")
            )
            stack.enter_context(node)
            stack.callback(node.kill)
            return node

        yield start


@pytest.fixture(scope="module")
def address(start_node):
    address = start_node().stdout.readline().strip()
    assert address.startswith("tcp://127.0.0.1:")
    return address


@pytest.fixture(scope="module")
def workers(start_node, address):
    """By address."""
    return {node.stdout.readline().strip(): node for node in [start_node(address), start_node(address)]}


def invoke(module, *arguments):
    return json.loads(
        CliRunner().invoke(module.command, [*map(str, arguments), "--json"], catch_exceptions=False).stdout
    )


def test_a_scheduler_with_no_workers_is_named(start_node, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with pytest.raises(KnomicError, match="has no workers"):
        samuel.evolve(open_domain("evasion"), scheduler=start_node().stdout.readline().strip())


def test_an_unreachable_scheduler_is_named_quickly():
    with socket.socket() as ours:  # bound, but not listening
        ours.bind(("127.0.0.1", 0))
        address, began = f"tcp://127.0.0.1:{ours.getsockname()[1]}", time.monotonic()
        with pytest.raises(KnomicError, match=f"No Dask scheduler answers at {address}"):
            samuel.evolve(open_domain("evasion"), scheduler=address)
    assert time.monotonic() - began < 15


def test_a_compiled_world_gives_the_local_plan(address, workers, tmp_path):
    options = [
        "evasion",
        "--classic",
        "--generations",
        3,
        "--population",
        9,
        "--episodes",
        10,
        "--test-episodes",
        20,
    ]
    invoke(evolve, *options, "-o", tmp_path / "local.plan")
    invoke(evolve, *options, "-o", tmp_path / "remote.plan", "--scheduler", address)
    assert (tmp_path / "remote.plan").read_text() == (tmp_path / "local.plan").read_text()


@pytest.mark.parametrize("name", ["figure-4", "figure-5"])
def test_an_experiment_gives_the_local_rows(address, workers, tmp_path, name):
    options = [
        name,
        "-o",
        tmp_path,
        "--trials",
        2,
        "--generations",
        2,
        "--population",
        6,
        "--test-episodes",
        40,
    ]
    assert invoke(experiment, *options, "--scheduler", address) == invoke(experiment, *options)


def test_refine_gives_the_local_agent(address, workers, tmp_path):
    agent = tmp_path / "late.soar"
    agent.write_text(HAND_CODED)
    local = samuel.refine(BRAKE, agent, workers=1, **QUICK)
    assert local.kept
    assert samuel.refine(BRAKE, agent, scheduler=address, **QUICK) == local


def test_a_users_file_gives_the_local_result_though_a_worker_is_killed(address, workers, tmp_path):
    """The files are gone before the run, and the worker dies while it holds a task."""
    world = open_domain(write_puck(tmp_path), {"steps": 12})
    for file in tmp_path.glob("*.py"):
        file.unlink()
    victim, held = next(iter(workers)), []

    def kill_when_busy(client):
        while not held:
            held.extend(client.processing()[victim])
        workers[victim].kill()

    with distributed.Client(address, set_as_default=False) as client, ThreadPoolExecutor(1) as pool:

        def on_generation(record):
            if record.generation == 1:
                pool.submit(kill_when_busy, client)

        try:
            remote = samuel.evolve(world, "random", SMALL, scheduler=address, on_generation=on_generation)
            assert held
        finally:
            held.append("stop")
        assert len(client.nthreads()) == 1
    assert result(remote) == result(samuel.evolve(world, "random", SMALL, workers=1))


def test_a_scheduler_that_is_lost_is_named(start_node):
    scheduler = start_node()
    address = scheduler.stdout.readline().strip()
    start_node(address)
    world, settings = open_domain("evasion"), samuel.Settings(classic=True)  # practice would play it here
    with pytest.raises(KnomicError, match="was lost"):
        samuel.evolve(world, None, settings, scheduler=address, on_generation=lambda _: scheduler.kill())
