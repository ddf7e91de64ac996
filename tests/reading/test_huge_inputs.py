"""Each of these runs the command in a process whose memory and processor time are capped."""

import json
import os
import resource
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

GIGABYTE = 2**30


@pytest.fixture
def capped_ingest(tmp_path):
    def run(name, text, memory):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
            resource.setrlimit(resource.RLIMIT_CPU, (60, 60))  # Work for each line or node takes minutes.

        path = tmp_path / name
        path.write_text(text)
        command = [sys.executable, "-m", "dotstore", "--db", tmp_path / "test.db", "ingest", path]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, env=environment)
        path.unlink()
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize(
    ("name", "around"),
    [
        ("log.json", '%s\n{"steps": ["a"]}'),
        ("log.json", '[%s, {"steps": ["a"]}]'),
        ("log.jsonl", '{"steps": ["a"]}\n%s\n'),
    ],
)
def test_a_record_of_15_million_empty_nodes_is_refused(capped_ingest, name, around):
    said = capped_ingest(name, around % f'{{"nodes": [{"{}," * 15_000_000}{{}}]}}', GIGABYTE)
    assert "--record-limit nodes=" in said and "Stored 1 trace" in said


def test_a_quoted_cell_of_60_million_lines_is_refused(capped_ingest):
    said = capped_ingest("log.csv", 'question,response\nA?,"' + "x\n" * 60_000_000 + '"\nB?,Two.\n', GIGABYTE)
    assert "--record-limit bytes=" in said and "Stored 1 trace" in said


def test_a_step_of_60_megabytes_is_analysed(capped_ingest):
    step = "so 1+2=3, and " * 4_300_000
    said = capped_ingest("log.jsonl", json.dumps({"steps": ["First.", step]}) + "\n", 2 * GIGABYTE)
    assert "Stored 1 trace (2 nodes)" in said and "failed" not in said
