"""The built-in readers of chains: providers, evaluations, conversations, tables and text."""

import dotstore
from dotstore_plugins.readers import (
    agents,
    batch,
    conversations,
    harmony,
    inspect_logs,
    lm_eval,
    nested_trees,
    otlp,
    profiles,
    providers,
    rated_steps,
    streams,
    tables,
    text,
)


@dotstore.hookimpl
def dotstore_readers() -> list[dotstore.Reader]:
    calls = (agents, providers, streams, batch, harmony, conversations, otlp)
    results = (inspect_logs, lm_eval, profiles, rated_steps, nested_trees, tables, text)
    return [reader for module in (*calls, *results) for reader in module.READERS]
