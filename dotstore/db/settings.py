"""Remember a store's classifier and options, so that a later plain command does not undo them."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from sqlalchemy import insert, select, update

from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.errors import UsageError
from dotstore.model.clean import clean_json, dump_json
from dotstore.pipeline.config import PluginConfig
from dotstore.pipeline.settings import Settings

_NAME = "analysis"


def remembered(connection: Connection, *, lock: bool = False) -> Settings | None:
    query = select(s.settings.c.value).where(s.settings.c.name == _NAME)
    value: Any = connection.scalar(query.with_for_update() if lock else query)
    return value and Settings(value["classifier"], value["options"])


def settle(
    connection: Connection,
    config: PluginConfig,
    classifier: str | None,
    options: Mapping[str, Any] | None,
    *,
    may_change: bool,
    save: bool = True,
) -> PluginConfig:
    """The config with the store's settings and the user's choices, which the store then remembers."""
    before = remembered(connection, lock=save)
    chosen = (before or Settings()).updated(config.registry.plugins, classifier, options)
    if before and not may_change:
        _refuse_change(before, chosen, config)
    # Listing a plugin, even with no options, records that it has run with these.
    in_use: dict[str, Mapping[str, Any]] = {name: {} for name in config.but(settings=chosen).plan.active}
    chosen = Settings(chosen.classifier, in_use | dict(chosen.options))
    if save and chosen != before:
        statement = update(s.settings).where(s.settings.c.name == _NAME) if before else insert(s.settings)
        connection.execute(statement, {"name": _NAME, "value": asdict(chosen)})
    return config.but(settings=chosen)


def recalled(connection: Connection, config: PluginConfig) -> PluginConfig:
    """The config with the store's settings as they stand."""
    return settle(connection, config, None, None, may_change=False, save=False)


def _refuse_change(before: Settings, chosen: Settings, config: PluginConfig) -> None:
    if chosen.classifier != before.classifier:
        raise UsageError(
            f"this store uses the classifier {before.classifier}: to switch all of its traces, "
            f"run `dotstore analyze --classifier {chosen.classifier}`"
        )
    for name, plugin in config.registry.plugins.items():
        if name in before.options and before.options[name] != chosen.options[name]:
            old, new = clean_json(before.options_of(plugin)), clean_json(chosen.options_of(plugin))
            for key in (key for key in old if old[key] != new[key]):
                value = new[key] if isinstance(new[key], str) else dump_json(new[key])
                raise UsageError(
                    f"this store uses {name}.{key}={dump_json(old[key])}: to change it for all of its traces, "
                    f"run `dotstore analyze --option {name}.{key}={value}`"
                )


def warnings_about(config: PluginConfig) -> list[str]:
    if config.plan.classifier in config.registry.plugins:
        return []
    return [
        f"this store's classifier, {config.plan.classifier}, is not loaded: steps get no types until it is"
    ]
