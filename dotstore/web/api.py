"""The pages' data as JSON."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, current_app, request

from dotstore.db.cookbook import questions
from dotstore.escape import json_line
from dotstore.export.report import fields_of, trace_report
from dotstore.model.results import Results
from dotstore.web import comparison, console, episode, listing, overview, problem, ranking
from dotstore.web.node_page import classifier_of, main_labels
from dotstore.web.served import served

api = Blueprint("api", __name__, url_prefix="/api")


def _json(value: Any) -> Response:
    return Response(json_line(value) + "\n", mimetype="application/json")


@api.get("/")
def index() -> Response:
    routes = (rule.rule for rule in current_app.url_map.iter_rules() if rule.endpoint.startswith("api."))
    return _json(
        {"routes": sorted(route.replace("<reference>", "ID").replace("<key>", "KEY") for route in routes)}
    )


@api.get("/overview")
def front() -> Response:
    counts = served().counted(overview.counts)
    models = ranking.ranked(counts["models"], request.args)
    return _json(counts | {"models": models} | overview.activity(served().store()))


@api.get("/traces")
def traces() -> Response:
    return _json(asdict(listing.list_traces(served().store(), request.args)))


@api.get("/traces/<reference>")
def trace(reference: str) -> Response:
    store = served().store()
    found = store.get(reference)
    report, labels = trace_report(found), main_labels(found, classifier_of(store, found))
    for node in report["nodes"]:
        node["confidence"] = labels[node["id"]].confidence if node["id"] in labels else None
    report["results"] = {plugin: _results(results) for plugin, results in found.results.items()}
    return _json(report | listing.provenance(store, found))


def _results(results: Results) -> dict[str, Any]:
    """Each kind as a list, or as one object or null where a plugin gives at most one."""
    return {
        kind: list(map(fields_of, held)) if isinstance(held, Iterable) else held and fields_of(held)
        for kind, held in fields_of(results).items()
    }


@api.get("/traces/<reference>/similar")
def similar(reference: str) -> Response:
    return _json({"traces": comparison.similar_to(served(), served().store().get(reference), request.args)})


@api.get("/traces/<reference>/source")
def source(reference: str) -> Response:
    return _json({"record": served().store().source_record(reference)})


@api.get("/problems/<key>")
def one_problem(key: str) -> Response:
    return _json(problem.describe(served().store(), key))


@api.get("/episode")
def one_episode() -> Response:
    found = episode.episode_page(served().store(), request.args)
    turns = [trace_report(trace) for trace in found.traces.values()]
    return _json({"episode": found.name, "turns": turns, "page": found.page, "pages": found.pages})


@api.get("/compare")
def compare() -> Response:
    pair = comparison.compare(served().store(), request.args)
    alignment = list(map(fields_of, pair.blocks))
    return _json({"a": pair.a.id, "b": pair.b.id, **fields_of(pair.similarity), "alignment": alignment})


@api.get("/sql")
def sql() -> Response:
    rows = console.run(served().store(), request.args, current_app.config["SQL_LIMITS"])
    return _json({"columns": rows.columns, "rows": rows, "truncated": rows.truncated})


@api.get("/schema")
def schema() -> Response:
    return _json({"columns": served().store().schema()})


@api.get("/cookbook")
def cookbook() -> Response:
    return _json(
        {"questions": [fields_of(question) | {"params": dict(question.params)} for question in questions()]}
    )
