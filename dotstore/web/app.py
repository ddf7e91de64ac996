"""The Flask application."""

from flask import Flask
from werkzeug.exceptions import HTTPException

from dotstore.errors import DotstoreError
from dotstore.escape import cell_text
from dotstore.model.trace import FIELDS
from dotstore.web import palette, wording
from dotstore.web.api import api
from dotstore.web.console import SqlLimits
from dotstore.web.failure import explain
from dotstore.web.guard import Guard
from dotstore.web.hosts import Access
from dotstore.web.pages import pages
from dotstore.web.served import ServedStore
from dotstore.wording import clipped, plural


def create_app(served: ServedStore, access: Access, limits: SqlLimits) -> Flask:
    app = Flask(__name__)
    app.extensions["dotstore"] = served
    app.config["SQL_LIMITS"] = limits
    app.jinja_options = {"finalize": wording.visible, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(
        brief=wording.brief,
        cell=cell_text,
        cut=clipped,
        number="{:,}".format,
        percent="{:.0%}".format,
        plural=plural,
        type_class=palette.type_class,
    )
    app.jinja_env.globals.update(
        link=wording.link,
        here=wording.here,
        question_link=wording.question_link,
        palette=palette,
        FIELDS=FIELDS,
    )
    Guard(app, access)
    app.register_blueprint(pages)
    app.register_blueprint(api)
    app.register_error_handler(DotstoreError, explain)
    app.register_error_handler(HTTPException, explain)
    return app
