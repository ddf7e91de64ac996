"""What holds for every page, and the overview, the list and SQL."""

from contextlib import closing
from urllib.parse import urlencode

from playwright.sync_api import expect


def test_markup_in_a_trace_stays_text_even_without_the_policy(visit, site, markup):
    graph, chain = site.ids["hostile graph"], site.ids["hostile chain"]
    paths = [
        "/",
        "/traces?sort=id&per_page=2",
        "/traces?q=script",
        "/episodes",
        f"/compare?a={graph}&b={chain}",
    ]
    paths += [f"/traces/{chain}?step=1", f"/traces/{graph}?step=2", f"/traces/{graph}/similar"]
    paths += [
        "/sql?q=select+*+from+nodes+order+by+trace_id+limit+5",
        f"/problems/{site.store.get(chain).problem_key}",
    ]
    paths += ["/episode?" + urlencode({"name": markup})]
    with closing(visit(bypass_csp=True)) as context:
        page = context.new_page()
        for path in paths:
            page.goto(path)
            assert markup[:40] in page.locator("main").text_content(), path
            assert page.locator("main script, main img").count() == 0, path
            assert page.evaluate("window.broken") is None, path


def test_pages_fit_a_phone_and_follow_the_colour_scheme(page, site):
    page.set_viewport_size({"width": 380, "height": 700})
    ids, key = site.ids, site.store.get(site.ids["right"]).problem_key
    paths = ["/", "/traces", f"/traces/{ids['tree']}", f"/traces/{ids['maths']}", f"/problems/{key}"]
    paths += [
        "/episode?name=run/1",
        f"/compare?a={ids['right']}&b={ids['wrong']}",
        "/sql?q=select+*+from+traces",
    ]
    for path in paths:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, path
    reds = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        reds.append(page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"))
    assert reds[0] > 200 > 50 > reds[1]


def test_the_overview_ranks_every_model_by_any_figure(page):
    page.goto("/")
    names = page.locator("#models tbody th")
    assert {f"small-{n}" for n in range(13)} < set(names.all_inner_texts())
    for heading, first in [("Backtracks", "zigzag"), ("Steps", "lengthy"), ("Accuracy", "sure")]:
        page.click(f"#models th >> text={heading}")
        expect(names.first).to_have_text(first)
    page.click("#models th >> text=Overthinking")
    expect(page.locator("[aria-sort=descending]")).to_contain_text("Overthinking")
    column = page.locator("#models thead th").all_inner_texts().index("Overthinking ↓") + 1
    shares = [
        int(text[:-1]) for text in page.locator(f"#models td:nth-child({column})").all_inner_texts() if text
    ]
    assert shares == sorted(shares, reverse=True) != sorted(shares)


def test_the_overview_follows_a_run_over_its_checkpoints(page):
    page.goto("/")
    chart = page.locator("#runs figure", has_text="Accuracy")
    assert "0% → 100%" in chart.inner_text()
    chart.locator("circle").last.click()
    expect(page.locator("h1")).to_have_text("1 trace")
    assert "checkpoint=20" in page.url


def test_a_killed_ingest_is_not_shown_as_running(page):
    page.goto("/")
    assert page.locator("tr", has_text="cut-short").locator(".tag.bad").inner_text() == "killed"


def test_search_finds_whole_words_of_a_problem(page):
    for words, count in [
        ("age", "1 trace"),
        ('"age"', "1 trace"),
        ("aver*", "1 trace"),
        ("verage", "0 traces"),
    ]:
        page.goto("/traces?" + urlencode({"q": words}))
        assert page.inner_text("h1") == count, words


def test_a_partial_count_says_so(page):
    page.goto("/traces?q=filler")
    assert page.inner_text("h1").startswith("At least ")


def test_the_form_filters_by_finding_and_is_in_step_after_back(page):
    page.goto("/traces")
    page.select_option("[name=finding]", "doubt")
    with page.expect_navigation():
        page.press("[name=q]", "Enter")
    assert (page.url.partition("?")[2], page.inner_text("h1")) == ("finding=doubt", "1 trace")
    page.go_back()
    expect(page.locator("[name=finding]")).to_have_value("")


def test_an_unknown_argument_is_passed_over(page):
    page.goto("/traces?model=zigzag&utm_source=chat")
    assert page.inner_text("h1") == "1 trace"


def test_a_new_parameter_gets_its_box_at_once_and_may_stay_blank(page):
    page.goto("/sql")
    page.fill("textarea", "select 'a' || :suffix as word, ':no' as other -- :nor")
    assert page.locator("#parameters label").all_inner_texts() == [":suffix"]
    with page.expect_navigation():
        page.press("textarea", "Control+Enter")
    with page.expect_download() as download:
        page.click("text=Download CSV")
    assert download.value.path().read_text().split() == ["word,other", "a,:no"]


def test_only_a_traces_id_links_to_a_trace(page, site):
    tree = site.ids["tree"]
    query = f"""select s.id, t.id, t.node_count as longest_trace from sources s join traces t on t.id = {tree}
                order by 1 limit 1"""
    page.goto("/sql?" + urlencode({"q": query}))
    assert page.locator(".result a").all_inner_texts() == [str(tree)]
    page.click(".result a")
    expect(page.locator("h1")).to_have_text(f"Trace {tree}")
