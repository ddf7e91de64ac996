"""Text that a chat template made of a conversation, taken back to its messages."""

import re
from typing import Any

from dotstore.splitting.harmony import harmony_messages, is_harmony

#: A quick test that spares ordinary text all the others.
_MAY_BEGIN = re.compile(r"\s*(?:<(?!think)|\[|analysis|assistant|system\n|user\n|Human:)")
_BEGINS = re.compile(
    r"\s*(?:<\|begin_of_text\|>|<｜begin▁of▁sentence｜>|<bos>|<s>|<BOS_TOKEN>|\[gMASK\]<sop>)?\s*"
)
_ROLE = re.compile(
    r"<\|im_start\|>(\w+)(?:<\|im_sep\|>)?"  # ChatML
    r"|<\|(?:start_header_id|header_start|start_of_role)\|>(\w+)<\|\w+\|>"  # Llama 3 and 4, Granite
    r"|<\|im_(?:system|user|assistant)\|>(\w+)<\|im_middle\|>"  # Kimi
    r"|(?:<start_of_turn>|<\|turn>)(\w+)"  # Gemma
    r"|<｜(User|Assistant)｜>"  # DeepSeek
    r"|<\|(system|user|assistant|observation)\|>"  # Phi, GLM, OLMo
    r"|<\|(System|User|Bot)\|>:"  # InternLM
    r"|<(reserved_10[67])>"  # Baichuan
    r"|<\|START_OF_TURN_TOKEN\|><\|(\w+)_TOKEN\|>"  # Command
)
_INSTRUCTION_ROLE = re.compile(r"\[(/?INST|SYSTEM_PROMPT)\]")  # Mistral, Llama 2
_SPOKEN_ROLE = re.compile(r"\n\n(Human|Assistant):")
#: What is left of a prompt that was decoded without its special tokens.
_BARE_ROLE = re.compile(r"^(system|user|assistant)$", re.MULTILINE)
_ENDS = re.compile(
    r"<\|(?:im_end|eot_id|eot|end|endoftext|end_of_text|END_OF_TURN_TOKEN)\|>"
    r"|<end_of_turn>|<turn\|>|<eo[ha]>|<｜end▁of▁sentence｜>|</s>\s*(?:<s>\s*)?$|\[/SYSTEM_PROMPT\]"
)
_ROLES = {
    **dict.fromkeys(("answer", "model", "chatbot", "bot", "/inst", "reserved_107"), "assistant"),
    **dict.fromkeys(("human", "inst", "reserved_106"), "user"),
    **dict.fromkeys(("observation", "ipython"), "tool"),
    "system_prompt": "system",
}


def split_messages(text: str) -> list[dict[str, Any]]:
    """The messages of a text that begins as a chat template does, and none for any other text.

    A prompt ends in an assistant's message that is empty, or has the words that the model is to go on from.
    """
    if not _MAY_BEGIN.match(text):
        return []
    if is_harmony(text):
        return harmony_messages(text)
    start = match.end() if (match := _BEGINS.match(text)) else 0
    if _ROLE.match(text, start) or "<｜begin" in text[:start]:
        marks = list(_ROLE.finditer(text))
        system = text[start : marks[0].start()].strip() if marks else ""  # DeepSeek gives it no role.
        return [{"role": "system", "content": system}] * bool(system) + _split(text, marks)
    if _INSTRUCTION_ROLE.match(text, start) and "[/INST]" in text:
        return _with_llama_system(_split(text, list(_INSTRUCTION_ROLE.finditer(text))))
    if text.startswith("\n\nHuman:") and "\n\nAssistant:" in text:
        return _split(text, list(_SPOKEN_ROLE.finditer(text)))
    if text.startswith(("system\n", "user\n")):
        messages = _split(text, list(_BARE_ROLE.finditer(text)))
        last = messages[-1]
        if last["role"] == "assistant" and (not last["content"] or last["content"].startswith("<think>")):
            return messages
    return []


def _split(text: str, marks: list[re.Match[str]]) -> list[dict[str, Any]]:
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    messages = []
    for mark, end in zip(marks, ends, strict=False):
        role = mark[mark.lastindex or 0].lower()
        content = _ENDS.split(text[mark.end() : end], maxsplit=1)[0].strip()
        messages.append({"role": _ROLES.get(role, role), "content": content})
    return messages


def _with_llama_system(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Llama 2 puts the system prompt inside the first instruction."""
    system, closed, rest = messages[0]["content"].partition("<</SYS>>")
    if not closed:
        return messages
    first = [("system", system.removeprefix("<<SYS>>")), ("user", rest)]
    return [*({"role": role, "content": content.strip()} for role, content in first), *messages[1:]]
