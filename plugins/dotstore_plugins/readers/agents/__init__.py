"""Readers of agents' runs. Each turns its format's events into the messages that `turns.py` makes turns of."""

from dataclasses import replace

from dotstore_plugins.readers.agents import (
    atif,
    chatgpt,
    claude_code,
    codex,
    codex_exec,
    environments,
    folders,
    gemini_cli,
    openhands,
    pydantic_ai,
    smolagents,
    swe_agent,
    tracers,
)

_MODULES = (
    claude_code,
    codex,
    codex_exec,
    gemini_cli,
    swe_agent,
    openhands,
    atif,
    environments,
    pydantic_ai,
    smolagents,
    chatgpt,
    tracers,
)
READERS = [reader for module in _MODULES for reader in module.READERS]
# Every reader's test for companions is asked about every record, so one reader carries it for all of these.
READERS[0] = replace(READERS[0], companion=folders.is_companion)
