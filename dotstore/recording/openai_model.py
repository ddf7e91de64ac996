"""A model behind the Chat Completions API: OpenAI, vLLM, Ollama, llama.cpp and the like."""

import base64
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, cast
from urllib.parse import parse_qsl, unquote, urlsplit

from dotstore.errors import ReadError, UsageError, import_extra
from dotstore.hooks.reader import Reader, Record, Sample
from dotstore.hooks.registry import load_registry
from dotstore.recording import run_log
from dotstore.recording.calls import ModelError, Reply
from dotstore.recording.credentials import remember, safe_message
from dotstore.splitting.completion import merged_reasoning
from dotstore.splitting.think import has_think_tags, split_thinking

#: Tags that a prompt asks for, rather than a model's own. They are left for the user's parser.
_ASKED_FOR_TAG = re.compile(r"(?i)<(?:thinking|thoughts?|reason(?:ing)?|scratch_?pad|inner_monologue)>")
_NO_QUOTA = "insufficient_quota"
_ADVICE = {
    401: "check api_key",
    404: "check the model's name, and that base_url ends in /v1",
    429: "raise max_retries, or use fewer workers",
}
_NO_KEY = "unused"  # The client insists on a key, which a local server does not need.


class OpenAIModel:
    """Takes a prompt or a list of messages, and returns a `Reply`. `request` goes with every call.

    The official client retries rate limits, time-outs and server errors. For its other settings, pass your own
    as `client`.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 600,
        max_retries: int = 5,
        client: Any = None,
        **request: Any,
    ) -> None:
        self._openai = import_extra("openai", "openai")
        if request.get("stream") or request.get("n", 1) not in (1, None):
            raise UsageError(
                "a call gives one whole reply: leave out stream and n, and use samples= for several"
            )
        if client is None:
            base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
            if base_url and not str(base_url).lower().startswith(("http://", "https://")):
                raise UsageError(
                    "base_url must begin with http:// or https://, as in http://localhost:8000/v1"
                )
            key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
            if not key and not base_url:
                raise UsageError(
                    "there is no key: set OPENAI_API_KEY, or pass api_key or a server's base_url"
                )
            client = self._openai.OpenAI(
                base_url=base_url,
                api_key=key or _NO_KEY,
                timeout=timeout,
                max_retries=max_retries,
                http_client=self._openai.DefaultHttpxClient(event_hooks={"response": [_give_up_on_quota]}),
            )
        elif base_url or api_key:
            raise UsageError("give base_url and api_key to your client, not beside it")
        self.model = model
        self._client = client
        self._request = request
        url = urlsplit(str(client.base_url))
        self._server = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        self._keys = _keys_of(client, request)
        remember(self._keys)

    def __repr__(self) -> str:
        return f"<OpenAIModel {self.model} at {self._server}>"

    def __call__(self, prompt: str | Sequence[Mapping[str, Any]]) -> Reply:
        if running := run_log.current.get():  # Or a function that calls it directly would escape the budget.
            return running.ask(self, prompt)
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)
        try:
            # Raw, because the client's types have no place for reasoning, and servers stray from them.
            create = self._client.chat.completions.with_raw_response.create
            response = create(model=self.model, messages=messages, **self._request).http_response
        except self._openai.OpenAIError as error:
            fault = self._explained(error)
        else:
            try:
                return _reply(response.json(), self.model, self._request.get("temperature"))
            except ReadError as error:
                fault = self._excerpt(error)
            except (ValueError, TypeError, LookupError, AttributeError):
                fault = f"the answer is not a chat completion: {self._excerpt(response.text)}"
        # Raised out here so that the client's error, which holds the request's headers, is not its context.
        raise ModelError(f"{self.model} at {self._server}: {fault}")

    def _explained(self, error: Any) -> str:
        if isinstance(error, self._openai.APITimeoutError):
            return "timed out; raise timeout"
        if isinstance(error, self._openai.APIConnectionError):
            return "cannot connect; check base_url, and that the server is running"
        if not isinstance(error, self._openai.APIStatusError):
            return self._excerpt(error)
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        advice = f"; {_ADVICE[error.status_code]}" if error.status_code in _ADVICE else ""
        if _NO_QUOTA in (error.code, error.type):
            advice = "; the account has no credit left"
        return f"HTTP {error.status_code}: {self._excerpt(said)}{advice}"

    def _excerpt(self, said: object) -> str:
        """Cut only after redacting, or half a key could be left."""
        return " ".join(safe_message(str(said or ""), self._keys).split())[:300] or "(empty)"


def _keys_of(client: Any, request: Mapping[str, Any]) -> list[str]:
    """Every credential that a call carries, in each form that a server could echo."""
    url = urlsplit(str(client.base_url))
    keys = [client.api_key]
    if url.username or url.password:
        secret = url.password or url.username or ""
        login = unquote(f"{url.username or ''}:{url.password or ''}")
        keys += [secret, unquote(secret), base64.b64encode(login.encode()).decode()]
    extras = [
        client.default_headers,
        client.default_query,
        *map(request.get, ("extra_headers", "extra_query")),
    ]
    for name, value in [*parse_qsl(url.query), *(pair for extra in extras for pair in (extra or {}).items())]:
        if isinstance(value, str) and any(
            word in name.lower() for word in ("key", "auth", "token", "secret")
        ):
            keys.append(value.rstrip("/").rpartition(" ")[2])
    return [key for key in keys if isinstance(key, str) and len(key) > 3 and key != _NO_KEY]


def _reply(body: Any, model: str, temperature: float | None) -> Reply:
    """Raises `ReadError` for a call that failed, and `LookupError` for what is no chat completion."""
    if not body.get("error") and not body["choices"]:
        return Reply("", model=model, temperature=temperature)
    sample, *_ = cast("Iterable[Sample]", _chat_reader().read(Record({"object": "chat.completion", **body})))
    fields = sample.fields
    if "error" in sample.meta or fields.get("finish_reason") == "error":
        raise ReadError(f"the request failed part-way: {sample.meta.get('error', 'no cause is given')}")
    text, reasoning = sample.reply or "", sample.reasoning
    if not _ASKED_FOR_TAG.search(text):
        tagged, rest = split_thinking(text)
        if tagged or has_think_tags(text):
            text, reasoning = rest, merged_reasoning(reasoning, tagged) if reasoning else tagged
    is_refusal = (body["choices"][0].get("message") or {}).get("refusal")
    return Reply(
        text,
        reasoning,
        **{name: fields.get(name) for name in ("input_tokens", "output_tokens", "reasoning_tokens")},
        finish_reason="refusal" if is_refusal else fields.get("finish_reason"),
        model=fields.get("model") or model,
        temperature=temperature,
    )


@cache
def _chat_reader() -> Reader:
    return next(reader for reader in load_registry().readers if reader.name == "openai-chat")


def _give_up_on_quota(response: Any) -> None:
    """The client would retry a spent quota like any rate limit, unless this header tells it not to."""
    if response.status_code == 429 and _NO_QUOTA.encode() in response.read():
        response.headers["x-should-retry"] = "false"
