"""Page times of the explorer at 100,000 traces and for a 10,000-step trace, as ratios to a small store's.

python benchmarks/explorer.py [FOLDER]

The small store is ingested from generated logs, and the large one repeats its short traces' rows under new ids.
Both are kept in FOLDER for the next run if one is given.
"""

import hashlib
import json
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dotstore
from dotstore.db import schema
from dotstore.web.app import create_app
from dotstore.web.console import SqlLimits
from dotstore.web.hosts import Access
from dotstore.web.served import ServedStore

SMALL, LARGE = 1_000, 100_000
SHORT, LONG = 100, 10_000

SENTENCES = (
    "First I will find the price of {a} boxes.",
    "That gives {a} * {b} = {c}.",
    "Wait, maybe I misread the {b}.",
    "Let me check that {c} / {b} = {a}.",
    "Recall that the area is width times height.",
    "Suppose that there are {b} rows instead.",
    "So the total is {c}.",
)


def chain(chance: random.Random, steps: int) -> dict[str, object]:
    numbers = [(chance.randint(2, 99), chance.randint(2, 99)) for _ in range(steps)]
    return {
        "model": f"model-{chance.randrange(8)}",
        "created_at": (
            datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=chance.randrange(4000))
        ).isoformat(),
        "problem": f"What do the boxes of order {chance.randrange(250)} cost?",
        "run": f"run-{chance.randrange(2)}",
        "checkpoint": 100 * chance.randrange(5),
        "steps": [chance.choice(SENTENCES).format(a=a, b=b, c=a * b) for a, b in numbers],
        "correct": chance.random() < 0.7,
    }


def small_store(folder: Path) -> Path:
    """Trace 1 has SHORT steps, traces 2 and 3 have LONG, and the others from three to eight. A tenth are turns."""
    path, log = folder / "small.db", folder / "small.jsonl"
    if not path.exists():
        chance = random.Random(0)
        lengths = [SHORT, LONG, LONG, *(chance.randint(3, 8) for _ in range(SMALL - 3))]
        records = [chain(chance, steps) for steps in lengths]
        for index in range(SMALL // 10):
            records[-1 - index] |= {"episode": f"episode-{index // 10}", "turn": 10 - index % 10}
        log.write_text("".join(json.dumps(record) + "\n" for record in records))
        with dotstore.open(path) as store:
            store.ingest(log, jobs=1)
    return path


def large_store(small: Path) -> Path:
    """Each copy of a trace has its own digest, problem and episode, so that groups stay as large as they were."""
    path = small.with_name("large.db")
    if path.exists():
        return path
    with dotstore.open(small) as store:
        store.backup(path)
    changed = {name: f"renamed({name}, copy)" for name in ("digest", "problem_key", "episode")}
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.create_function("renamed", 2, renamed)
        copies = ", ".join(f"({copy})" for copy in range(1, LARGE // SMALL))
        for table in (schema.traces, *(table for table in schema.PER_TRACE if "id" not in table.c)):
            key = "id" if table is schema.traces else "trace_id"
            values = [(changed | {key: f"{key} + {SMALL} * copy"}).get(c.name, c.name) for c in table.c]
            connection.execute(
                f"""with copies(copy) as (values {copies})
                    insert into {table.name} ({", ".join(table.c.keys())})
                    select {", ".join(values)} from copies cross join {table.name}
                    where {key} > 3 and {key} <= {SMALL}"""
            )
    return path


def renamed(name: str | None, copy: int) -> str | None:
    return name and hashlib.sha256(f"{name} {copy}".encode()).hexdigest()[: len(name)]


PAGES = {
    "overview": "/",
    "list": "/traces",
    "list, filtered and sorted": "/traces?model=model-3&correct=false&sort=-steps&page=2",
    "list, by step type": "/traces?step_type=BCK",
    "search": "/traces?q=misread+42",
    "search in problems": "/traces?q=order+42",
    "trace": "/traces/1",
    "trace, within a sorted list": "/traces/1?list=correct%3Dfalse%26sort%3D-steps",
    "problem": "/problems/{problem_key}",
    "episodes": "/episodes",
    "episode": "/episode?name=episode-1",
    "similar traces": "/traces/1/similar",
    "SQL": "/sql?q=select+*+from+traces",
}
#: A page for the short trace, and the same for the long one.
BY_LENGTH = {
    "trace": ("/traces/1", f"/traces/2?step={LONG // 2}"),
    "trace as JSON": ("/api/traces/1", "/api/traces/2"),
    "compare": ("/compare?a=1&b=1", "/compare?a=2&b=3"),
}


def times(store: Path, paths: list[str]) -> dict[str, tuple[float, float]]:
    """For each path, the CPU seconds that a new explorer's first answer takes, and the median of five more."""
    found = {}
    for path in paths:
        with closing(ServedStore(lambda: dotstore.open(store, create=False))) as source:
            client = create_app(source, Access(), SqlLimits()).test_client()
            seconds = []
            for _ in range(6):
                start = time.thread_time()
                if (status := client.get(path).status_code) != 200:
                    raise SystemExit(f"{path} gave status {status}")
                seconds.append(time.thread_time() - start)
        found[path] = seconds[0], statistics.median(seconds[1:])
    return found


def row(name: str, base: float, *others: float) -> None:
    print(f"| {name} | {base * 1000:.0f} ms | {' | '.join(f'{other / base:.1f}×' for other in others)} |")


def main(folder: Path) -> None:
    stores = small_store(folder), large_store(folder / "small.db")
    for path in stores:
        with dotstore.open(path) as store:
            store.search("index")  # Building the index happens once for a store, so it is left out.
            pages = {name: page.format(problem_key=store.get(4).problem_key) for name, page in PAGES.items()}
    small, large = (times(path, list(pages.values())) for path in stores)
    print(f"| Page | {SMALL:,} traces | {LARGE:,} traces | The same, first request |\n|---|--:|--:|--:|")
    for name, page in pages.items():
        row(name, small[page][1], large[page][1], large[page][0])
    found = times(stores[1], [page for pair in BY_LENGTH.values() for page in pair])
    print(f"\n| Page | {SHORT:,} steps | {LONG:,} steps |\n|---|--:|--:|")
    for name, (short, long) in BY_LENGTH.items():
        row(name, found[short][1], found[long][1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[1] if sys.argv[1:] else scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(kept)
