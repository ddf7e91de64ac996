import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from reading_samples import row

KEY = "Zq81hush40Xw"
LOGIN = f"https://me:{KEY}@example.org/v1"
NAMES = "token secret OPENAI_KEY azure_ad_token apiKey x-api-key HF_TOKEN ACME_KEY auth"

PLANTED = {
    **{name: {name: KEY} for name in NAMES.split()},
    "list of keys": {"api_keys": [KEY, KEY]},
    "keys by provider": {"api_keys": {"acme": KEY}},
    "credentials": {"credentials": {"user": "me", "pass": KEY}},
    "login": {"base_url": LOGIN},
    "login under any name": {"server": LOGIN},
    "query": {"link": f"https://example.org/v1?alt=sse&key={KEY}"},
    "header pair": {"headers": [["Accept", "*/*"], ["x-api-key", KEY]]},
    "header object": {"sent": [{"name": "Authorization", "value": f"Basic {KEY}"}]},
    "header line": {"headers": f"Accept: */*\r\nAuthorization: Bearer {KEY}"},
    "header lines": {"extra": [f"X-Api-Key: {KEY}"]},
    "cookies": {"headers": f"Cookie: theme=dark; session={KEY}"},
    "arguments": {"argv": ["eval.py", "--api-key", KEY, "--max-tokens", "64"]},
    "joined argument": {"argv": [f"--token={KEY}"]},
    "command": {"command": f"python eval.py --hf_token {KEY} --seed 1"},
    "variable in a command": {"cmd": f"OPENAI_API_KEY={KEY} python eval.py"},
    "curl": {"how": f"curl -u me:{KEY} -H 'api-key: {KEY}' https://example.org"},
    "model_args": {"model_args": f"pretrained=wren,token={KEY},max_tokens=64"},
    "settings as JSON": {"client": json.dumps({"timeout": 5, "auth": {"password": KEY}})},
    "settings as a repr": {"client": f"Client(api_key='{KEY}', timeout=5)"},
    "error": {"last_error": {"message": f"Incorrect API key provided: sk-proj-{KEY}."}},
    "error event": {"event": {"type": "error", "message": f"The key sk-ant-{KEY} has expired."}},
    "shapes in a list": {"keys": [f"sk-{KEY}"], "tokens": [f"ghp_{KEY * 3}"]},
    "other shapes": {"note": f"Tried AIza{KEY * 3}, hf_{KEY * 3} and gsk_{KEY * 4}."},
    "web token": {"note": f"eyJhbGciOiJIUzI1NiJ9.{KEY}.{KEY} has expired"},
    "private key": {"pem": f"-----BEGIN PRIVATE KEY-----\n{KEY}\n-----END PRIVATE KEY-----"},
    "tool arguments": {"tool_calls": [{"function": {"arguments": json.dumps({"input": f"curl {LOGIN}"})}}]},
    "tool result": {"history": [{"role": "tool", "content": f"HOME=/root\nACME_API_KEY={KEY}"}]},
}


@pytest.mark.slow
def test_no_planted_key_reaches_the_store_an_export_or_the_terminal(cli, store, write):
    records = [row(number, **planted) for number, planted in enumerate(PLANTED.values())]
    said = cli("ingest", write(records)).output + cli("export").output
    kept = {name: repr([store.get(id).meta, store.source_record(id)]) for id, name in enumerate(PLANTED, 1)}
    assert [name for name, text in kept.items() if KEY in text or "[redacted]" not in text] == []
    assert KEY not in said


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(PLANTED.keys() - {"credentials", "keys by provider"}))
def test_a_torn_line_keeps_no_key(ingest, scratch_store, name):
    assert ingest(f"{json.dumps(row())}\n{json.dumps(PLANTED[name])[:-1]}\n").rejected == 1
    assert KEY not in repr(scratch_store.sql("select * from rejects"))


@pytest.mark.parametrize(
    "kept",
    [
        {"max_tokens": 64, "max_new_tokens": "1024", "eos_token": "<|endoftext|>", "pad_token": "[PAD]"},
        {
            "top": [{"token": "x86_64bit", "logprob": -0.5}],
            "token": "Therefore",
            "tokens": ["token", "ization"],
        },
        {"secret": "crane", "ANSWER_KEY": "B1C2D3A4", "cache_key": "9f8e7d6c5b4a", "key": "C major"},
        {"repository": "ssh://git@example.org/a.git", "library": "sk-learn and hf_hub_download"},
        {"tools": [{"parameters": {"properties": {"password": {"type": "string"}}}}]},
        {"patch": "password = input()\ntoken = lexer.next_token\nif secret == guess: pass"},
        {"model_args": "pretrained=wren,max_tokens=64,eos_token=</s>"},
        {"last_error": "Invalid API key: please check it. Unexpected token: else"},
    ],
)
def test_what_only_resembles_a_key_is_kept(read, kept):
    assert read([row(extra=kept)])[0].meta["extra"] == kept


def test_prompts_and_replies_are_kept_word_for_word(read):
    words = f'Connect to {LOGIN} with "password": "{KEY}".'
    [trace] = read([{"question": words, "response": words}])
    assert trace.problem == trace.answer == words


@pytest.mark.slow
def test_redacting_takes_one_pass_over_text_made_to_be_slow():
    for piece in ("token=", "api_key=[", "://a", "sk-", "eyJ", '"secret":"', "--key ", "Bearer ", "curl -u "):
        assert dotstore.redact(piece * 50_000 + f" sk-{KEY}").endswith("[redacted]")


PIECES = st.sampled_from([*"=:\"',[]{}@\\ ", "token", "api_key", "://", "?key=", "--", "Bearer", "sk-", KEY])


@given(st.lists(PIECES, max_size=12).map("".join))
def test_any_text_can_be_redacted_and_a_key_after_it_goes(text):
    assert f"{KEY}2" not in dotstore.redact(f"{text}\napi_key={KEY}2")
