"""Logging in and out, and what a page of another site can do."""

from contextlib import closing, contextmanager

from playwright.sync_api import expect

from loopback import LoopbackServer, QuietHandler


@contextmanager
def another_site(html):
    """Named localhost, which to a browser is another site than the explorer's 127.0.0.1."""

    class Page(QuietHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html.encode())

    with LoopbackServer(Page).running() as server:
        yield f"http://localhost:{server.server_port}"


def test_another_site_can_link_but_neither_read_nor_write(visit, site):
    trace, query = f"{site.address}traces/{site.ids['tree']}", f"{site.address}sql?q=select+6*7"
    html = f"""<iframe src="{query}"></iframe><a href="{query}">query</a> <a href="{trace}?utm_source=x">trace</a>
        <form method="post" action="{trace}/annotations"><button name="label" value="wrong">send</button></form>"""
    with another_site(html) as elsewhere, closing(visit()) as context:
        page = context.new_page()
        page.goto(elsewhere)
        assert page.frames[1].locator(".result").count() == 0
        assert page.evaluate("url => fetch(url).then(() => 'read', () => 'refused')", query) == "refused"
        for link, heading in [
            ("trace", f"Trace {site.ids['tree']}"),
            ("send", "Forbidden"),
            ("query", "from outside"),
        ]:
            page.goto(elsewhere)
            page.click(f"text={link}")
            expect(page.locator("h1")).to_contain_text(heading)
        page.click("text=Continue")
        assert page.inner_text(".result td") == "42"
    assert site.store.get(site.ids["tree"]).annotations == ()


def test_the_token_is_asked_for_once_and_again_after_logging_out(browser, site):
    seen = []
    with closing(browser.new_context(base_url=site.address)) as context:
        page = context.new_page()
        page.on("request", lambda request: seen.append(request.url + str(request.headers)))
        page.goto(f"/traces/{site.ids['tree']}?step=2")
        page.fill("[name=token]", site.token)
        page.press("[name=token]", "Enter")
        expect(page.locator(".step.chosen > a")).to_have_text("2")
        page.goto("/login")
        assert page.inner_text("h1") == "Overview"

        cookies = context.cookies()
        page.click("text=Log out")
        expect(page.locator("[name=token]")).to_be_visible()
        context.add_cookies(cookies)
        assert page.goto("/traces").status == 401
    assert site.token not in "".join(seen)
