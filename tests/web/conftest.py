import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

import dotstore
from dotstore.web.app import create_app
from dotstore.web.console import SqlLimits
from dotstore.web.hosts import Access
from dotstore.web.served import ServedStore


@pytest.fixture
def explore():
    """`explore(url)` gives a client of the application, which listens nowhere."""
    with ExitStack() as stack:

        def make(url, *, plugins=(), access=Access(), limits=SqlLimits(), author=None):  # noqa: B008
            source = ServedStore(lambda: dotstore.open(url, plugins=plugins, create=False))
            app = create_app(stack.enter_context(closing(source)), access, limits, author)
            app.testing = True
            return app.test_client()

        yield make


@pytest.fixture
def client(explore, store, url):
    return explore(url)


@pytest.fixture
def filled(store, examples):
    store.ingest(examples)
    return store


@pytest.fixture(scope="session")
def serving():
    """`with serving(db) as (process, address)` runs the real command on a free loopback port."""

    @contextmanager
    def run(db, *flags, token=""):
        command = [sys.executable, "-m", "dotstore", "--db", str(db), "serve", "--port", "0", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | {"DOTSTORE_TOKEN": token}, **pipes) as process:
            try:
                address = process.stdout.readline().strip()
                assert address.startswith("http://127."), process.stderr.read()
                yield process, address
            finally:
                process.kill()

    return run


@pytest.fixture(scope="session")
def markup():
    return """</textarea></title></svg>"'><script>window.broken = 1</script><img src=x onerror="window.broken = 1">"""


@pytest.fixture(scope="session")
def hostile(markup):
    """A graph and a chain with markup wherever a log can put text."""
    fields = {name: markup for name, kind in dotstore.FIELDS.items() if kind is str} | {
        "meta": {markup: markup}
    }
    nodes = [dotstore.Node(n, markup, markup, None, markup, markup, 1, {markup: markup}) for n in (1, 2, 3)]
    edges = [dotstore.Edge(1, 2, markup, markup), dotstore.Edge(2, 3, "use")]
    steps = [dotstore.Node(1, markup), dotstore.Node(2, f"**{markup}** `{markup}` $\\text{{{markup}}}$")]
    fields["tool_calls"] = [dotstore.ToolCall(markup, {markup: markup}, markup, True, markup, markup)]
    return [dotstore.Trace(nodes, edges, **fields), dotstore.Trace(steps, **fields)]


@pytest.fixture(scope="session")
def tree():
    """The best path is 1, 2, 3. Nodes 10 to 19 are pruned under 1, with 30 below 10; 20 is pruned under 2."""
    kept = [dotstore.Node(n, f"kept {n}", "thought", status="selected", score=n) for n in (1, 2, 3)]
    pruned = [dotstore.Node(n, f"dropped {n}", "thought", status="pruned", score=0) for n in range(10, 21)]
    pairs = [(1, 2), (2, 3), *((1, n) for n in range(10, 20)), (2, 20), (10, 30)]
    nodes = [*kept, *pruned, dotstore.Node(30, "beyond", "thought")]
    return dotstore.Trace(nodes, [dotstore.Edge(*pair) for pair in pairs], problem="A search")
