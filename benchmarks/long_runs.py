"""How time and size grow with the turns of one agent's run that has a long prompt.

python benchmarks/long_runs.py
"""

import json
import random
import tempfile
import time
from pathlib import Path

import dotstore

TURNS = (1000, 4000)


def run_of(turns: int) -> dict[str, object]:
    words = random.Random(0)
    prompt = " ".join(f"{words.getrandbits(28):07x}" for _ in range(5000))
    messages: list[dict[str, object]] = [{"role": "user", "content": prompt}]
    for number in range(turns):
        call = {"id": f"c{number}", "function": {"name": "read", "arguments": json.dumps({"page": number})}}
        messages.append({"role": "assistant", "content": f"I will read page {number}.", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": f"Page {number} is blank."})
    return {"messages": messages}


def measure(turns: int) -> tuple[int, int, float]:
    """The bytes of the log and of its store, and the CPU seconds of a default ingest."""
    with tempfile.TemporaryDirectory() as folder:
        log, path = Path(folder, "run.json"), Path(folder, "runs.db")
        log.write_text(json.dumps(run_of(turns)))
        with dotstore.open(path) as store:
            start = time.process_time()
            store.ingest(log, jobs=1)
            seconds = time.process_time() - start
        return log.stat().st_size, path.stat().st_size, seconds


if __name__ == "__main__":
    measure(10)  # Loads the plugins.
    few, many = figures = [measure(turns) for turns in TURNS]
    for turns, (log_bytes, store_bytes, seconds) in zip(TURNS, figures, strict=True):
        print(
            f"{turns:,} turns: log {log_bytes / 1e6:.2f} MB, store {store_bytes / 1e6:.1f} MB, {seconds:.1f} s"
        )
    size, seconds = many[1] / few[1], many[2] / few[2]
    print(f"{TURNS[1] // TURNS[0]} times the turns: {size:.1f} times the size, {seconds:.1f} times the time")
