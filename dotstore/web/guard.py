"""What every request must pass, and the headers on every response."""

import hmac
import re
import secrets
from collections.abc import Collection
from urllib.parse import quote, urlsplit

from flask import Flask, Response, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from dotstore.web.hosts import Access

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
# A browser takes `//name` and `/\name` for another site, and drops tabs and newlines before it looks.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def wants_json() -> bool:
    return request.path == "/api" or request.path.startswith("/api/")


class Guard:
    def __init__(self, app: Flask, access: Access, queries: Collection[str]) -> None:
        """`queries` are the arguments that set the database to work, which another site's link may not do unasked."""
        self._access, self._queries = access, queries
        # Browsers send a cookie to every port of a host, so it holds one of these and never the token.
        self._sessions: set[str] = set()
        # Every form that changes something sends this back. Other sites cannot read it from a page.
        self._form_key = app.jinja_env.globals["form_key"] = secrets.token_urlsafe(32)
        app.before_request(self._check)
        app.after_request(_add_headers)
        if access.token:
            app.add_url_rule("/login", "login", self._log_in, methods=["GET", "POST"])
            app.add_url_rule("/logout", "logout", self._log_out, methods=["POST"])

    def _check(self) -> ResponseReturnValue | None:
        if not self._access.answers_to(request.headers.get("Host", "")):
            refusal = (
                "This explorer does not answer to that host name: use its printed address, or --allow-host.\n"
            )
            return Response(refusal, 400, mimetype="text/plain")
        if request.endpoint == "static":
            return None
        g.logged_in = request.cookies.get(_cookie_name()) in self._sessions
        has_query = any(name in self._queries for name in request.args)
        if _is_from_elsewhere(has_query):
            if not _is_a_followed_link():
                abort(403, "Other sites may not use this explorer.")
            if wants_json() or has_query:
                return render_template("confirm.html", target=_own_path(_here())), 403
        if self._access.token and request.endpoint not in ("login", "logout") and not self._is_known():
            if wants_json():
                abort(401, "Send the token as `Authorization: Bearer TOKEN`.")
            return render_template("login.html", target=_here() if request.method == "GET" else "/"), 401
        changes = request.method == "POST" and request.endpoint not in (None, "login")
        if changes and not _same(request.form.get("form_key", ""), self._form_key):
            abort(403, "This form is not from the explorer as it now runs: reload its page.")
        if any("\0" in value for _, value in request.args.items(multi=True)):
            abort(400, "The address holds a NUL character.")
        return None

    def _is_known(self) -> bool:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _same(token.strip(), self._access.token)
        return bool(g.logged_in)

    def _log_in(self) -> ResponseReturnValue:
        if request.method != "POST":
            return redirect("/", 303) if g.logged_in else render_template("login.html", target="/")
        target = _own_path(request.form.get("next", ""))
        if not _same(request.form.get("token", "").strip(), self._access.token):
            return render_template("login.html", target=target, wrong=True), 401
        response = redirect(target, 303)
        secure = request.headers.get("Origin", "").startswith("https:")
        self._sessions.add(session := secrets.token_urlsafe(32))
        # Lax, so that a link from another site opens without the token. `_check` limits what such a link may do.
        response.set_cookie(_cookie_name(), session, httponly=True, samesite="Lax", secure=secure)
        return response

    def _log_out(self) -> ResponseReturnValue:
        self._sessions.discard(request.cookies.get(_cookie_name(), ""))
        response = redirect("/login", 303)
        response.delete_cookie(_cookie_name())
        return response


def _same(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _cookie_name() -> str:
    """With the port, so that two explorers on one machine do not log each other out."""
    return f"dotstore-{request.environ['SERVER_PORT']}"


def _here() -> str:
    query = quote(request.query_string, safe="%&=+")
    return quote(request.path) + (f"?{query}" if query else "")


def _own_path(target: str) -> str:
    return target if _OWN_PATH.fullmatch(target) else "/"


def _is_from_elsewhere(has_query: bool) -> bool:
    """`same-site` counts as elsewhere, since that is what another port on localhost is."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    source = request.headers.get("Origin") or request.headers.get("Referer")
    if source is None:
        # Over plain HTTP a browser sends no Sec-Fetch-Site, and a page can withhold its Referer.
        return has_query and _cookie_name() in request.cookies
    try:
        return urlsplit(source).netloc.lower() != request.headers["Host"].lower()
    except ValueError:
        return True


def _is_a_followed_link() -> bool:
    """Whether the answer goes to a window of its own, out of the linking page's reach."""
    headers = request.headers
    if request.method != "GET" or "Origin" in headers:
        return False
    if "Sec-Fetch-Dest" in headers:
        return headers["Sec-Fetch-Dest"] == "document"
    return "text/html" in headers.get("Accept", "")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "private, no-cache"
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
