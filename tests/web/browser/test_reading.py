"""Reading a trace, a problem, an episode and a pair of traces."""

import pytest
from playwright.sync_api import expect


def rows(page, state):
    return [int(text) for text in page.locator(f".step.{state} > a").all_text_contents()]


def press(page, key, chosen):
    page.keyboard.press(key)
    expect(page.locator(".step.chosen[aria-current] > a")).to_have_text(str(chosen))
    expect(page.locator(".step.chosen")).to_be_in_viewport()


def test_a_trace_opens_on_its_outline_with_candidates_and_wrong_steps_marked(page, read_trace):
    read_trace("maths")
    titles = page.locator(".segment > summary > b").all_text_contents()
    assert (titles, page.locator(".step:visible").count()) == (
        ["setup", "attempt 1", "attempt 2", "check"],
        0,
    )
    abandoned = page.locator(".segment", has_text="abandoned")
    assert abandoned.locator("summary .candidate.bad").inner_text() == "✗ 70"
    assert page.locator("summary .candidate.good mfrac").count() == 1
    abandoned.locator("summary > b").click()
    assert (page.locator(".step:visible").count(), rows(page, "wrong")) == (30, [30])
    for visible in (90, 0):
        page.keyboard.press("o")
        expect(page.locator(".step:visible")).to_have_count(visible)


def test_keys_and_the_legend_jump_to_the_next_of_a_kind(page, read_trace):
    read_trace("maths")
    for key, chosen in [("c", 30), ("c", 75), ("f", 76), ("C", 75), ("c", 30)]:
        press(page, key, chosen)
    page.click("#jumps >> text=candidate")
    assert rows(page, "chosen") == [75]
    read_trace("long")
    for chosen in (102, 504, 1002):
        press(page, "b", chosen)


def test_maths_and_markdown_are_typeset_with_the_raw_text_a_click_away(page, read_trace):
    read_trace("maths", "?step=1")
    press(page, "j", 2)
    step = page.locator("#step-2 .words")
    top, bottom = (part.bounding_box()["y"] for part in step.locator("mfrac > *").all())
    assert top < bottom
    assert (step.locator("strong").inner_text(), "<b>$5</b>" in step.inner_text()) == ("half", True)
    page.click("text=Raw text")
    expect(step).to_have_text(r"Take **half** of $\frac{a}{b}$, for <b>$5</b>.")
    assert rows(page, "chosen") == [2]


def test_a_trace_shows_its_system_prompt_and_its_source_record(page, site):
    [trace_id] = site.store.ids("model = 'prompted'")
    page.goto(f"/traces/{trace_id}")
    page.click("text=System prompt")
    assert page.inner_text(".system p") == "Answer in few words."
    page.click("text=Source record")
    expect(page.locator("pre")).to_contain_text("<think>Think.</think>Because.")


def test_the_map_of_a_long_trace_hides_no_backtrack(page, read_trace):
    read_trace("long")
    marks = page.locator(".map a:has(.t-BCK)")
    assert [int(mark.get_attribute("data-step")) for mark in marks.all()] == [102, 504, 1002]
    marks.nth(1).click()
    assert rows(page, "chosen") == [504]


def test_choosing_a_step_lights_what_it_needs_and_what_uses_it(page, read_trace):
    read_trace("tree")
    page.click(".graph .node[data-step='2']")
    assert (rows(page, "needed"), rows(page, "chosen")) == ([1], [2])
    assert page.locator("#inspector .mention b").all_inner_texts() == ["1", "3", "20"]
    assert page.locator(".edge.needed").get_attribute("data-src") == "1"
    assert page.url.endswith("?step=2")


def test_a_step_on_another_page_is_one_click_away(page, read_trace):
    read_trace("long", "?step=1002")
    page.click("#inspector [data-step='3']")
    expect(page.locator(".step.chosen > a")).to_have_text("3")


def test_the_dependency_box_gives_its_entries_whole(page, read_trace):
    read_trace("maths", "?step=85")
    entry = page.locator("#inspector [data-step='12'] .words")
    assert entry.inner_text().endswith("to its end.")
    assert entry.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")


def test_back_after_following_a_dependency_returns_to_the_step(page, read_trace):
    read_trace("maths", "?step=85")
    page.click("#inspector [data-step='12']")
    assert rows(page, "chosen") == [12]
    page.go_back()
    expect(page.locator(".step.chosen > a")).to_have_text("85")
    expect(page.locator("#step-85")).to_be_in_viewport()


def test_a_link_in_a_long_list_of_findings_brings_its_step_into_view(page, read_trace):
    read_trace("maths")
    page.click(".findings summary")
    page.click(".findings [data-step='31']")
    expect(page.locator("#step-31.chosen")).to_be_in_viewport()


def test_j_starts_from_what_is_in_view_and_crosses_pages(page, read_trace):
    read_trace("maths")
    page.keyboard.press("o")
    page.evaluate("document.getElementById('step-50').scrollIntoView()")
    press(page, "j", 50)
    read_trace("long", "?step=1001")
    press(page, "k", 1000)
    press(page, "j", 1001)


def test_the_keyboard_moves_among_steps_and_unfolding_keeps_the_chosen_one(page, read_trace):
    read_trace("tree")
    for key, chosen in [
        ("j", [1]),
        ("ArrowDown", [2]),
        ("j", [3]),
        ("j", [3]),
        ("Escape", []),
        ("j", [1]),
        ("j", [2]),
    ]:
        page.keyboard.press(key)
        assert rows(page, "chosen") == chosen
    page.locator(".fold").first.press("Enter")
    expect(page.locator(".graph .node.pruned")).to_have_count(10)
    expect(page.locator(".step[aria-current] > a")).to_have_text("2")
    press(page, "j", 3)
    page.click("text=Unfold pruned branches")
    expect(page.locator(".graph .node.pruned")).to_have_count(11)
    assert rows(page, "chosen") == [3]


def test_an_inferred_status_says_so_and_names_its_critic(page, read_trace):
    read_trace("critique")
    assert page.locator(".status").all_inner_texts() == [
        "✗ invalidated by step 2, inferred by dot",
        "✓ validated",
    ]
    assert page.locator(".graph .mark").all_text_contents() == ["(✗ invalidated)", "✓ validated"]
    page.click(".status.inferred a")
    assert rows(page, "chosen") == [2]


def test_a_trees_solution_is_never_folded_away(page, read_trace):
    read_trace("wide tree")
    assert page.locator(".graph .node").evaluate_all("all => all.map(n => +n.dataset.step)") == [1, 2, 39, 40]
    press(page, "a", 40)
    assert page.locator(".edge.needed").count() == 2


def test_a_large_tree_zooms(page, read_trace):
    read_trace("wide tree", "?pruned=show")
    picture, pane = page.locator(".layers"), page.locator("#graph")
    page.click("text=Fit")
    fitted = picture.bounding_box()["height"]
    assert fitted <= pane.bounding_box()["height"]
    page.keyboard.press("+")
    assert picture.bounding_box()["height"] == pytest.approx(1.4 * fitted, rel=0.02)


def test_a_problem_shows_its_samples_together(page, read_trace, site):
    read_trace("right")
    page.click("text=Same problem")
    expect(page.locator(".samples .outline")).to_have_count(3)
    answers, rates = (
        page.locator(f"#{name} tbody tr").all_inner_texts() for name in ("answers", "pass-rates")
    )
    assert [row.split()[:4] for row in answers] == [["72", "2", "✓", "2"], ["70", "1", "✗", "1"]]
    assert [(row.split()[0], row.split()[-1]) for row in rates] == [("sure", "100%"), ("unsure", "50%")]
    page.check(f"[name=a][value='{site.ids['also right']}']")
    page.click("text=Compare A with B")
    expect(page.locator(".side .heading h2")).to_have_text(
        [f"Trace {site.ids[n]}" for n in ("also right", "wrong")]
    )


def test_an_episode_reads_from_top_to_bottom_and_a_turn_links_to_its_neighbours(page, site):
    page.goto("/episodes")
    page.click("text=Mend the build.")
    expect(page.locator(".thought")).to_have_text(["Look first.", "Try it.", "Give up."])
    assert page.locator(".asked").count() == 1
    failed = page.locator(".call.failed")
    assert (failed.locator("dd").inner_text(), failed.locator("pre").is_visible()) == ("make", False)
    failed.locator("summary").click()
    assert "no rule for target" in failed.locator("pre").inner_text()
    page.click("text=Turn 2")
    page.wait_for_url(f"**/traces/{site.ids['turn 2']}")
    page.keyboard.press("[")
    page.wait_for_url(f"**/traces/{site.ids['turn 1']}")
    page.click("text=Turn 1 of 3")
    expect(page.locator("#turn-1")).to_be_in_viewport()


def test_compare_marks_a_differing_number_jumps_to_it_and_gives_whole_answers(page, site):
    page.goto(f"/compare?a={site.ids['right']}&b={site.ids['wrong']}")
    assert page.locator(".sign").all_inner_texts() == ["=", "≠", "≠"]
    assert [text.strip() for text in page.locator("#line-2 mark").all_inner_texts()] == ["72", "70"]
    for answer in page.locator(".answer .words").all():
        assert answer.evaluate("e => e.scrollHeight <= e.clientHeight && e.clientHeight > 500")
    expect(page.locator("#line-2")).not_to_be_in_viewport()
    page.click("text=Where they part")
    expect(page.locator("#line-2:target")).to_be_in_viewport()


def test_compare_keeps_the_shape_of_trees(page, site):
    page.goto(f"/compare?a={site.ids['tree']}&b={site.ids['wide tree']}")
    assert page.locator(".tree .layers").count() == 2
    deepest = page.locator(".branch", has_text="kept 3")
    assert (deepest.locator(".indent").get_attribute("title"), "under 2" in deepest.inner_text()) == (
        "Depth 2",
        True,
    )
