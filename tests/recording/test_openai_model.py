import base64
import socket
import traceback

import pytest

import dotstore
from dotstore import ModelError, OpenAIModel, Prompt, Reply

KEY = "k3y-0f-the-test-5uite"


def completion(content="4", finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 7, "completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 3}}
    return {"object": "chat.completion", "model": "m-2", "choices": [choice], "usage": usage}


def test_a_call_sends_its_settings_and_returns_text_reasoning_and_usage(server):
    server.script = [completion(reasoning_content="2 and 2")]
    model = OpenAIModel("m", base_url=server.url, api_key=KEY, temperature=0.7, extra_body={"top_k": 3})
    tokens = {"input_tokens": 7, "output_tokens": 5, "reasoning_tokens": 3}
    assert model("2 + 2?") == Reply(
        "4", "2 and 2", **tokens, finish_reason="stop", model="m-2", temperature=0.7
    )
    assert server.requests == [
        {
            "path": "/v1/chat/completions",
            "key": f"Bearer {KEY}",
            "model": "m",
            "messages": [{"role": "user", "content": "2 + 2?"}],
            "temperature": 0.7,
            "top_k": 3,
        }
    ]


THINKING_PART = {"type": "thinking", "thinking": [{"type": "text", "text": "why"}]}


@pytest.mark.parametrize(
    ("body", "text", "reasoning"),
    [
        (completion(reasoning="why", reasoning_content=None), "4", "why"),
        (completion("<think>\nwhy\n</think>\n<answer>4</answer>"), "<answer>4</answer>", "why"),
        (completion("why</think>\n\n4"), "4", "why"),
        (completion("<think>cut off", "length"), "", "cut off"),
        (completion("End with </think> there."), "End with </think> there.", None),
        (completion([THINKING_PART, {"type": "text", "text": "4"}]), "4", "why"),
        (completion(None, "length", reasoning_content="why"), "", "why"),
        (completion(None, refusal="No."), "No.", None),
        (completion(""), "", None),
        ({"choices": []}, "", None),
    ],
)
def test_reasoning_is_found_wherever_a_server_puts_it(server, body, text, reasoning):
    server.script = [body]
    reply = OpenAIModel("m", base_url=server.url)([{"role": "user", "content": "?"}])
    assert (reply.text, reply.reasoning) == (text, reasoning)


def test_an_empty_reply_makes_no_thought_but_its_reasoning_and_cost_are_stored(server, scratch):
    server.script = [completion(None, "length", reasoning="all of it"), completion(reasoning="brief")]
    with scratch.record() as run:
        run.generate(run.add("2 + 2?"), Prompt(OpenAIModel("m", base_url=server.url), str), samples=2)
    trace = scratch.get(run.trace_id)
    assert [node.text for node in trace.nodes] == ["2 + 2?", "4"]
    assert trace.nodes[1].meta["calls"][0]["reasoning"] == "brief"
    assert trace.meta["other_calls"][0]["reasoning"] == "all of it"
    assert (trace.model, trace.input_tokens, trace.output_tokens) == ("m-2", 14, 10)


def test_a_model_called_directly_by_an_operation_is_recorded_and_budgeted(server, run):
    server.script = [completion(), completion("")]
    plan = dotstore.Controller(max_calls=2, workers=1)
    plan.start.generate(OpenAIModel("m", base_url=server.url), samples=5)
    plan.run(run, "2 + 2?")
    trace = run.trace()
    assert [node.text for node in trace.nodes] == ["2 + 2?", "4"]
    assert (len(server.requests), trace.output_tokens, trace.finish_reason) == (2, 10, "budget")


def test_rate_limits_and_time_outs_are_retried(server):
    server.script = ["hang", (429, {}), (503, ""), completion()]
    assert OpenAIModel("m", base_url=server.url, timeout=1)("?").text == "4"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((429, {"error": {"message": "slow\ndown"}}), "HTTP 429: slow down; raise max_retries"),
        ((404, "not found"), "HTTP 404: not found; check the model's name"),
        ("hang", "timed out; raise timeout"),
        ("<html>Sign in</html>", "not a chat completion: <html>Sign in"),
        ("", r"not a chat completion: \(empty\)"),
        ({"error": {"message": "no credit"}}, "no credit"),
    ],
)
def test_a_failed_call_is_one_line_that_names_the_server(server, answer, message):
    server.script = [answer]
    model = OpenAIModel("m", base_url=server.url, max_retries=0, timeout=0.1 if answer == "hang" else 20)
    with pytest.raises(ModelError, match=rf"^m at http://127\.0\.0\.1:\d+: .*{message}"):
        model("?")


def test_a_server_that_is_not_listening_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = OpenAIModel("m", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1", max_retries=0)
        with pytest.raises(ModelError, match="cannot connect"):
            model("?")


def test_keys_reach_neither_the_journal_nor_the_store_nor_a_traceback(server, scratch, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "from-the-environment-1")
    login = base64.b64encode(b"me:pa55/word").decode()
    secrets = [KEY, "pa55/word", "pa55%2Fword", login, "header-value-9", "from-the-environment-1", "in-meta"]
    url = server.url.replace("//", "//me:pa55%2Fword@")
    model = OpenAIModel("m", base_url=url, api_key=KEY, extra_headers={"X-Api-Key": "header-value-9"})
    echo = " ".join(secrets[:-1])
    server.script = [completion(echo, reasoning=echo), (401, {"error": {"message": echo}})]

    with scratch.record(meta={"api_key": "in-meta", "url": url, "model": repr(model)}) as run:
        root = run.add({"config": echo, KEY: 1})
        with pytest.raises(ModelError, match="HTTP 401") as caught:
            run.generate(root, Prompt(model, str), samples=2)
        journal = scratch.recover().running[0].read_text()
    stored = repr(scratch.get(run.trace_id))
    shown = "".join(traceback.format_exception(caught.value))
    assert "HTTP 401: [redacted]" in journal
    assert [secret for secret in secrets if secret in journal + stored] == []
    assert [secret for secret in secrets[:-1] if secret in shown] == []


def test_another_clients_error_is_stored_without_what_looks_like_a_key(scratch):
    said = "GET https://u:hunter2@host/v1?key=abc with Bearer xyz, {'api_key': 'q'}: bad key sk-proj-AbCdEfGh"
    with pytest.raises(OSError, match="hunter2"), scratch.record() as run:
        raise OSError(said)
    assert scratch.get(run.trace_id).meta["error"] == (
        "OSError: GET https://[redacted]@host/v1?key=[redacted] with Bearer [redacted], "
        "{'api_key': '[redacted]'}: bad key [redacted]"
    )


def test_a_placeholder_key_stays_readable_in_thoughts(server, run):
    OpenAIModel("m", base_url=server.url, api_key="ollama")
    run.add("ollama says the password: swordfish")
    assert run.trace().nodes[0].text == "ollama says the password: swordfish"


def test_a_client_of_your_own_is_used(server):
    import openai

    server.script = [completion()]
    assert OpenAIModel("m", client=openai.OpenAI(base_url=server.url, api_key=KEY))("?").text == "4"


@pytest.mark.parametrize("settings", [{"stream": True}, {"n": 3}, {"base_url": "127.0.0.1:8000"}])
def test_settings_that_cannot_work_are_refused_before_any_call(server, settings):
    with pytest.raises(dotstore.UsageError):
        OpenAIModel("m", **{"base_url": server.url, **settings})
