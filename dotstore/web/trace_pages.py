"""The routes of one trace: its page, its source, its like, and the labels that people give it."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl

from flask import Blueprint, abort, current_app, redirect, render_template, request
from flask.typing import ResponseReturnValue

from dotstore.web import arguments, comparison, episode, labelling, listing
from dotstore.web.drawing import draw
from dotstore.web.node_page import NodePage, classifier_of
from dotstore.web.served import served
from dotstore.web.wording import link, pretty

trace_pages = Blueprint("trace", __name__, url_prefix="/traces/<reference>")

_SOURCE_CHARACTERS = 1_000_000


@trace_pages.get("")
def trace(reference: str) -> str:
    store, args = served().store(), request.args
    trace_id = store.resolve(reference)
    found = store.get(trace_id)
    view = NodePage(found, classifier_of(store, found), args)
    filters, in_list = dict(parse_qsl(args.get("list", ""))), None
    if filters or current_app.config["AUTHOR"]:
        in_list = listing.place_in_list(store, trace_id, filters)
        if args.get("after"):  # Its label may have taken that trace off the list.
            in_list["previous"] = arguments.integer("after", args["after"])
    return render_template(
        "trace.html",
        trace=found,
        view=view,
        drawing=draw(view),
        system=episode.system_prompt(found),
        in_episode=episode.place_in_episode(store, found),
        in_list=in_list,
        **listing.provenance(store, found),
    )


@trace_pages.get("/similar")
def similar(reference: str) -> str:
    found = served().store().get(reference)
    rows = comparison.similar_to(served(), found, request.args)
    return render_template("similar.html", trace=found, rows=rows)


@trace_pages.get("/source")
def source(reference: str) -> str:
    store = served().store()
    found = store.get(reference)
    if (record := store.source_record(reference)) is None:
        abort(404, f"Trace {found.id} was not read from a log, so it has no source record.")
    if len(record) <= _SOURCE_CHARACTERS:
        with suppress(ValueError, RecursionError):
            record = pretty(json.loads(record))
    origin = listing.provenance(store, found)["origin"]
    return render_template("source.html", trace=found, record=record, origin=origin, most=_SOURCE_CHARACTERS)


@trace_pages.post("/annotations")
def annotate(reference: str) -> ResponseReturnValue:
    if not (author := current_app.config["AUTHOR"]):
        abort(403, "This explorer is read-only: start it with `dotstore serve --edit` to record annotations.")
    store = served().store()
    trace_id = store.resolve(reference)
    labelling.record(store, trace_id, request.form, author)
    back = request.args.to_dict() | {"step": request.form.get("step")}
    return redirect(link(f"/traces/{trace_id}", **back) + "#recorded", 303)
