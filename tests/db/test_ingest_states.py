import subprocess
import sys

import pytest

DIES_AT_ONCE = """
import dotstore, os, sys
dotstore.open(sys.argv[1]).ingest(sys.argv[2], progress=lambda *_: os._exit(9))
"""


@pytest.mark.slow
def test_a_running_ingest_is_told_from_a_killed_one(store, url, write):
    log = write([{"steps": ["One step."]}])
    assert subprocess.run([sys.executable, "-c", DIES_AT_ONCE, url, log], check=False).returncode == 9
    meanwhile = []
    store.ingest(
        write([{"steps": ["Another."]}], "next.jsonl"), progress=lambda *_: meanwhile.extend(store.ingests())
    )
    assert [row["state"] for row in meanwhile[:2]] == ["running", "killed"]
    assert [row["state"] for row in store.ingests()] == ["finished", "killed"]
