import subprocess
import sys

import pytest

INGEST = """
import sys
import dotstore

with dotstore.open("traces.db") as store:
    store.ingest("log.jsonl")
print(*sys.modules)
"""


@pytest.mark.slow
def test_an_ingest_runs_the_models_without_loading_the_code_that_trains_them(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"reasoning": "Let x be 2. So x + 1 = 3.", "answer": "3"}\n')
    done = subprocess.run(
        [sys.executable, "-c", INGEST], cwd=tmp_path, text=True, capture_output=True, check=True
    )
    loaded = set(done.stdout.split())
    assert {
        "dotstore_plugins.classifiers.predictor",
        "dotstore_plugins.analyzers.dependencies.scorer",
    } <= loaded
    assert not loaded & {"dotstore_plugins.training", "scipy", "sklearn"}
