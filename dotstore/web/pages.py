"""The HTML routes."""

import time
from collections import Counter
from itertools import groupby
from typing import Any

from flask import Blueprint, Response, current_app, render_template, request
from flask.typing import ResponseReturnValue

from dotstore.db.cookbook import questions
from dotstore.errors import DotstoreError, QueryError
from dotstore.web import arguments, comparison, console, listing, overview
from dotstore.web.drawing import draw
from dotstore.web.failure import status_of
from dotstore.web.node_page import PAGE_STEPS, NodePage, classifier_of
from dotstore.web.served import served

pages = Blueprint("pages", __name__)

_MAP_STEPS = 400


@pages.get("/")
def front() -> str:
    counts = served().counted(overview.counts)
    return render_template("overview.html", **counts, **overview.activity(served().store()))


@pages.get("/traces")
def traces() -> str:
    found = listing.list_traces(served().store(), request.args)
    return render_template(
        "traces.html", listing=found, facets=served().counted(listing.facets), searched=listing.SEARCHED_STEPS
    )


@pages.get("/traces/<reference>")
def trace(reference: str) -> str:
    store = served().store()
    found = store.get(reference)
    outline = NodePage(found, classifier_of(store, found), request.args)
    mapped = [node.id for node in found.nodes[:: len(found.nodes) // _MAP_STEPS + 1]]
    return render_template(
        "trace.html",
        trace=found,
        outline=outline,
        drawing=draw(outline),
        mapped=mapped,
        mapped_types=list(map(found.step_types.get, mapped)),
        type_counts=Counter(found.step_types.values()),
        **listing.provenance(store, found),
    )


@pages.get("/traces/<reference>/similar")
def similar(reference: str) -> str:
    found = served().store().get(reference)
    return render_template(
        "similar.html", trace=found, rows=comparison.similar_to(served(), found, request.args)
    )


@pages.get("/compare")
def compare() -> ResponseReturnValue:
    store = served().store()
    if not (request.args.get("a") and request.args.get("b")):
        return render_template("compare.html")
    try:
        pair = comparison.compare(store, request.args)
    except DotstoreError as error:
        return render_template("compare.html", error=error), status_of(error)
    rows = pair.rows()
    last = max(1, -(-len(rows) // PAGE_STEPS))
    page = arguments.count(request.args, "page", 1, last)
    return render_template(
        "compare.html",
        pair=pair,
        rows=rows[(page - 1) * PAGE_STEPS : page * PAGE_STEPS],
        matched=sum(row[0] for row in rows),
        page=page,
        pages=last,
    )


@pages.get("/sql")
def sql() -> ResponseReturnValue:
    store, query, limits = served().store(), request.args.get("q", ""), current_app.config["SQL_LIMITS"]
    result: dict[str, Any] = {}
    if query.strip():
        start = time.monotonic()
        try:
            rows = console.run(store, request.args, limits)
            linked = console.trace_columns(query, rows.columns)
            result = {"rows": rows, "linked": linked, "seconds": time.monotonic() - start}
        except QueryError as error:
            result = {"error": error}
    tables = [(name, list(columns)) for name, columns in groupby(store.schema(), lambda row: row["table"])]
    page = render_template(
        "sql.html",
        query=query,
        parameters=console.parameters(request.args),
        tables=sorted(tables, key=lambda table: table[0].endswith("_history")),
        questions=questions(),
        limits=limits,
        **result,
    )
    return page, 400 if "error" in result else 200


@pages.get("/sql.csv")
def sql_csv() -> Response:
    text = console.as_csv(served().store(), request.args, current_app.config["SQL_LIMITS"])
    return Response(
        text, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=query.csv"}
    )
