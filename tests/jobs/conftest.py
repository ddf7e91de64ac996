import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from jobs.waiting import PATIENCE


class Process(subprocess.Popen):
    def finish(self, code=0):
        """Its standard output and error, once it has ended with this code."""
        output, errors = self.communicate(timeout=PATIENCE)
        assert self.returncode == code, errors
        return output, errors


@pytest.fixture
def python():
    """Starts Python in a process group of its own, which is killed when the test ends."""
    started = []

    def start(*arguments, **more):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, *map(str, arguments)]
        started.append(Process(command, text=True, start_new_session=True, **pipes | more))
        return started[-1]

    # A shell starts a background job with Ctrl-C ignored, which its children would inherit.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, before)
    for process in started:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


@pytest.fixture
def start(python):
    """`start(url, *arguments)` runs the command line as a real process."""
    return lambda url, *arguments, **more: python("-m", "dotstore", "--db", url, *arguments, **more)


@pytest.fixture
def wired(python, tmp_path_factory):
    """Like `start`, under tripwire.py. The process has `tally` and `held`, the paths that it describes."""

    def start(url, *arguments, kill_at=None, hold_at=None, **more):
        tally = tmp_path_factory.mktemp("wire") / "tally"
        wire = tally, kill_at or hold_at, "kill" if kill_at else "hold"
        process = python(Path(__file__).with_name("tripwire.py"), *wire, "--db", url, *arguments, **more)
        process.tally, process.held = tally, tally.with_suffix(".held")
        return process

    return start


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs" / "log.jsonl"


@pytest.fixture
def tiny_batches(monkeypatch):
    monkeypatch.setattr("dotstore.jobs.ingest.scan.BATCH_ITEMS", 3)
    monkeypatch.setattr("dotstore.jobs.backfill.BATCH_TRACES", 3)
