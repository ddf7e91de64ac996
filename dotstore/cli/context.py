"""The global flags, as commands receive them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

import dotstore


@dataclass(frozen=True)
class App:
    db: str | None
    plugins: tuple[str, ...]
    migrate: bool | None = None

    def open(self, *, create: bool = False) -> dotstore.Store:
        """The store, which is closed when the command ends. Only commands that add traces create one."""
        store = dotstore.open(self.db, plugins=self.plugins, create=create, migrate=self.migrate)
        return click.get_current_context().with_resource(store)

    def open_or_empty(self) -> dotstore.Store:
        """For commands that make sense before the first ingest: the store, or else a temporary one."""
        try:
            return self.open()
        except dotstore.NotFoundError:
            return App(":memory:", self.plugins).open(create=True)


pass_app: Callable[[Callable[..., None]], Callable[..., None]] = click.make_pass_decorator(App)


def pass_store(command: Callable[..., None]) -> Callable[..., None]:
    """Give a plugin's command, as its first argument, the store that `--db` and `--plugin` describe."""

    @pass_app
    @wraps(command)
    def with_store(app: App, /, *arguments: Any, **flags: Any) -> None:
        command(app.open(), *arguments, **flags)

    return with_store
