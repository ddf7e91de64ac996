"""Cut a statement of an answer down to the answer."""

import re
from functools import lru_cache

from dotstore_plugins.answers.choices import letters_of, options_of
from dotstore_plugins.answers.notation import plain
from dotstore_plugins.answers.phrases import SMALL_WORDS, yes_or_no
from dotstore_plugins.answers.questions import asks_no_number, thing_named
from dotstore_plugins.answers.units import SCALES, size_of
from dotstore_plugins.answers.values import LONGEST, Assignment, Quantity, Wording, read

BOLD = re.compile(r"(?<![A-Za-z\d)])\*\*(?=\S)([^*\n]{1,300})\*\*")
_MATHS = re.compile(
    r"(?s)\\\((.{1,300}?)\\\)|\\\[(.{1,300}?)\\\]|`([^`]{1,300})`"
    r"|(?<![\\\w])\$\$?(?! ?\d[\d,.]* [a-z]{2})([^$]{1,300})\$\$?(?!\d)"
)
_NUMBER = re.compile(
    r"(?<![A-Za-z\d.^_/{:-])(-?(?:\\frac\{\d+\}\{\d+\}|\(\d+\+\d+/\d+\)|\d+(?:\.\d+)?(?:/\d+)?)"
    rf"(?: ?(?:{'|'.join(SCALES)}))?)"
    r"(?:st|nd|rd|th)?(?!(?![ckm]m\b|kg\b|ml\b)[A-Za-z]|[\d^/:]|\.\d|-[a-z])( ?[%°]| ?[a-z]+)?"
)
_HEDGED = re.compile(
    r"(?i)\b(?:not|cannot|no|never|or|either|between|unless|at least|at most)\b|n['’]t|[?不或]|ない"
)
_NO_PLAIN_NUMBER = re.compile(
    r"\bthan \d|[<>≤≥≠^π±_|\[]|\\(?!frac\{\d+\}\{\d+\})|\d[a-z]\b|\d!.|\d (?:in|out of|to) \d"
    r"|[\d)] ?[-+*] ?[\d(a-z]\b|\b[a-z] ?[+*] ?\d"
    r"|\b(?:January|February|March|April|May|June|July|August|(?:Sept|Nov|Dec)ember|October) \d"
)
_WORDY = re.compile(r"(?<![\\a-z])[A-Za-z]{2,}:? |[^\0-\u052f]{2}|=")
_ASKS_A_NAME = re.compile(r"(?i)(?:\w+:? ){0,2}(?:who|what|where|which)\b")
_NOTE = re.compile(r"<<[^<>]*>>|^Step \d+:| \((?!or \D*[\d.]+\))[a-z][^()]*\)")
_PREDICATE = re.compile(r"(.*)(?:\b(?:is|are|equals|be|get|returns?)(?: equal to)?:? |[是为])(.+)")
_SUBORDINATE = re.compile(r"(?i)\b(?:if|whether|either|when|where|and|but|while|be that)\b[^,]{0,20}$")
#: In a sentence whose maths is blanked out with NULs.
_ARRIVAL = re.compile(
    r"(?i)\b(?:so|thus|hence|therefore|get|have|obtain|find|that|as|gives|(?:simplifies|reduces|evaluates) to)"
    r"[,:]? (\0++(?:(?:,|,? and) \0++)*+)\W*$"
)
_CODE = re.compile(r"`([^`]+)`\.?")
_NAMED_OPTION = re.compile(r"(?:(?i:option|choice)[ _]\(?|选项?|\((?=[A-J]\)))([A-J])(?![A-Za-z])")
_OPTION_NUMBER = re.compile(r"(?i)(?:option|choice) #?(\d+)")
_DELIMITERS = re.compile(r"^(?:\*\*|\$|\\[(\[]|\s)++|(?<![\s$.])(?:\*\*|\$|\\[)\]]|[\s.。])++$")
_SENTENCES = re.compile(r"[a-z]{2}[.!?]\s|。.|[，；][^\0-\u052f]{12}")
#: Without a box or a tag around it, a longer phrase than this is no short answer.
_MOST_WORDS, _MOST_BYTES = 6, 60
#: A longer sentence of Chinese or Japanese is about more than its number.
_MOST_IDEOGRAPHS, _IDEOGRAPH = 30, re.compile(r"[^\0-\u052f]")


@lru_cache(1024)
def exact_value(text: str, problem: str) -> str | None:
    """`text` in short form, if all of it is a choice, a yes or no, or a piece of maths."""
    if text.isascii() and text.isdigit():
        return text
    if len(text) > LONGEST:
        return None
    said = plain(text)
    if (letters := letters_of(said, options_of(problem))) and (options_of(problem) or not said.islower()):
        return (" or " if re.search(r" or |/|或", said) else ", ").join(letters)
    if numbered := _OPTION_NUMBER.fullmatch(said):
        return numbered[1]
    value = read(said)
    if isinstance(value, Wording):
        return re.split(r"[\s,.;:!]", said)[0] if yes_or_no(said) is not None else None
    if isinstance(value, Quantity) and (thing := thing_named(value.text, value.unit, problem)):
        return thing
    if isinstance(value, Assignment) and isinstance(value.value, Quantity) and value.value.precision:
        value = value.value
    if (
        isinstance(value, Quantity)
        and not value.unit.startswith("_")
        and (value.unit or re.fullmatch(r"[-\d./]+", value.text))
    ):
        return re.sub(r"\.0*$", "", value.text) + ("%" if value.unit in ("%", "percent") else "")
    return _DELIMITERS.sub("", text)


def narrowed(sentence: str, problem: str) -> str | None:
    """The part of a sentence that is its answer: what it stresses, the option that it names, or its one number."""
    if exact_value(sentence, problem):
        return sentence
    if not re.search(r"[\d*$`\\(]|[A-J]\b", sentence):
        return None
    sentence = _NOTE.sub("", sentence)
    if "**" not in sentence and (predicate := _predicate(sentence, problem)):
        return predicate
    if _HEDGED.search(_MATHS.sub(" ", BOLD.sub(" ", sentence))):
        return None
    if options_of(problem) and len(letters := set(_NAMED_OPTION.findall(sentence))) == 1:
        return str(letters.pop())
    stressed = set(BOLD.findall(sentence))
    if len(stressed) == 1 and (part := narrowed(stressed.pop(), problem)):
        return part
    if maths := _closing_maths(sentence, problem):
        return maths
    said = plain(sentence)
    if "=" in said and (result := _NUMBER.match(after := said.rpartition("=")[2].lstrip())):
        said = "is " + (result[0] if re.match(" [a-z]{2}", after[result.end(1) :]) else after)
    return _sole_number(said.rpartition("=")[2], problem) if _WORDY.search(said) else None


def _predicate(sentence: str, problem: str) -> str | None:
    """The value in "The least n that is not prime is 4", whatever comes before it."""
    said = _PREDICATE.fullmatch(sentence)
    if not said or _SUBORDINATE.search(said[1]) or asks_no_number(problem):
        return None
    if code := _CODE.fullmatch(said[2]):
        return code[1]
    is_value = yes_or_no(said[2]) is None and exact_value(said[2], problem)
    return said[2] if is_value and not _HEDGED.search(said[2]) else None


def _closing_maths(sentence: str, problem: str) -> str | None:
    """The maths that a sentence arrives at, as in "Thus $x = 1$ and $y = 2$"."""
    said = _ARRIVAL.search(_MATHS.sub(lambda maths: "\0" * len(maths[0]), sentence))
    if not said or asks_no_number(problem):
        return None
    maths = sentence[said.start(1) : said.end(1)]
    return maths if exact_value(maths, problem) else None


def _sole_number(sentence: str, problem: str) -> str | None:
    numbers = _NUMBER.findall(sentence)
    if (
        not numbers
        or len(_IDEOGRAPH.findall(sentence)) > _MOST_IDEOGRAPHS
        or _HEDGED.search(sentence)
        or _NO_PLAIN_NUMBER.search(sentence)
        or asks_no_number(problem)
    ):
        return None
    if len({number for number, _ in numbers}) > 1:
        # The others may only repeat the problem, as in "In 3 weeks she earns 90 dollars".
        given = set(re.findall(r"\d+(?:\.\d+)?", problem[-2000:].replace(",", "")))
        numbers = [(number, unit) for number, unit in numbers if number not in given]
    if len({number for number, _ in numbers}) != 1:
        return None
    number, unit = numbers[-1]
    return str(number + unit if size_of(unit.strip()) else number)


def new_name(sentence: str, problem: str) -> str | None:
    """The name that is all that a sentence adds to its question, as in "The capital of France is Paris"."""
    if not 3 <= sentence.count(" ") <= 25 or not _ASKS_A_NAME.match(problem) or len(problem) > LONGEST:
        return None
    known = {*re.findall(r"[\w']+", problem.lower()), *SMALL_WORDS, "the", "a", "an"}
    words = plain(sentence).split()
    new = [at for at, word in enumerate(words) if word.lower().strip(',"') not in known]
    if not new or not 0 <= new[-1] - new[0] < min(4, len(words) - 2):
        return None
    name = words[new[0] : new[-1] + 1]
    return " ".join(name).strip(',"') if all(word.lstrip('"')[:1].isupper() for word in name) else None


def short_phrase(text: str, is_delimited: bool) -> str | None:
    """`text` without its styling, if it is short enough to be an answer."""
    if len(text) > LONGEST or _SENTENCES.search(text):
        return None
    is_long = text.count(" ") >= _MOST_WORDS or len(text.encode()) > _MOST_BYTES
    if not is_delimited and (is_long or text.startswith("that ")):
        return None
    said = plain(text)
    is_maths = "\\" in text and "\\text" not in text
    return (_DELIMITERS.sub("", text) if said and is_maths else said) or None
