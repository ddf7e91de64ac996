"""Text in the Harmony format of gpt-oss, where a message's channel says whether it is reasoning."""

import re
from typing import Any

_END = re.compile(r"<\|(?:end|return|call|start)\|>")
_BEGINS = re.compile(r"\s*(?:assistant)?(?:<\|start\|>|<\|channel\|>)")
_CHANNEL = re.compile(r"<\|channel\|>\s*(\w+)")
_RECIPIENT = re.compile(r"\bto=([\w.-]+)")
#: Decoded without its special tokens, a completion keeps only the names of roles and channels.
_STRIPPED = re.compile(r"analysis[A-Z][a-z]* ")


def is_harmony(text: str) -> bool:
    is_stripped = _STRIPPED.match(text) or (text.startswith("analysis") and "assistantfinal" in text)
    return bool(is_stripped or (_BEGINS.match(text) and "<|message|>" in text))


def harmony_messages(text: str) -> list[dict[str, Any]]:
    """Each message has its `channel`, which is `analysis` for reasoning."""
    if "<|message|>" not in text:
        thought, _, final = text.removeprefix("analysis").partition("assistantfinal")
        return [_message("<|channel|>analysis", thought), _message("<|channel|>final", final)]
    messages: list[dict[str, Any]] = []
    for piece in _END.split(text):
        header, *bodies = piece.split("<|message|>")
        for index, body in enumerate(bodies, 1):
            following = ""
            if index < len(bodies) and "<|channel|>" in body:  # The token that ends a message was stripped.
                body, _, channel = body.rpartition("<|channel|>")
                following = f"<|channel|>{channel}"
            messages.append(_message(header, body))
            header = following
    return messages


def _message(header: str, body: str) -> dict[str, Any]:
    role = re.match(r"\s*(?!to=)([\w.-]+)", header)
    channel, recipient = _CHANNEL.search(header), _RECIPIENT.search(header)
    speaker = role[1] if role else "assistant"
    if speaker == "assistant" and recipient:
        call = {"type": "function", "function": {"name": recipient[1], "arguments": body}}
        return {"role": speaker, "channel": "commentary", "content": None, "tool_calls": [call]}
    if speaker not in ("system", "developer", "user", "assistant"):  # A tool speaks under its own name.
        return {"role": "tool", "name": speaker, "content": body}
    return {"role": speaker, "channel": channel[1] if channel else None, "content": body}
