"""What a credential looks like: the names that hold one, and how one is written in text.

A `strict` search is for settings and error messages, where any value of a secret name goes. Other text may be
code or prose, so there a value goes only if it could be a key: `password = input()` stays.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

REDACTED = "[redacted]"

# Names are matched in lower case, with only their letters and digits.
_SECRET_NAME = re.compile(
    r"(?:(?:api|access|secret|private|auth|subscription|account|license|signing|encryption|master|admin|app|client"
    r"|service|openai|azure|anthropic|claude|gemini|google|mistral|cohere|groq|deepseek|openrouter|together"
    r"|fireworks|xai|hf|wandb|aws)keys?(?:id)?"
    r"|(?:api|access|auth|bearer|hf|hub|refresh|session|security|azuread|github|private)tokens?"
    r"|(?:api|client|app)secret|password|passwd|passphrase|authorization|setcookie|connectionstring)$|^cookies?$"
)
#: These also name a word of a model's vocabulary, a puzzle's solution or a doctor's title.
_DOUBTFUL_NAME = re.compile(r"(?:token|secrets?|credentials?|cookie)$|^(?:auth|pwd|bearer)$")
_HARMLESS_NAME = re.compile(
    r"(?:[be]o[stm]|pad|unk|sep|cls|mask|stop|start|end|next|first|last|page|special|per|think|image)token$"
    r"|(?:answer|problem|sort|cache|primary|foreign|public|partition|idempotency)key$"
)
_VARIABLE = re.compile(r"[A-Z\d_]+_KEY\d*")

_NOT_A_KEY = re.compile(
    r".{0,5}|[\d.]{0,12}|[$<{(\[/].*|YOUR.*|your[-_].*|(?!(?:Bearer|Basic) ).*\s.*", re.DOTALL
)
_WORD_OR_CODE = re.compile(r"\W*[A-Za-z][a-z]{0,11}\W*|[a-z_]+\.[a-z_.]+\W*|[\w.]+[(\[].*")
_VARIABLE_NAME = re.compile(r"[a-z_-]+\W*")

_NAME_END = re.compile(
    r"(?i:keys?(?:_?id)?|tokens?|secrets?|passw(?:or)?d|passphrase|authorization|credentials?|cookies?"
    r"|connection_?string|auth|pwd|sig(?:nature)?)"
    r"(?=(\\*+[\"']?[ \t]{0,8}[:=](?!=)[ \t]{0,8}| {1,8}"
    r"|[\"'], ?(?:[\"']value[\"']: ?|(?=[\"'][^\"']{6,200}+[\"'][,\]]))))"
)
_NAME_START = re.compile(r"[?&]?[\w.-]*$|(?i:api) [\w]*$")
_VALUE = re.compile(
    r"\\*+\"(?P<double>[^\"\\\n]++)|\\*+'(?P<single>[^'\\\n]++)"
    r"|(?P<bare>\[[^\]\n]*+\]?|(?:(?:Bearer|Basic|Token) )?[^\s\"'\\,&{}]++)"
)
_SENTENCE = re.compile(r" [A-Za-z][a-z]{0,11} [a-z]{1,12}\b(?![=:])")
_COOKIES = re.compile(r"(?P<bare>[^\s\"'\\][^\n\"'\\]*+)")
_LOGIN = re.compile(r"://([^\s/\"'<>]{1,500})@")
_BEARER = re.compile(r"Bearer ([\w.~+/=*-]++)")
_USER_FLAG = re.compile(r"(?<!\S)(?:-u|--user) [\"']?([^\s:\"']++:[^\s/\"'][^\s\"']*+)")
_SHAPE = re.compile(
    r"(?<![\w-])(?:(?:sk-|gsk_|xai-|pplx-|nvapi-|glpat-|github_pat_|tgp_v1_|lsv2_|xox[abprs]-|ya29\.)"
    r"(?=[a-z_-]{24}|[a-z_-]{0,23}[A-Z\d*])[\w*-]{8,}+"
    r"|(?:hf|r8|fw|gh[opsur])_[A-Za-z\d]{16,}+|AIza[\w-]{16,}+|A[KS]IA[A-Z\d]{16}"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[^-]|-(?!-))*+)"
)
# Looking for a fixed string is some twenty times as quick as the patterns, and most text has none of these.
_NAME_PARTS = "key token secret passw passph auth credential cookie pwd sig string"
_SHAPE_PARTS = (
    "sk- gsk_ xai- pplx- nvapi- glpat- _pat_ tgp_ lsv2_ xox ya29 hf_ r8_ fw_ gho_ ghp_ ghs_ ghu_ ghr_ "
    "aiza akia asia eyj -----begin"
)
_SHAPE_HINTS = _SHAPE_PARTS.split()
_HINTS = (*_NAME_PARTS.split(), *_SHAPE_HINTS, "://", "bearer ", "curl ")


@lru_cache(4096)
def secrecy(name: str) -> bool | None:
    """Whether a field, header or variable of this name holds a credential. None if only its value can tell."""
    plain = re.sub("[^a-z0-9]", "", name.lower()).rstrip("0123456789")
    if _SECRET_NAME.search(plain):
        return True
    if (_DOUBTFUL_NAME.search(plain) or _VARIABLE.fullmatch(name)) and not _HARMLESS_NAME.search(plain):
        return None
    return False


def could_be_key(value: str, *, or_word: bool = True) -> bool:
    """False for a placeholder, a number or a phrase; and unless `or_word`, for a word or a bit of code."""
    start = value[:200]
    return not (_NOT_A_KEY.fullmatch(start) or (not or_word and _WORD_OR_CODE.fullmatch(start)))


def may_hold_secret(text: str) -> bool:
    return len(text) > 6 and (_has_hint(text) if len(text) > 100 else _short_has_hint(text))


def _has_hint(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS))


_short_has_hint = lru_cache(4096)(_has_hint)  # Names of models and the like come in every record.


def redact_text(text: str, *, strict: bool = True) -> str:
    """The text without named values, logins in URLs, bearer tokens, and keys of a well-known shape."""
    if not may_hold_secret(text):
        return text
    pieces, position = [], 0
    for start, end in sorted([*_named_values(text, strict), *_unnamed_values(text, strict)]):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _unnamed_values(text: str, strict: bool) -> Iterator[tuple[int, int]]:
    if any(map(text.lower().__contains__, _SHAPE_HINTS)):
        yield from (found.span() for found in _SHAPE.finditer(text))
    if "curl " in text:
        yield from (found.span(1) for found in _USER_FLAG.finditer(text))
    for found in _LOGIN.finditer(text):
        # A short name alone, as in ssh://git@host, is no secret.
        if (":" in found[1] or len(found[1]) >= 16) and not found[1].endswith(":***"):
            yield found.span(1)
    for found in _BEARER.finditer(text):
        if could_be_key(found[1], or_word=False) or (strict and not found[1].startswith(("token", "auth"))):
            yield found.span(1)


def _named_values(text: str, strict: bool) -> Iterator[tuple[int, int]]:
    """Where the values are in `api_key=…`, `"token": "…"`, `?key=…`, `--api-key …` and pairs."""
    position = 0
    while found := _NAME_END.search(text, position):
        position, separator = found.end(), found[1]
        before = text[max(position - 40, 0) : position]
        if separator.isspace() and "--" not in before:
            continue
        name = _NAME_START.findall(before)[0]
        is_parameter = name.lower().lstrip("?&") in ("key", "sig", "x-amz-signature") and name[0] in "?&"
        is_secret = is_parameter or secrecy(name)
        if is_secret is False or (separator.isspace() and not name.startswith("--")):
            continue
        is_secret = is_secret and "," not in separator  # The next item of a list may be anything.
        is_cookie = name.lower().endswith("cookie") and separator[0] == ":"
        value = (is_cookie and _COOKIES.match(text, found.end(1))) or _VALUE.match(text, found.end(1))
        if value:
            position, group = value.end(), value.lastgroup or 0
            is_sentence = ":" in separator and _SENTENCE.match(text, found.end(1) - 1)
            if not is_sentence and _is_secret_value(
                value[group], separator, group != "bare", bool(is_secret), strict
            ):
                yield value.span(group)


def _is_secret_value(value: str, separator: str, is_quoted: bool, is_secret: bool, strict: bool) -> bool:
    if value.lower() in ("null", "none", "true", "false", "[]") or value.startswith("--"):
        return False
    is_assigned = separator == "=" or separator.isspace()
    if (strict and (is_secret or is_assigned)) or (is_secret and is_quoted):
        return True
    if value.startswith("[") or "=" in value.partition(";")[0].rstrip("="):  # A list of keys, or cookies.
        return is_secret and (value.startswith(('["', "['")) or separator[0] == ":")
    is_code = not strict and _VARIABLE_NAME.fullmatch(value)
    return could_be_key(value, or_word=False) and not is_code
