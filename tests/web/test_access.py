import http.client
import signal
from urllib.parse import urlsplit

import pytest

import dotstore
from dotstore.web.hosts import Access

TOKEN = "a-token-for-the-tests"
QUERY = "?q=select+problem+from+traces"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("access") / "test.db"
    with dotstore.open(path) as store:
        store.add(dotstore.Trace(problem="confidential"))
    return path


@pytest.fixture
def dialect():
    return "sqlite"


def fetch(address, path="/", **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_only_the_explorers_own_host_names_are_answered(explore, db):
    def answered(client, hosts):
        return [h for h in hosts if client.get("/static/icon.svg", headers={"Host": h}).status_code == 200]

    own = ["localhost", "LOCALHOST:9000", "127.0.0.1:8321", "[::1]:8321"]
    others = ["other.example", "localhost.other.example", "127.0.0.1.other.example", "a@localhost", ""]
    named = ["192.0.2.7:8321", "proxy.example:443"]
    assert answered(explore(db), own + others + named) == own
    exposed = explore(db, access=Access("0.0.0.0", TOKEN, ("proxy.example",)))
    assert answered(exposed, own + others + named) == own + named


def test_every_response_carries_the_policy(explore, db):
    client = explore(db)
    for path in ("/", "/api/", "/nothing", "/static/steps.js", "/sql.csv" + QUERY):
        headers = client.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert "Access-Control-Allow-Origin" not in headers
    assert client.post("/sql").status_code == 405


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
        {"Referer": "http://other.example/", "Accept": "text/html"},
    ],
)
def test_another_site_cannot_run_a_query(explore, db, headers):
    client = explore(db)
    for path in ("/sql" + QUERY, "/sql.csv" + QUERY, "/api/sql" + QUERY, "/api/traces/1", "/traces?q=conf"):
        response = client.get(path, headers=headers)
        assert (response.status_code, "confidential" in response.text) == (403, False)


def test_another_site_can_link_to_a_trace(explore, db):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert "confidential" in explore(db).get("/traces/1?page=1", headers=headers).text


def test_with_a_token_every_route_needs_it(explore, db):
    client = explore(db, access=Access("0.0.0.0", TOKEN))
    rules = [
        rule
        for rule in client.application.url_map.iter_rules()
        if "." in rule.endpoint and "GET" in rule.methods
    ]
    for path in (rule.rule.replace("<reference>", "1") for rule in rules):
        assert client.get(f"{path}?token={TOKEN}").status_code == 401
        assert client.get(path, headers={"Authorization": "Bearer wröng"}).status_code == 401
        assert client.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code in (200, 400, 404)


def test_logging_in_sets_a_cookie_that_is_not_the_token(explore, db):
    client = explore(db, access=Access(token=TOKEN))
    assert client.post("/login", data={"token": ""}).status_code == 401
    assert client.get("/traces/1").status_code == 401
    for wanted, given in [("/traces/1", "/traces/1"), ("//other.example", "/"), ("/\\other.example", "/")]:
        response = client.post("/login", data={"token": TOKEN, "next": wanted})
        assert response.location == given
    assert TOKEN not in str(response.headers)
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "confidential" in client.get("/traces/1").text
    assert client.get("/sql" + QUERY, headers={"Referer": "http://localhost/sql"}).status_code == 200
    assert client.get("/sql" + QUERY).status_code == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "other.example"])
def test_listening_beyond_loopback_is_refused_without_a_token(cli, monkeypatch, host):
    monkeypatch.setattr("dotstore.web.server.run", lambda *_: pytest.fail("it would have listened"))
    monkeypatch.setenv("DOTSTORE_TOKEN", "")
    assert "needs a token" in cli("serve", "--host", host, code=2).stderr
    assert "needs a token" in cli("serve", "--allow-host", "proxy.example", code=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_starts_without_a_store_and_stops_cleanly(serving, tmp_path, cli, stop):
    with serving(tmp_path / "none.db", token=TOKEN) as (process, address):
        assert fetch(address, f"/?token={TOKEN}") == 401
        assert fetch(address, Authorization=f"Bearer {TOKEN}") == 200
        assert "--port" in cli("serve", "--port", urlsplit(address).port, code=1).stderr
        process.send_signal(stop)
        printed = address + "".join(process.communicate(timeout=30))
    assert process.returncode == 0
    assert "dotstore ingest" in printed
    assert TOKEN not in printed
    assert "Traceback" not in printed
    assert list(tmp_path.iterdir()) == []
