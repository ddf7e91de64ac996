"""`analyze` as a user asks for it: settle the settings, then backfill here or on a cluster."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from dotstore.hooks.plugin import CLASSIFIER
from dotstore.pipeline.recipe import Recipe
from dotstore.store import backfill, cluster, settings
from dotstore.store.dialects import Connection, Database
from dotstore.store.receipt import AnalysisReceipt, Progress
from dotstore.store.statements import transact


def analyze(
    database: Database,
    recipe: Recipe,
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
    def settle(connection: Connection, save: bool = True) -> Recipe:
        return settings.settle(connection, recipe, classifier, options, may_change=True, save=save)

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


def _forced(recipe: Recipe) -> frozenset[str]:
    """With `only`, just those named: what they require runs if it is due, as ever."""
    named = [recipe.only] if isinstance(recipe.only, str) else recipe.only
    return frozenset(
        recipe.plan.classifier if name == CLASSIFIER else name for name in named or recipe.plan.active
    )
