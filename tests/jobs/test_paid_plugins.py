"""examples/llm_judge.py, against a server on loopback."""

import json
import signal
import threading
from collections import Counter

import pytest

from jobs.logs import append, chain, chains, write
from jobs.rows import column, count, tuples, value
from jobs.waiting import PATIENCE, wait_until
from loopback import LoopbackServer, QuietHandler

CONCURRENCY = 4
JUDGED = "metrics where plugin = 'judge'"


class Judge(LoopbackServer):
    def __init__(self):
        super().__init__(Handler)
        #: The problem and the key of each request.
        self.asked = []
        self.reply = "Each step follows.\n**Score:** 4"
        self.status = lambda problem: 200
        #: Requests after this many wait for the gate.
        self.free = float("inf")
        self.gate = threading.Event()
        self.lock = threading.Lock()

    def bill(self):
        return Counter(problem for problem, _ in self.asked)


class Handler(QuietHandler):
    def do_POST(self):
        judge = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        problem = json.loads(request["messages"][1]["content"])["problem"]
        with judge.lock:
            judge.asked.append((problem, self.headers["Authorization"]))
            waits = len(judge.asked) > judge.free
        if waits:
            judge.gate.wait(PATIENCE)
        self.send_response(judge.status(problem) if self.path == "/v1/chat/completions" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": judge.reply}}]}).encode())


@pytest.fixture
def judge(monkeypatch):
    with Judge().running() as server:
        server.handle_error = lambda *_: None  # A killed client hangs up.
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test-key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("dotstore.pipeline.run.FIRST_BACKOFF_SECONDS", 0.001)
        yield server
        server.gate.set()


@pytest.fixture
def plugin(checkout):
    return "--plugin", checkout / "examples" / "llm_judge.py"


@pytest.fixture
def twenty(store, log):
    store.ingest(write(log, chains(20)), without=["all"])


def test_it_runs_only_when_named_and_a_sample_is_not_paid_for_again(cli, store, judge, plugin, log):
    cli(*plugin, "ingest", write(log, chains(20)), "--classifier", "rules")
    cli(*plugin, "analyze")
    assert cli.json(*plugin, "analyze", "--only", "judge", "--sample", 5, "--dry-run")["ran"] == 5
    assert judge.asked == []
    assert cli.json(*plugin, "analyze", "--only", "judge", "--sample", 5)["ran"] == 5
    assert tuples(store, f"select trace_id, value from {JUDGED} order by 1") == [
        (i, 4) for i in store.ids(sample=5)
    ]
    assert cli.json(*plugin, "analyze", "--only", "judge", "--sample", 500)["ran"] == 15
    assert len(judge.asked) == len(judge.bill()) == 20
    assert {key for _, key in judge.asked} == {"Bearer test-key"}
    assert "test-key" not in str(store.sql("select * from plugin_runs"))


def test_ingest_with_it_judges_the_traces_of_those_files_once(cli, store, judge, plugin, log):
    store.add("From elsewhere.")
    write(log, [*chains(3), {"problem": "Nothing to judge", "reasoning": ""}])
    for more in ([], [chain(3)], []):
        cli(*plugin, "ingest", append(log, more), "--without", "all", "--with", "judge")
    cli(*plugin, "ingest", log, "--without", "all", "--with", "judge", "--replace")
    assert len(judge.asked) == count(store, JUDGED) == 4


@pytest.mark.parametrize(
    ("verdict", "in_force"), [("**Right**", (True, "judge")), ("unsure", (False, "grade"))]
)
def test_its_verdict_stands_before_the_built_in_grade(cli, store, judge, plugin, log, verdict, in_force):
    judge.reply = f"It is the old name.\nVerdict: {verdict}\nScore: 5"
    write(log, [{"problem": "China's capital?", "response": "The answer is Peking.", "expected": "Beijing"}])
    cli(*plugin, "ingest", log, "--with", "judge")
    assert tuples(store, "select correct, graded_by, final_answer from traces") == [(*in_force, "Peking")]


def test_a_refused_call_is_retried_after_longer_and_longer_waits(cli, store, judge, plugin, monkeypatch):
    store.add("One step.")
    judge.status = lambda problem: 429 if judge.bill()[problem] <= 3 else 200
    monkeypatch.setattr("dotstore.pipeline.run.FIRST_BACKOFF_SECONDS", 0.02)
    assert cli.json(*plugin, "analyze", "--only", "judge") == {"ran": 1, "failed": 0, "skipped": 0}
    assert len(judge.asked) == 4
    assert value(store, "select seconds from plugin_runs where plugin = 'judge'") >= 0.75 * (
        0.02 + 0.04 + 0.08
    )


def test_a_reply_without_a_score_is_kept_rather_than_bought_again(cli, store, judge, plugin):
    store.add("One step.")
    judge.reply = "Score: 10 out of 10"
    cli(*plugin, "analyze", "--only", "judge")
    assert column(store, "select value from artifacts where plugin = 'judge'") == [judge.reply]
    assert column(store, "select code from findings where plugin = 'judge'") == ["no-score"]
    assert len(judge.asked) == 1


def test_it_stops_after_max_failures(cli, store, judge, plugin, twenty):
    judge.status = lambda problem: 500
    result = cli(*plugin, "analyze", "--only", "judge", "--max-failures", 3, code=1)
    assert "500" in result.stderr and "stopped early" in result.stderr
    assert 3 <= len(judge.bill()) == count(store, "plugin_runs where state = 'failed'") < 3 + CONCURRENCY
    judge.status = lambda problem: 200
    assert cli.json(*plugin, "analyze", "--only", "judge")["ran"] == 20


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_costs_nothing_and_a_kill_only_the_calls_in_flight(
    start, cli, store, url, judge, plugin, twenty, stop
):
    judge.free = 6
    process = start(url, *plugin, "analyze", "--only", "judge")
    wait_until(lambda: len(judge.asked) == 6 + CONCURRENCY)
    assert count(store, JUDGED) == 6
    process.send_signal(stop)
    judge.gate.set()
    process.finish(-stop if stop == signal.SIGKILL else 130)
    assert count(store, JUDGED) < 20
    cli(*plugin, "analyze", "--only", "judge")
    assert count(store, JUDGED) == 20
    assert len(judge.asked) == 20 + CONCURRENCY * (stop == signal.SIGKILL)


def test_follow_stops_without_judging_its_whole_backlog(opened, url, judge, plugin, log):
    store, stop = opened(url, plugin[1]), threading.Event()
    judge.status = lambda problem: stop.set() or 200
    list(store.follow(write(log, chains(20)), stop=stop, without=["all"], with_=["judge"]))
    assert count(store) == 20
    assert 1 <= count(store, JUDGED) == len(judge.asked) <= CONCURRENCY


def test_two_jobs_at_once_pay_once(start, store, url, judge, plugin, twenty, tmp_path):
    # The second job has loaded its plugins, and so is about to look for work, while the first is mid-call.
    ready = tmp_path / "ready"
    (marker := tmp_path / "marker.py").write_text(f"open({str(ready)!r}, 'w').close()")
    judge.free = 0
    first = start(url, *plugin, "analyze", "--only", "judge")
    wait_until(lambda: judge.asked)
    second = start(url, *plugin, "--plugin", marker, "analyze", "--only", "judge")
    wait_until(ready.exists)
    threading.Event().wait(0.5)
    judge.gate.set()
    first.finish()
    second.finish()
    assert len(judge.asked) == count(store, JUDGED) == 20
