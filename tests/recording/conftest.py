import json
import os
import threading

import pytest

import dotstore
from loopback import LoopbackServer, QuietHandler


@pytest.fixture(autouse=True)
def isolated_from_the_users_journals_and_keys(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "DOTSTORE_JOURNALS"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def scratch(tmp_path):
    """A store, for facts that do not depend on the database."""
    with dotstore.open(tmp_path / "scratch.db") as store:
        yield store


@pytest.fixture
def run(scratch):
    with scratch.record() as recorder:
        yield recorder


class ChatHandler(QuietHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
        answer = self.server.script.pop(0)
        if answer == "hang":
            self.server.over.wait(30)
            return
        status, content = answer if isinstance(answer, tuple) else (200, answer)
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)


@pytest.fixture
def server():
    """A chat server on loopback. It answers from `script`: a body, a `(status, body)` or `"hang"`."""
    with LoopbackServer(ChatHandler).running() as server:
        server.script, server.requests, server.over = [], [], threading.Event()
        server.url += "/v1"
        yield server
        server.over.set()
