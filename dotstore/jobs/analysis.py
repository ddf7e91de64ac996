"""`analyze` as a user asks for it: settle the settings, then backfill here or on a cluster."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from dotstore.db import settings
from dotstore.db.dialects import Connection, Database
from dotstore.db.statements import transact
from dotstore.hooks.plugin import CLASSIFIER
from dotstore.jobs import backfill, cluster
from dotstore.jobs.receipt import AnalysisReceipt, Progress
from dotstore.pipeline.config import PluginConfig


def analyze(
    database: Database,
    config: PluginConfig,
    ids: Sequence[int],
    *,
    classifier: str | None,
    options: Mapping[str, Any] | None,
    force: bool,
    dry_run: bool,
    max_failures: int | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> AnalysisReceipt:
    def settle(connection: Connection, save: bool = True) -> PluginConfig:
        return settings.settle(connection, config, classifier, options, may_change=True, save=save)

    with database.reading() as connection:
        settled = settle(connection, save=False)
    task = backfill.Backfill(database.location, settled, _forced(settled) if force else frozenset())
    if dry_run:
        receipt = backfill.count_due(database, task, ids)
    else:
        with ExitStack() as stack:
            client = scheduler and stack.enter_context(cluster.connect(scheduler, database, settled))
            transact(database, settle)
            if client:
                receipt = cluster.analyze(client, database, task, ids, max_failures, progress)
            else:
                receipt = backfill.analyze(
                    database, task, ids, jobs=jobs, max_failures=max_failures, progress=progress
                )
    receipt.warnings += settings.warnings_about(settled)
    return receipt


def _forced(config: PluginConfig) -> frozenset[str]:
    """With `only`, just those named: what they require runs if it is due, as ever."""
    named = [config.only] if isinstance(config.only, str) else config.only
    return frozenset(
        config.plan.classifier if name == CLASSIFIER else name for name in named or config.plan.active
    )
