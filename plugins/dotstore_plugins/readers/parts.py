"""The typed parts that a message's content is made of, and the plain text in them."""

from collections.abc import Mapping
from typing import Any

from dotstore_plugins.readers.json_access import first, kind_of, mappings

REASONING_KEYS = ("reasoning_content", "reasoning", "thinking", "reasoning_text", "thought", "tool_plan")
_TEXT_KEYS = ("text", "content", "value", "refusal", "transcript")
_TEXT_PARTS = (None, "text", "output_text", "input_text", "summary_text", "reasoning_text", "refusal")
_SPOKEN_PARTS = ("audio", "output_audio", "input_audio")
THINKING_PARTS = ("thinking", "reasoning", "think", "thought", "reasoning.text", "reasoning_content")
HIDDEN_PARTS = ("redacted_thinking", "reasoning.encrypted", "redacted_reasoning")
#: What the model was given, which a response may repeat among its own parts.
GIVEN_PARTS = ("user_input", "system_input", "document", "search_result")
#: Keys of Bedrock's parts that wrap ordinary text.
_TEXT_HOLDERS = ("citationsContent", "guardContent")


def part_text(part: Mapping[str, Any]) -> str | None:
    """The text of a part that is plain words."""
    kind = kind_of(part)
    if kind not in _TEXT_PARTS and kind not in _SPOKEN_PARTS:
        return None
    text = part.get("transcript") if kind in _SPOKEN_PARTS else first(part, *_TEXT_KEYS, *_TEXT_HOLDERS)
    if isinstance(text, dict):  # As {"text": {"value": ...}} in the Assistants API.
        return part_text(text)
    if isinstance(text, list):
        return "".join(part_text(piece) or "" for piece in mappings(text))
    return text if isinstance(text, str) else None


def holds_text(value: Any, depth: int = 3) -> bool:
    if isinstance(value, list):
        return any(holds_text(item, depth) for item in mappings(value))
    if not isinstance(value, dict) or not depth:
        return False
    return any(
        (key in (*_TEXT_KEYS, *REASONING_KEYS, "summary") or len(item.split(None, 3)) > 3) and item.strip()
        if isinstance(item, str)
        else key != "tools" and holds_text(item, depth - 1)
        for key, item in value.items()
    )


def joined(texts: list[str]) -> str:
    """The texts as paragraphs. A lone text is left exactly as it is."""
    if len(texts) == 1:
        return "" if texts[0].isspace() else texts[0]
    return "\n\n".join(filter(None, map(str.strip, texts)))


def run_together(parts: list[str]) -> str:
    """Join a reply's parts. Citations cut it in mid-sentence, so only a finished sentence ends a paragraph."""
    text = parts[:1]
    for part in filter(None, parts[1:]):
        is_new_paragraph = text[-1].endswith((".", ":", "!", "?")) and not part[0].isspace()
        text.append(f"\n\n{part}" if is_new_paragraph else part)
    return "".join(text)


def text_of(content: Any) -> str:
    """The text of a string or a list of parts, without images and tool results."""
    if isinstance(content, str):
        return content
    parts = content.get("parts", [content]) if isinstance(content, dict) else content
    texts = [
        part_text(part) if isinstance(part, dict) else part
        for part in (parts if isinstance(parts, list) else ())
    ]
    return joined([text for text in texts if isinstance(text, str)])
