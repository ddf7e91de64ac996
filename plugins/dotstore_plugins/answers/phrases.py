"""Compare short answers in words."""

import re
import unicodedata
from datetime import datetime
from itertools import groupby

from dotstore_plugins.answers.questions import asks_for_order

#: Beyond the European alphabets, each character is a word.
_WORD = re.compile(r"-?\d+(?:\.\d+)?|(?:(?=[\0-\u052f])[^\W\d_])+[+#]*|[^\s_.'\"!?*:-]")
_ARTICLES = frozenset({"the", "a", "an"})
_JOINERS = frozenset({",", ";", "and", "&"})
_SMALL = "of in on at by to from for with as is are was were be it its s that ( )"
SMALL_WORDS = _JOINERS | set(_SMALL.split())
_DOUBT = re.compile(r"\b(?:not|no|t|never|neither|n?or|either|maybe|perhaps|except|but|than)\b|[/不或非]")
#: Only whole dates in which the day cannot be taken for the month.
_DATE = re.compile(r"\d{4}-\d\d-\d\d|(?:\d\d?\w{0,2} [A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?\w{0,2}) ?,? \d{4}")
_MATHS = re.compile(r"[\\^=<>≤≥≠∈∪∞{}|π±]|\d ?[+*] ?\w")
_YES_OR_NO = re.compile(
    r"(?i)(?:(yes|true|correct|是的?|对|正确|はい)|no|false|incorrect|否|不是|不对|错误?|いいえ)(?:$|[,.;:!]| [-—(])"
)
#: Longer phrases may well say the same in other words.
_SHORT = 3


def yes_or_no(text: str) -> bool | None:
    said = _YES_OR_NO.match(text)
    return bool(said[1]) if said else None


def words_of(text: str) -> list[str]:
    """Words, numbers and symbols, without case, accents or articles."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    text = text.casefold().replace("a.m", "am").replace("p.m", "pm")
    words = _WORD.findall(re.sub(r"(?<=\w)-", " ", text))
    return [word for word in words if word not in _ARTICLES] or words


def same_phrase(answer: str, reference: str, problem: str) -> bool | None:
    if (wanted := yes_or_no(reference)) is not None and " " not in reference:
        said = yes_or_no(answer)
        return None if said is None else said == wanted
    if (said := yes_or_no(answer)) is not None and " " not in answer:
        return None if wanted is None else said == wanted
    a, b = words_of(answer), words_of(reference)
    if not a or not b:
        return None
    if a == b:
        return True
    if (day := _date(answer)) and (wanted_day := _date(reference)):
        return day == wanted_day
    if _MATHS.search(answer) or _MATHS.search(reference):
        return None
    bare_a, bare_b = ([word for word in words if word not in SMALL_WORDS] or words for words in (a, b))
    if [word for word in a if word not in _JOINERS] == [word for word in b if word not in _JOINERS]:
        return True
    if sorted(bare_a) == sorted(bare_b) and bare_a != bare_b:
        if asks_for_order(problem):
            return False
        return _items(a) == _items(b) or None
    if set(bare_b) <= set(bare_a):
        if "or" in a and "or" not in b and len(bare_a) <= 2 * len(bare_b) + 2:
            return False
        return _is_asserted(b, a, set(words_of(problem[-500:]))) or None
    return False if _conflict(bare_a, bare_b) else None


def _date(text: str) -> datetime | None:
    if not _DATE.fullmatch(text):
        return None
    from dateutil import parser

    try:
        return parser.parse(text)
    except ValueError:
        return None


def _items(words: list[str]) -> list[list[str]]:
    """The members of a list such as `Tom, Ann and Joe`, sorted."""
    return sorted(list(item) for is_joiner, item in groupby(words, _JOINERS.__contains__) if not is_joiner)


def _is_asserted(phrase: list[str], sentence: list[str], asked: set[str]) -> bool:
    """Whether `sentence` gives `phrase` whole and alone: not denied, in a list, or as part of a longer name."""
    if _DOUBT.search(" ".join(set(sentence) - set(phrase))) or len(sentence) > len(phrase) + 25:
        return False
    # A phrase that the problem itself names may only be mentioned on the way to another answer.
    if set(phrase) <= asked and not set(sentence) - set(phrase) <= SMALL_WORDS:
        return sentence[-len(phrase) - 1 :] in (["is", *phrase], ["are", *phrase])
    if sum(word in _JOINERS for word in sentence) - sum(word in _JOINERS for word in phrase) > 1:
        return False
    for at in range(len(sentence) - len(phrase) + 1):
        if sentence[at : at + len(phrase)] == phrase:
            beside = {*sentence[max(at - 1, 0) : at], *sentence[at + len(phrase) : at + len(phrase) + 1]}
            if beside <= (SMALL_WORDS | asked) - {"and", "&"} and sentence[at - 1 : at] != ["of"]:
                return True
    return False


def _conflict(a: list[str], b: list[str]) -> bool:
    numbers_a, numbers_b = ({word.lstrip("0") for word in words if word[-1].isdigit()} for words in (a, b))
    if numbers_a - numbers_b and numbers_b - numbers_a:
        return max(len(a), len(b)) <= 2 * _SHORT
    if max(len(a), len(b)) > _SHORT or (bool(numbers_a) != bool(numbers_b) and max(len(a), len(b)) > 1):
        return False
    if a[0].isascii() != b[0].isascii():  # A translation, perhaps.
        return False
    initials = ["".join(word[0] for word in words) for words in (a, b)]
    joined_a, joined_b = "".join(a), "".join(b)
    is_abbreviated = (len(a) > 1 and initials[0] in joined_b) or (len(b) > 1 and initials[1] in joined_a)
    return not (
        is_abbreviated
        or joined_a == joined_b
        or any(x.startswith(y[:4]) or y.startswith(x[:4]) for x in a for y in b)
    )
