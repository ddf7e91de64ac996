"""One suite, both databases: a test that takes `url`, `store` or `cli` runs on SQLite and on Postgres."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import dotstore
from dotstore.cli import cli as command_line
from postgres_server import PostgresServer, find_programs, own_schema

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

#: Most tests in these folders start processes, or ingest several times.
END_TO_END = ("compare", "jobs", "learning", "plots", "recording", "release", "web")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks follow from what a test uses, so that `-m "not slow"` is a quick loop."""
    tests = Path(__file__).parent
    for item in items:
        used = set(item.fixturenames)
        if hasattr(item, "callspec") and item.callspec.params.get("dialect") == "postgres":
            used.add("postgres")
        if "cluster" in used:
            used.add("postgres")
        for mark in used & {"postgres", "browser", "cluster"}:
            item.add_marker(mark)
        if item.get_closest_marker("postgres") or item.path.relative_to(tests).parts[0] in END_TO_END:
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI a skip means that Postgres or the browser is missing, which must not pass."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def isolated_from_the_users_store(monkeypatch):
    monkeypatch.delenv("DOTSTORE_DB", raising=False)
    monkeypatch.delenv("DOTSTORE_MIGRATE", raising=False)


@pytest.fixture(scope="session")
def postgres():
    """A server's URL: $DOTSTORE_TEST_POSTGRES, or else a temporary server's if Postgres is installed."""
    if given := os.environ.get("DOTSTORE_TEST_POSTGRES"):
        yield given
    elif find_programs():
        with PostgresServer() as server:
            yield server.url
    else:
        pytest.skip(
            "Postgres tests skipped: install PostgreSQL, or set DOTSTORE_TEST_POSTGRES to a server's URL"
        )


@pytest.fixture(params=["sqlite", "postgres"])
def dialect(request):
    return request.param


@pytest.fixture
def new_url(request, tmp_path_factory):
    """`new_url("sqlite")` or `new_url("postgres")` gives a place with no store in it yet."""

    def make(dialect):
        if dialect == "sqlite":
            return str(tmp_path_factory.mktemp("store") / "test.db")
        assert request.node.get_closest_marker("postgres"), "mark this test with @pytest.mark.postgres"
        schema = own_schema(request.getfixturevalue("postgres"))
        url = schema.__enter__()
        request.addfinalizer(lambda: schema.__exit__(None, None, None))
        return url

    return make


@pytest.fixture
def url(dialect, new_url):
    return new_url(dialect)


@pytest.fixture
def store(url):
    with dotstore.open(url) as opened:
        yield opened


@pytest.fixture
def opened():
    """`dotstore.open`, closed when the test ends."""
    with ExitStack() as stack:
        yield lambda url, *plugins: stack.enter_context(dotstore.open(url, plugins=plugins))


@pytest.fixture
def cli(url):
    """Runs a command on `url` and checks its exit code. `cli.json(...)` gives its parsed `--format json`."""

    def run(*arguments, code=0, input=None):
        result = CliRunner().invoke(
            command_line, ["--db", url, *map(str, arguments)], input=input, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    run.json = lambda *arguments, **more: json.loads(run(*arguments, "--format", "json", **more).stdout)
    return run


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def examples(checkout):
    return checkout / "examples" / "logs"


@pytest.fixture
def write(tmp_path):
    """Saves bytes or text as they are, a list under a .jsonl name as lines, and anything else as JSON."""

    def save(content, name="log.jsonl"):
        if isinstance(content, list) and name.endswith(".jsonl"):
            content = "".join(f"{json.dumps(record)}\n" for record in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content, indent=None if name.endswith(".jsonl") else 1) + "\n"
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(write):
    """The traces of some content, saved as `write` saves it."""
    return lambda content, name="log.jsonl", **flags: list(dotstore.read(write(content, name), **flags))


@pytest.fixture
def scratch_store(tmp_path_factory):
    """For facts that do not depend on the database."""
    with dotstore.open(tmp_path_factory.mktemp("store") / "test.db") as store:
        yield store


@pytest.fixture
def ingest(write, scratch_store):
    """The receipt for some content, saved as `write` saves it."""
    return lambda content, name="log.jsonl", **flags: scratch_store.ingest(write(content, name), **flags)


@pytest.fixture(scope="session")
def read_graphs(tmp_path_factory):
    """Save text, or any other value as JSON, and give the traces that dotstore reads from it."""
    folder = tmp_path_factory.mktemp("graphs")

    def read(content, name=None, **flags):
        is_text = isinstance(content, str)
        path = folder / (name or ("log.txt" if is_text else "log.json"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if is_text else json.dumps(content)).encode())
        return list(dotstore.read(path, **flags))

    return read
