"""A chat message, in any provider's or framework's spelling: who spoke, what they thought, what they said."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dotstore import Sample, split_reasoning
from dotstore_plugins.readers.json_access import decoded, dig, first, mapping, mappings, present
from dotstore_plugins.readers.templates import messages_in

_ASSISTANTS = frozenset({"assistant", "gpt", "model", "agent", "ai", "bot", "chatgpt", "chatbot", "bard"})
#: Some logs give the reasoning a message of its own.
_THINKERS = ("thinking", "think", "reasoning", "thought")
_USERS = frozenset({"user", "human", "environment", "prompter"})
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking", "reasoning_text", "thought")
_CONTENT_KEYS = ("content", "parts", "value", "text", "prompt")
_TEXT_PARTS = (None, "text", "output_text", "input_text", "summary_text", "reasoning_text", "refusal")
_THINKING_PARTS = ("thinking", "reasoning", "think", "thought", "reasoning.text")
_HIDDEN_PARTS = ("redacted_thinking", "reasoning.encrypted", "redacted_reasoning")
_CALL_PARTS = ("tool_use", "server_tool_use", "function_call", "tool_call", "custom_tool_call")


@dataclass
class Turn:
    """What a model produced in one turn, gathered from a message's parts."""

    thinking: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    reply: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    #: There was reasoning that cannot be read.
    hidden: bool = False

    def add_message(self, message: Mapping[str, Any]) -> "Turn":
        content = first(message, *_CONTENT_KEYS)
        if is_thought(message):
            self.thinking.append(text_of(content))
        elif message.get("type") in ("reasoning", *_CALL_PARTS):
            self.add_part(message)
        else:
            self.add_content(content or message.get("refusal"))
        extras = mapping(first(message, "additional_kwargs", "provider_specific_fields"))
        self._add_reasoning({**extras, **present(message)})
        for call in [*mappings(message.get("tool_calls")), *mappings([message.get("function_call")])]:
            name = first(call, "name", "function")
            self.tools.append(str(first(name, "name") or name))
        return self

    def _add_reasoning(self, message: Mapping[str, Any]) -> None:
        """Servers repeat the reasoning under several keys, so only the first that has any is taken."""
        apart = Turn()
        for part in mappings(message.get("reasoning_details") or message.get("thinking_blocks")):
            apart.add_part(part)
        plain = next((text for key in _REASONING_KEYS if (text := _reasoning_text(message.get(key)))), "")
        self.hidden |= apart.hidden
        if plain and plain not in self.thinking:
            (self.summary if _joined(apart.summary) and not apart.thinking else self.thinking).append(plain)
        elif not plain:
            self.thinking += [text for text in apart.thinking if text not in self.thinking]
            self.summary += apart.summary

    def add_content(self, content: Any) -> None:
        if isinstance(content, dict):
            content = content.get("parts", [content])
        if not isinstance(content, list):
            content = [] if content is None or content != content else [str(content)]
        for part in content:
            if isinstance(part, str):
                self.reply.append(part)
            elif isinstance(part, dict):
                self.add_part(part)

    def add_part(self, part: Mapping[str, Any]) -> None:
        kind = _kind(part)
        if kind in _THINKING_PARTS:
            self._add_thinking(part)
        elif kind == "reasoning.summary":
            self.summary.append(text_of(part.get("summary")))
        elif kind in _HIDDEN_PARTS:
            self.hidden = True
        elif kind in _CALL_PARTS or (call := first(part, "functionCall", "function_call", "toolUse")):
            self.tools.append(str((part if kind in _CALL_PARTS else mapping(call)).get("name")))
        elif kind == "message":
            self.add_content(part.get("content"))
        elif "reasoningContent" in part:
            self._add_thinking(mapping(dig(part, "reasoningContent", "reasoningText")))
        elif kind in _TEXT_PARTS and isinstance(text := first(part, "text", "content", "refusal"), str):
            # Gemini marks parts as thoughts, and they are its summaries of them.
            (self.summary if part.get("thought") else self.reply).append(text)
        self.hidden |= bool(first(part, "thoughtSignature", "thought_signature"))

    def _add_thinking(self, part: Mapping[str, Any]) -> None:
        text = (
            "" if part.get("redacted") else text_of(first(part, "thinking", "reasoning", "text", "content"))
        )
        if text.strip():
            (self.summary if "gemini" in str(part.get("format")) else self.thinking).append(text)
        elif summary := text_of(part.get("summary")):
            self.summary.append(summary)
        elif part.get("type") != "thinking" or part.get("signature"):
            self.hidden = True

    @property
    def reasoning(self) -> str | None:
        return _joined(self.thinking) or _joined(self.summary) or None

    @property
    def source(self) -> str | None:
        """`reasoning_from`, where the parts say more than the text will."""
        if _joined(self.thinking):
            return None
        return "summary" if _joined(self.summary) else "hidden" if self.hidden else None

    def sample(self, fields: Mapping[str, Any], meta: Mapping[str, Any], record_id: Any = None) -> Sample:
        return Sample(
            reply=_run_together(self.reply) or None,
            reasoning=self.reasoning,
            fields={"reasoning_from": self.source, **present(fields)},
            meta=present({**meta, "tool_calls": self.tools or None}),
            record_id=None if record_id is None else str(record_id),
        )


def _kind(part: Mapping[str, Any]) -> Any:
    kind = part.get("type")
    return kind.strip().lower() if isinstance(kind, str) else kind


def _joined(texts: list[str]) -> str:
    if len(texts) == 1:
        return "" if texts[0].isspace() else texts[0]
    return "\n\n".join(filter(None, map(str.strip, texts)))


def _run_together(parts: list[str]) -> str:
    """Citations cut a reply in mid-sentence, while a tool call comes between two paragraphs."""
    text = parts[:1]
    for part in filter(None, parts[1:]):
        is_new_paragraph = text[-1].endswith((".", ":", "!", "?")) and not part[0].isspace()
        text.append(f"\n\n{part}" if is_new_paragraph else part)
    return "".join(text)


def _reasoning_text(value: Any) -> str:
    return text if isinstance(value, str | list) and (text := text_of(value)).strip() else ""


def text_of(content: Any) -> str:
    """The text of a string or a list of parts, without images and tool results."""
    if isinstance(content, str):
        return content
    parts = content.get("parts", [content]) if isinstance(content, dict) else content
    texts = [
        part if isinstance(part, str) else first(part, "text", "content")
        for part in (parts if isinstance(parts, list) else ())
        if isinstance(part, str) or (isinstance(part, dict) and _kind(part) in _TEXT_PARTS)
    ]
    return _joined([text for text in texts if isinstance(text, str)])


def role_of(message: Any) -> str | None:
    """`assistant`, `user` or `other`, or None for what is no message."""
    if not isinstance(message, dict):
        return None
    role = message.get("role") or message.get("from") or dig(message, "author", "role")
    if role is None:
        role = message.get("type")
        if role in ("function_call_output", "reasoning", "function_call"):
            return "other" if role == "function_call_output" else "assistant" if "id" in message else None
        if role not in ("human", "ai", "system", "tool"):
            return None
    if not isinstance(role, str) or message.keys().isdisjoint(
        (*_CONTENT_KEYS, *_REASONING_KEYS, "tool_calls")
    ):
        return None
    role = role.strip().lower()
    return "assistant" if role in _ASSISTANTS or role in _THINKERS else "user" if role in _USERS else "other"


def is_thought(message: Mapping[str, Any]) -> bool:
    return message.get("channel") == "analysis" or message.get("role") in _THINKERS


def is_tagged(value: Any) -> bool:
    """Whether a text, or the first of a list of them, has reasoning in think tags."""
    text = value[0] if isinstance(value, list) and value else value
    return isinstance(text, str) and len(text) > 14 and split_reasoning(text)[0] is not None


def is_messages(value: Any) -> bool:
    return isinstance(value, list) and any(role_of(message) for message in value[:2])


def is_parts(value: Any) -> bool:
    """Whether a list is the content of one message, rather than several replies."""
    kind = dig(value, 0, "type")
    return kind in (*_THINKING_PARTS, *_HIDDEN_PARTS, "text", "output_text") and not is_messages(value)


def said_by(message: Mapping[str, Any]) -> str:
    return text_of(first(message, *_CONTENT_KEYS))


def problem_in(prompt: Any) -> Any:
    """The user's last words in a prompt, which may be text, messages, a request, or any of them as JSON."""
    value = decoded(prompt)
    inner = first(value, "messages", "contents", "input", "prompt")
    if inner is not None:
        value = decoded(inner)
    messages = [value] if isinstance(value, dict) else messages_in(value) if isinstance(value, str) else value
    if not is_messages(messages) and not dig(messages, 0, "parts"):
        return inner if isinstance(inner, str) and not isinstance(prompt, str) else prompt
    for message in reversed(mappings(messages)):
        if role_of(message) in ("user", None) and (text := said_by(message)):
            return text
    return None
