"""`serve`: the explorer, in a browser."""

import getpass
from contextlib import closing

import click

import dotstore
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import names_option
from dotstore.cli.output import note, say, warn

_SHORTEST_GOOD_TOKEN = 16


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Anything but loopback needs a token.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8321, show_default=True, help="0 picks a free one."
)
@click.option(
    "--token",
    envvar="DOTSTORE_TOKEN",
    metavar="SECRET",
    help="Ask visitors for this [default: $DOTSTORE_TOKEN].",
)
@names_option(
    "--allow-host", "names", metavar="NAME", help="Also answer to this host name, such as a proxy's."
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="Stop a visitor's SQL after this long.",
)
@click.option(
    "--row-limit",
    type=click.IntRange(1, 10**7),
    default=1000,
    show_default=True,
    metavar="N",
    help="Show at most N rows of a visitor's SQL.",
)
@click.option("--edit", is_flag=True, help="Let visitors correct grades and step types, and leave notes.")
@click.option(
    "--author", metavar="NAME", help="Whose annotations those are, unless they say [default: your login]."
)
@pass_app
def serve(
    app: App,
    host: str,
    port: int,
    token: str | None,
    names: tuple[str, ...],
    time_limit: float,
    row_limit: int,
    edit: bool,
    author: str | None,
) -> None:
    """Explore the store in a browser. It is read-only without --edit."""
    from dotstore.web.hosts import Access

    if author and not edit:
        raise dotstore.UsageError("--author needs --edit")
    author = (author or _login_name()) if edit else None
    access = Access(host.strip("[]"), token, names)
    if token and len(token) < _SHORTEST_GOOD_TOKEN:
        warn(f"a token of fewer than {_SHORTEST_GOOD_TOKEN} characters can be guessed")
    for module in ("flask", "latex2mathml", "markdown_it", "sqlglot", "waitress"):
        dotstore.import_extra(module, "web")
    from dotstore.web import overview, server
    from dotstore.web.app import create_app
    from dotstore.web.console import SqlLimits
    from dotstore.web.served import NoStoreError, ServedStore

    def open_store() -> dotstore.Store:
        return dotstore.open(app.db, plugins=app.plugins, create=False, migrate=app.migrate)

    with closing(ServedStore(open_store)) as source:
        try:
            status = f"Serving {source.store().url}."
            source.count_ahead(overview.counts)
        except NoStoreError as error:
            status = f"So far {error}, and the explorer then shows it."

        def announce(url: str) -> None:
            say(url)
            editing = f" Annotations are recorded as {author}." if author else ""
            note(f"{status}{editing} Ctrl-C stops.")

        explorer = create_app(source, access, SqlLimits(time_limit, row_limit), author)
        server.run(explorer, access.host, port, announce)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise dotstore.UsageError("this user has no login name: give --author") from None
