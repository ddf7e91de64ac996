from playwright.sync_api import expect

from dotstore import Node, Trace


def label(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("Saved")


def test_a_person_labels_a_filtered_list_by_keyboard(page, site):
    steps = [Node(1, "Start."), Node(2, "Go on."), Node(3, "Stop.")]
    first, second = (site.store.add(Trace(steps, dataset="to label")) for _ in range(2))
    page.goto("/traces?dataset=to+label&unset=correct&sort=id")
    page.locator(".traces .problem a").first.click()
    page.wait_for_url(f"**/traces/{first}?*")
    page.keyboard.press("w")
    expect(page.locator("#saved")).to_have_text("Choose a step first")
    page.keyboard.type("jj")
    label(page, "w")
    page.keyboard.type("tH")
    label(page, "Enter")
    page.keyboard.type("mjust a guess, no <b>proof</b>")
    label(page, "Enter")
    label(page, "x")
    expect(page.locator("#step-2.wrong.t-HYP")).to_contain_text("just a guess, no <b>proof</b>")
    assert "✗ wrong" in page.inner_text("#verdicts")

    page.keyboard.press("n")
    page.wait_for_url(f"**/traces/{second}?*")
    page.fill("[name=author]", "another")
    page.keyboard.press("Enter")
    label(page, "W")
    label(page, "y")
    page.keyboard.press("p")
    page.wait_for_url(f"**/traces/{first}?*")

    def said(trace_id):
        return [(n.name, n.value, n.node_id, n.author) for n in site.store.get(trace_id).annotations]

    assert said(first) == [
        ("first_wrong_step", "2", None, "tester"),
        ("step_type", "HYP", 2, "tester"),
        ("note", "just a guess, no <b>proof</b>", 2, "tester"),
        ("correct", "false", None, "tester"),
    ]
    assert said(second) == [
        ("first_wrong_step", "null", None, "another"),
        ("correct", "true", None, "another"),
    ]
    assert site.store.get(first).graded_by == "annotation"


def test_moving_on_at_once_loses_no_label(page, site):
    first, second = (site.store.add(Trace([Node(1, "Only.")], dataset="in haste")) for _ in range(2))
    page.goto(f"/traces/{second}?list=dataset%3Din+haste")
    page.evaluate(
        "for (const key of 'xn') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    expect(page.locator("h1")).to_have_text(f"Trace {first}")
    assert site.store.get(second).correct is False
