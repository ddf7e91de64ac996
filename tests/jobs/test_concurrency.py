import json
import threading
from concurrent.futures import ThreadPoolExecutor

from jobs.logs import append, chain, chains, write
from jobs.rows import by_digest, column, count
from jobs.waiting import PATIENCE, wait_until

RULES = "--classifier", "rules"


def together(processes):
    """Let processes that are held at the same point go on at once. Returns their receipts."""
    wait_until(lambda: all(process.held.exists() for process in processes))
    for process in processes:
        process.held.unlink()
    return [json.loads(process.finish()[0]) for process in processes]


def test_four_writers_on_overlapping_files_and_no_store_yet(wired, url, opened, new_url, log):
    files = [
        write(log.with_name(f"{n}.jsonl"), [*chains(20 * n, 20 * n + 40), *[chain(500)] * 3])
        for n in range(4)
    ]
    write(files[1], reversed(files[1].read_text().splitlines()))  # Keys in the other order invite a deadlock.
    shares = [files, files[:2], files[1:3], files[2:]]
    receipts = together(
        [wired(url, "ingest", *share, *RULES, "--format", "json", hold_at="start") for share in shares]
    )
    store, serial = opened(url), opened(new_url("sqlite"))
    serial.ingest(files, classifier="rules")
    assert sum(receipt["stored"] for receipt in receipts) == count(store) == 103
    assert [receipt["stored"] + receipt["duplicates"] for receipt in receipts] == [172, 86, 86, 86]
    assert by_digest(store, "place") == by_digest(serial, "place")
    assert store.check() == []


def test_two_analyze_jobs_store_each_result_once(wired, store, url, opened, new_url, log):
    store.ingest(write(log, chains(40)), classifier="rules")
    store.copy(serial := new_url("sqlite"))
    opened(serial).analyze(classifier="hybrid")
    together(
        [
            wired(url, "analyze", "--classifier", "hybrid", "--format", "json", hold_at="start")
            for _ in range(2)
        ]
    )
    assert by_digest(store) == by_digest(opened(serial))


def test_a_slower_writer_with_an_older_view_of_a_file_loses_nothing(store, log, tiny_batches):
    def overtake(*_):
        if count(store) == 3:
            store.ingest(append(log, [chain(1)] * 2))

    store.ingest(write(log, [chain(1)] * 7), classifier="rules", progress=overtake)
    assert store.ingest(append(log, [chain(1)])).counts() == {
        "stored": 1,
        "duplicates": 9,
        "rejected": 0,
        "invalid": 0,
    }


def test_threads_share_a_store(store, log):
    store.ingest(write(log, chains(5)), classifier="rules")
    more, barrier = write(log.with_name("more.jsonl"), chains(30)), threading.Barrier(6)

    def work(number):
        barrier.wait(PATIENCE)
        shared, own = store.add("The same.", key="shared"), store.add(f"Mine is {number}.")
        store.ingest(more)
        store.annotate(shared, {"step_type": f"T{number}"}, node_id=1)
        store.analyze()
        assert [hit["trace_id"] for hit in store.search(f'"mine is {number}"')] == [own]
        assert store.get(own).nodes[0].text == f"Mine is {number}."
        store.delete(own)
        return shared

    with ThreadPoolExecutor(6) as pool:
        [shared] = set(pool.map(work, range(6)))
    assert (count(store), count(store, "annotations"), store.check()) == (31, 6, [])
    assert store.get(shared).step_types[1] == store.get(shared).annotations[-1].value


def test_an_open_query_blocks_no_writer_and_sees_one_moment(start, store, url, log):
    store.ingest(write(log, chains(5)), classifier="rules")
    pieces = store.sql_batches("select id from traces order by id", size=1)
    first = next(pieces)
    start(url, "ingest", append(log, chains(5, 10))).finish()
    store.delete(4)
    assert [row["id"] for piece in (first, *pieces) for row in piece] == [1, 2, 3, 4, 5]


def test_a_writer_in_mid_transaction_blocks_no_query_check_or_backup(
    wired, store, url, opened, log, tmp_path
):
    store.ingest(write(log, chains(5)), classifier="rules")
    process = wired(url, "ingest", append(log, chains(5, 40)), hold_at="commit 4")
    wait_until(process.held.exists)
    seen = column(opened(url), "select id from traces order by id")
    assert 5 < len(seen) < 40 and store.check() == []
    store.backup(tmp_path / "backup.db")
    process.held.unlink()
    process.finish()
    backup = opened(tmp_path / "backup.db")
    assert (backup.ids(), backup.check()) == (seen, [])
    assert backup.ingest(log).stored == 40 - len(seen)
