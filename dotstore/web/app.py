"""The Flask application."""

from flask import Flask
from werkzeug.exceptions import HTTPException

from dotstore.errors import DotstoreError
from dotstore.escape import cell_text
from dotstore.model.trace import FIELDS
from dotstore.web import listing, palette, ranking, typeset, wording
from dotstore.web.api import api
from dotstore.web.console import SqlLimits
from dotstore.web.failure import explain
from dotstore.web.guard import Guard
from dotstore.web.hosts import Access
from dotstore.web.pages import pages
from dotstore.web.served import ServedStore
from dotstore.web.trace_pages import trace_pages
from dotstore.wording import clipped, plural


def create_app(served: ServedStore, access: Access, limits: SqlLimits, author: str | None = None) -> Flask:
    """With an `author`, visitors can record annotations, by default under that name."""
    app = Flask(__name__)
    app.extensions["dotstore"] = served
    app.config["SQL_LIMITS"] = limits
    app.config["AUTHOR"] = author
    app.jinja_options = {"finalize": wording.visible, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(
        brief=wording.brief,
        cell=cell_text,
        cut=clipped,
        number="{:,}".format,
        percent="{:.0%}".format,
        plural=plural,
        pretty=wording.pretty,
        short_answer=typeset.short_answer,
        typeset=typeset.typeset,
        type_class=palette.type_class,
    )
    app.jinja_env.globals.update(
        link=wording.link,
        here=wording.here,
        question_link=wording.question_link,
        step_address=wording.step_address,
        curve=ranking.curve,
        known_figures=ranking.known_figures,
        palette=palette,
        FIELDS=FIELDS,
    )
    Guard(app, access, queries={*listing.CHOICES, "list", "a", "b", "n"})
    app.register_blueprint(pages)
    app.register_blueprint(trace_pages)
    app.register_blueprint(api)
    app.register_error_handler(DotstoreError, explain)
    app.register_error_handler(HTTPException, explain)
    return app
