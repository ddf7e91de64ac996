import re

import pytest

from dotstore.web.hosts import Access


@pytest.fixture
def editor(explore, store, url):
    store.add(["One.", "Two."])
    return explore(url, author="me")


def key_of(client, **headers):
    return re.search(r'name="form_key" value="([^"]+)"', client.get("/traces/1", headers=headers).text)[1]


def test_without_the_flag_nothing_is_written(explore, store, url):
    store.add("One.")
    client = explore(url, access=Access(token="secret"))
    client.post("/login", data={"token": "secret"})
    assert 'id="labelling"' not in client.get("/traces/1").text
    response = client.post("/traces/1/annotations", data={"label": "wrong", "form_key": key_of(client)})
    assert (response.status_code, "--edit" in response.text) == (403, True)
    assert store.get(1).annotations == ()


def test_a_write_needs_the_pages_key_and_the_explorers_own_origin(editor, store):
    form = {"label": "wrong", "form_key": key_of(editor)}
    elsewhere = [{"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}, {"Origin": "http://localhost:3000"}]
    for data, headers in [
        ({"label": "wrong"}, {}),
        (form | {"form_key": "x"}, {}),
        *((form, h) for h in elsewhere),
    ]:
        assert editor.post("/traces/1/annotations", data=data, headers=headers).status_code == 403
    assert editor.get("/traces/1/annotations", query_string=form).status_code == 405
    assert store.get(1).annotations == ()
    assert editor.post("/traces/1/annotations", data=form).status_code == 303
    assert (store.get(1).correct, store.get(1).annotations[0].author) == (False, "me")


def test_a_label_that_makes_no_sense_is_refused(editor, store):
    key = key_of(editor)
    for form in [
        {"label": "reward"},
        {"label": "first_wrong"},
        {"label": "first_wrong", "step": 3},
        {"label": "step_type", "step": 1, "step_type": "two words"},
        {"label": "note", "note": " "},
        {"label": "correct", "author": "log:file"},
    ]:
        assert editor.post("/traces/1/annotations", data=form | {"form_key": key}).status_code == 400, form
    assert store.get(1).annotations == ()


def test_an_author_needs_the_flag(cli):
    assert "--edit" in cli("serve", "--author", "me", code=2).stderr
