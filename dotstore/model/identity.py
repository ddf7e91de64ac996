"""What makes two samples the same trace, and two traces the same problem.

Stores keep these hashes for ever. Changing anything here makes every known log look new.
"""

import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dotstore.model.clean import canonical_json

IDENTITY_FIELDS = (
    "problem",
    "model",
    "dataset",
    "problem_id",
    "temperature",
    "created_at",
    "run",
    "checkpoint",
)


def sha256_of(value: Any) -> str:
    return hashlib.sha256(canonical_json(value).encode()).hexdigest()


def sample_key(content: Any, fields: Mapping[str, Any], record_id: str | None = None) -> str:
    """Identify a sample by its clean content as logged, its typed setting and the log's own id for it."""
    setting = {name: fields[name] for name in IDENTITY_FIELDS if fields.get(name) is not None}
    if "created_at" in setting:
        setting["created_at"] = setting["created_at"].isoformat()
    return sha256_of({"content": content, "record_id": record_id, **setting})


def digest_of(key: str, occurrence: int) -> str:
    """The digest of the identical sample that has `occurrence` others before it in its file."""
    return hashlib.sha256(f'{{"occurrence":{occurrence},"sample":"{key}"}}'.encode()).hexdigest()


def graph_content(trace: Any) -> dict[str, Any]:
    """A graph as logged, leaving out what a reader inferred, which a better reader may infer differently."""
    return {
        "nodes": [(n.id, n.name, n.role, n.text, n.score, n.meta) for n in trace.nodes],
        "edges": [(e.src, e.dst, e.kind) for e in trace.edges if e.inferred_by is None],
        "statuses": [(s.node_id, s.mark, s.by_node) for s in trace.statuses if s.set_by is None],
        "entrypoints": trace.entrypoints,
    }


@lru_cache(maxsize=8)
def _key_of_text(problem: str) -> str:
    """All the turns of a run may ask for that of one long prompt."""
    return sha256_of(" ".join(problem.split()))[:16]


def problem_key(problem: str | None, dataset: str | None, problem_id: str | None) -> str | None:
    if problem and not problem.isspace():
        return _key_of_text(problem)
    if problem_id is not None:
        return sha256_of([dataset, problem_id])[:16]
    return None
