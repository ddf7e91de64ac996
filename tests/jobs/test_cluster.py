"""A real Dask scheduler and workers, each a process of its own on loopback."""

import subprocess

import pytest

import dotstore
from jobs.logs import chains, write, write_mixed
from jobs.rows import by_digest, count
from jobs.waiting import wait_until
from postgres_server import free_port

distributed = pytest.importorskip("distributed")

SERVE = """
import asyncio, sys
from distributed import Scheduler, Worker
from dotstore.jobs.ingest import scan

async def serve(role, port):
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if role == "scheduler":
        server = Scheduler(port=int(port), **local)
    else:
        server = Worker(f"tcp://127.0.0.1:{port}", nthreads=1, memory_limit=0, local_directory=".", **local)
    async with server:
        await server.finished()

scan.BATCH_ITEMS = 5
asyncio.run(serve(*sys.argv[1:]))
"""

# A worker that meets the marked trace first kills itself, which no other process does.
PLUGIN = """
import os, signal, dotstore

def run(trace):
    if trace.problem == "What follows 13?" and "WORKER" in os.environ and os.path.exists({fuse!r}):
        os.remove({fuse!r})
        os.kill(os.getpid(), signal.SIGKILL)
    return dotstore.Metric("steps", len(trace.nodes))

def siblings(traces):
    return [[dotstore.Metric("siblings", len(traces))] for _ in traces]

@dotstore.hookimpl
def dotstore_analyzers():
    yield dotstore.Analyzer("mine", os.environ.get("MINE_VERSION", "1"), run)
    yield dotstore.Analyzer("siblings", "1", siblings, requires="classifier", group_by="problem_key")
"""


@pytest.fixture
def cluster(python, tmp_path, monkeypatch):
    """Starts a scheduler and this many workers. Returns its address and their processes."""
    monkeypatch.setattr("dotstore.jobs.ingest.remote.BATCH_BYTES", 1)

    def start(workers, **environment):
        port, quiet = free_port(), {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
        python("-c", SERVE, "scheduler", port, **quiet)
        with monkeypatch.context() as patch:
            for name, text in (environment | {"WORKER": "1"}).items():
                patch.setenv(name, text)
            processes = [python("-c", SERVE, "worker", port, **quiet) for _ in range(workers)]
        with distributed.Client(
            address := f"tcp://127.0.0.1:{port}", timeout=90, set_as_default=False
        ) as client:
            client.wait_for_workers(workers, timeout=90)
        return address, processes

    return start


@pytest.fixture
def plugin(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(PLUGIN.format(fuse=str(tmp_path / "fuse")))
    return path


def test_a_cluster_gives_the_rows_of_a_serial_run_also_when_workers_are_killed(
    cluster, new_url, opened, plugin, log, tmp_path, tiny_batches
):
    address, workers = cluster(3)
    store, serial = opened(new_url("postgres"), plugin), opened(new_url("sqlite"), plugin)
    write_mixed(log.parent)
    write(log.with_name("b.jsonl"), chains(10, 30))
    write(log.with_name("d.jsonl"), chains(100, 120))
    steps = [
        (lambda s, **on: s.ingest(log.parent, classifier="rules", **on), True),
        (lambda s, **on: s.ingest(log.parent, **on), False),
        (lambda s, **on: s.analyze(classifier="hybrid", **on), False),
        (lambda s, **on: s.ingest(log.parent, run="new", replace=True, **on), False),
    ]
    for step, kills in steps:
        if kills:
            (tmp_path / "fuse").touch()
        assert step(store, scheduler=address).counts() == step(serial).counts()
        assert by_digest(store) == by_digest(serial)
    (tmp_path / "fuse").touch()
    store.analyze(only=["mine"], force=True, scheduler=address)
    serial.analyze(only=["mine"], force=True)
    assert by_digest(store) == by_digest(serial)
    wait_until(lambda: sum(worker.poll() is not None for worker in workers) == 2)
    assert store.check() == []


def test_a_worker_with_another_version_of_a_plugin_is_refused(cluster, new_url, opened, plugin, log):
    address, _ = cluster(1, MINE_VERSION="2")
    store = opened(new_url("postgres"), plugin)
    write(log, chains(2))
    for command in (lambda: store.ingest(log, scheduler=address), lambda: store.analyze(scheduler=address)):
        with pytest.raises(
            dotstore.DotstoreError, match=r"differs.*the plugin mine is 2 .* there and 1 .* here"
        ):
            command()
    assert count(store) == count(store, "ingests") == 0


@pytest.mark.parametrize("dialect", ["sqlite"])
def test_sqlite_is_refused(cli, log):
    address = f"tcp://127.0.0.1:{free_port()}"
    cli("ingest", write(log, chains(2)), "--without", "all")
    for command in (("ingest", log), ("analyze",)):
        assert "cannot share a SQLite file" in cli(*command, "--scheduler", address, code=2).stderr
