import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect, sync_playwright

import dotstore
from dotstore import Candidate, Edge, Finding, Node, Segment, Status, ToolCall, Trace
from postgres_server import own_schema

TOKEN = "a-token-for-the-tests"
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DIES_AT_ONCE = """
import dotstore, os, sys
dotstore.open(sys.argv[1]).ingest(sys.argv[2], progress=lambda *_: os._exit(9))
"""
#: Of the long chain. Taking every third step, or every second, would miss them all.
BACKTRACKS = (102, 504, 1002)


def by_hand(trace):
    """A known outline, so that these tests do not hang on what the built-in one finds."""
    if trace.name == "maths":
        yield from (Segment(1, 10, "setup"), Segment(11, 40, "attempt", "abandoned"))
        yield from (Segment(41, 80, "attempt", "kept"), Segment(81, 90, "check"))
        yield from (Candidate(30, "70", False), Candidate(75, r"\frac{144}{2}", True))
        yield Status(30, "invalidated")
        yield from (Finding("doubt", "A doubtful step.", step) for step in range(30, 90))


class ByHand:
    @dotstore.hookimpl
    def dotstore_analyzers(self):
        return [dotstore.Analyzer("by-hand", "1", by_hand)]


def chain(texts, edges=(), **fields):
    return Trace([Node(n, text) for n, text in enumerate(texts, 1)], edges, kind="chain", **fields)


def sample(model, result, **fields):
    texts = ["The train goes 180 km in 2.5 hours.", f"180 / 2.5 = {result}", f"So it goes at {result} km/h."]
    reply = "It takes several lines to say.\n" * 30 + f"The answer is {result}."
    return chain(texts, problem="How fast is the train?", answer=reply, expected="72", model=model, **fields)


def traces(hostile, tree):
    maths = [f"Step number {n}." for n in range(1, 91)]
    maths[1] = r"Take **half** of $\frac{a}{b}$, for <b>$5</b>."
    maths[11] = "This sentence runs on and on, " * 12 + "to its end."
    pruned_best = [Node(1, "start", "problem"), Node(2, "a dead end", "thought", score=1)]
    pruned_best += [Node(n, f"guess {n}", "thought", status="pruned", score=0) for n in range(3, 40)]
    pruned_best += [Node(40, "Answer: 6 * 4", "thought", score=0.5)]
    critique = [Node(1, "Claim.", "proposer"), Node(2, "No.", "critic"), Node(3, "Other claim.", "proposer")]
    verdicts = [Status(1, "invalidated", 2, "dot"), Status(3, "validated")]
    turn = {"episode": "run/1", "problem": "Mend the build."}
    calls = [ToolCall("bash", {"command": "make"}, "Compiling\nno rule for target", True)]
    return {
        "hostile graph": hostile[0],
        "hostile chain": hostile[1],
        "tree": tree,
        "wide tree": Trace(pruned_best, [*(Edge(1, n) for n in range(2, 40)), Edge(39, 40)], answer="6 * 4"),
        "critique": Trace(critique, [Edge(1, 2), Edge(2, 3)], verdicts),
        "maths": chain(maths, [Edge(12, 85)], name="maths"),
        "long": chain([f"Filler number {n}." for n in range(1, 1004)], [Edge(3, 1002)], model="lengthy"),
        "padding": chain(["Filler."] * 4001, model="lengthy"),
        "right": sample("sure", 72),
        "wrong": sample("unsure", 70),
        "also right": sample("unsure", "72.0"),
        "zigzag": chain(
            ["3 + 4 = 8", "Wait, that is wrong.", "3 + 4 = 6", "No, wait, that is wrong."], model="zigzag"
        ),
        "turn 2": chain(["Try it."], turn=2, tool_calls=calls, **turn),
        "turn 1": chain(["Look first."], turn=1, tool_calls=[ToolCall("ls", {}, "Makefile", False)], **turn),
        "turn 3": chain(["Give up."], turn=3, answer="It cannot be built.", **turn),
        "age": chain(["Count."], problem="What is her age?"),
        "average": chain(["Count."], problem="What is the average?"),
    }


def records():
    said = [
        ("system", "Answer in few words."),
        ("user", "Why?"),
        ("assistant", "<think>Think.</think>Because."),
    ]
    yield {"messages": [{"role": role, "content": text} for role, text in said], "model": "prompted"}
    yield from ({"steps": [f"Step {n}."], "model": f"small-{n}"} for n in range(13))
    for checkpoint, correct in [(10, False), (20, True)]:
        yield {
            "steps": [f"At {checkpoint}."],
            "model": "pupil",
            "run": "r",
            "checkpoint": checkpoint,
            "correct": correct,
        }


@dataclass
class Site:
    address: str
    token: str
    store: dotstore.Store
    ids: dict


@pytest.fixture(scope="package", params=["sqlite", "postgres"])
def dialect(request):
    return request.param


@pytest.fixture(scope="package")
def site(request, dialect, tmp_path_factory, browser, serving, hostile, tree):
    """An explorer with a token and `--edit`. A test that writes uses traces of its own."""
    folder = tmp_path_factory.mktemp("site")
    with ExitStack() as stack:
        url = str(folder / "test.db")
        if dialect == "postgres":
            url = stack.enter_context(own_schema(request.getfixturevalue("postgres")))
        store = stack.enter_context(dotstore.open(url, plugins=[ByHand()]))
        ids = {name: store.add(trace) for name, trace in traces(hostile, tree).items()}
        for step in BACKTRACKS:
            store.annotate(ids["long"], {"step_type": "BCK"}, node_id=step)
        (folder / "log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records()))
        store.ingest(folder / "log.jsonl")
        (folder / "cut-short.jsonl").write_text('{"steps": ["Last words."]}\n')
        subprocess.run([sys.executable, "-c", DIES_AT_ONCE, url, folder / "cut-short.jsonl"], check=False)
        _, address = stack.enter_context(serving(url, "--edit", "--author", "tester", token=TOKEN))
        yield Site(address, TOKEN, store, ids)


@pytest.fixture(scope="package")
def browser():
    names = [os.environ.get("DOTSTORE_TEST_BROWSER"), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, filter(None, names))), None)
    if program is None:
        pytest.skip("browser tests skipped: put Chromium on PATH, or set DOTSTORE_TEST_BROWSER to its path")
    expect.set_options(timeout=30_000)  # As long as for any other wait, since machines can be busy.
    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program, args=QUIET_BROWSER)
        yield launched
        launched.close()


@pytest.fixture(scope="package")
def visit(browser, site):
    """`visit()` gives a browser's context that has logged in."""

    def logged_in(**options):
        context = browser.new_context(base_url=site.address, **options)
        context.request.post("/login", form={"token": site.token}, max_redirects=0)
        return context

    return logged_in


@pytest.fixture(scope="package")
def context(visit):
    with closing(visit()) as shared:
        yield shared


@pytest.fixture
def page(context, site):
    """A page that must raise no error, break no rule of the policy, and fetch nothing from elsewhere."""
    faults = []
    with closing(context.new_page()) as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(site.address) or faults.append(request.url))
        yield page
    assert faults == []


@pytest.fixture
def read_trace(page, site):
    """Opens a trace by its name above."""
    return lambda name, query="": page.goto(f"/traces/{site.ids[name]}{query}")
