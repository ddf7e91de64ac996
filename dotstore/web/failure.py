"""Errors as pages, or as JSON under /api/."""

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.http import HTTP_STATUS_CODES

from dotstore.errors import DotstoreError, NotFoundError, QueryError, StoreError, UsageError
from dotstore.escape import json_line
from dotstore.web.guard import wants_json
from dotstore.web.served import NoStoreError


def status_of(error: DotstoreError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, UsageError | QueryError):
        return 400
    return 503 if isinstance(error, StoreError | NoStoreError) else 422


def explain(error: DotstoreError | HTTPException) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description
        headers = {name: value for name, value in error.get_headers() if name == "Allow"}
    else:
        status, message, headers = status_of(error), str(error), {}
    if wants_json():
        return Response(json_line({"error": message}) + "\n", status, headers, "application/json")
    if isinstance(error, NoStoreError) and request.endpoint != "pages.sql_csv":
        return render_template("no_store.html", message=message), 200 if request.path == "/" else status
    return render_template("error.html", title=HTTP_STATUS_CODES[status], message=message), status, headers
