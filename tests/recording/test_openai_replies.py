"""`OpenAIModel` makes of a response what the `openai-chat` reader does."""

import pytest

from dotstore import ModelError, OpenAIModel
from reading_samples import THOUGHT, chat, values

COUNTED_APART = {"prompt_tokens": 7, "completion_tokens": 5, "reasoning_tokens": 3, "total_tokens": 15}


@pytest.mark.parametrize(
    "body",
    [
        chat(usage=COUNTED_APART),
        chat({"content": "77", "reasoning_details": [{"type": "reasoning.text", "text": THOUGHT}]}),
        chat({"content": f"{THOUGHT}</think>77"}),
        chat({"content": f"<think>{THOUGHT}</think>77", "reasoning": THOUGHT}),
    ],
)
def test_a_reply_agrees_with_the_trace_of_its_log(server, read, body):
    server.script = [body]
    reply, [trace] = OpenAIModel("m", base_url=server.url)("?"), read([body])
    assert (reply.text, reply.reasoning) == (trace.answer, trace.reasoning) == ("77", THOUGHT)
    names = "input_tokens output_tokens reasoning_tokens finish_reason model"
    assert values(reply, names) == values(trace, names)


def test_tags_that_a_prompt_asked_for_are_left_for_the_users_parser(server):
    server.script = [chat({"content": "<reasoning>why</reasoning>4"})]
    assert OpenAIModel("m", base_url=server.url)("?").text == "<reasoning>why</reasoning>4"


@pytest.mark.parametrize("text", ["", "Half a"])
def test_a_choice_that_ends_in_an_error_is_a_failed_call(server, text):
    server.script = [{"choices": [{"message": {"content": text}, "error": {"message": "Overloaded"}}]}]
    with pytest.raises(ModelError, match="Overloaded"):
        OpenAIModel("m", base_url=server.url)("?")


def test_a_spent_quota_is_not_retried(server):
    server.script = [(429, {"error": {"message": "Over quota", "code": "insufficient_quota"}}), chat()]
    with pytest.raises(ModelError, match="Over quota; the account has no credit left"):
        OpenAIModel("m", base_url=server.url)("?")
    assert len(server.requests) == 1
