"""Cut a statement of an answer down to the answer."""

import re

from dotstore_plugins.answers.choices import letters_of, options_of
from dotstore_plugins.answers.notation import plain
from dotstore_plugins.answers.phrases import yes_or_no
from dotstore_plugins.answers.units import SCALES, size_of
from dotstore_plugins.answers.values import LONGEST, Assignment, Quantity, Wording, read

BOLD = re.compile(r"\*\*(?=\S)([^*\n]{1,300})\*\*")
_MATHS = re.compile(
    r"\\\((.{1,300}?)\\\)|\\\[(.{1,300}?)\\\]|(?<![\\\w])\$\$?(?! ?\d[\d,.]* [a-z]{2})([^$]{1,300})\$(?!\d)|`([^`]{1,300})`",
    re.DOTALL,
)
_NUMBER = re.compile(
    r"(?<![A-Za-z\d.^_/{:-])(-?(?:\\frac\{\d+\}\{\d+\}|\(\d+\+\d+/\d+\)|\d+(?:\.\d+)?(?:/\d+)?)"
    rf"(?: ?(?:{'|'.join(SCALES)}))?)(?![\d^/:]|\.\d|st\b|nd\b|rd\b|th\b)( ?%| ?°| [a-z]+)?"
)
_UNSURE = re.compile(
    r"(?i)\b(?:not|cannot|no|never|or|either|between|if|unless|least|most|(?:more|less|fewer|greater) than \d)\b|n't|[?<>≤≥≠^π±]"
    r"|\\(?!frac)|\d[a-z]\b|[\d)] ?[-+*] ?[\d(a-z]\b|不|或|ない"
)
_CALCULATION = re.compile(r"<<[^<>]*>>")
_NAMED_OPTION = re.compile(r"(?:(?i:option|choice)[ _]\(?|选项?|\((?=[A-J]\)))([A-J])(?![A-Za-z])")
_OPTION_NUMBER = re.compile(r"(?i)(?:option|choice) #?(\d+)")
_DELIMITERS = re.compile(r"^(?:\*\*|\$+|\\[(\[]|\s)+|(?:\*\*|\$+|\\[)\]]|[\s.。])+$")
#: Without a box or a tag around it, a phrase of more words than this is no short answer.
_MOST_WORDS, _MOST_CHARACTERS = 6, 60


def exact_value(text: str, problem: str) -> str | None:
    """`text` in short form, if all of it is a choice, a yes or no, or a piece of maths."""
    if len(text) > LONGEST:
        return None
    said = plain(text)
    value = read(said)
    if isinstance(value, Wording) or said[:1].isalpha() or said[:1] in "([":
        if (letters := letters_of(said, options_of(problem))) and (options_of(problem) or not said.islower()):
            return (" or " if re.search(r" or |/|或", said) else ", ").join(letters)
        if numbered := _OPTION_NUMBER.fullmatch(said):
            return numbered[1]
    if isinstance(value, Wording):
        return re.split(r"[\s,.;:!]", said)[0] if yes_or_no(said) is not None else None
    if (
        isinstance(value, Assignment)
        and isinstance(value.value, Quantity)
        and not value.value.formula.variables
    ):
        value = value.value
    if isinstance(value, Quantity) and (
        value.precision or value.unit or re.fullmatch(r"[-\d/]+", value.text)
    ):
        number = re.sub(r"\.0*$", "", value.text) if value.precision else value.text
        return number + ("%" if value.unit in ("%", "percent") else "")
    return _DELIMITERS.sub("", text)


def narrowed(sentence: str, problem: str) -> str | None:
    """The part of a sentence that is its answer: what it stresses, the option that it names, or its one number."""
    if exact_value(sentence, problem):
        return sentence
    said = plain(_CALCULATION.sub("", sentence))
    if _UNSURE.search(plain(_MATHS.sub(" ", BOLD.sub(" ", _CALCULATION.sub("", sentence))))):
        return None
    if len(stressed := BOLD.findall(sentence)) == 1 and (part := narrowed(stressed[0], problem)):
        return part
    if options_of(problem) and len(letters := set(_NAMED_OPTION.findall(said))) == 1:
        return str(letters.pop())
    formulas = list(_MATHS.finditer(sentence))
    if formulas and not sentence[formulas[-1].end() :].strip(" .*"):
        last = formulas[-1][formulas[-1].lastindex or 0]
        if re.search(
            r"(?:\b(?:is|are|equals|be|get)|[:是为])\s*$", sentence[: formulas[-1].start()]
        ) and exact_value(last, problem):
            return last
    return _sole_number(said, problem)


def _sole_number(sentence: str, problem: str) -> str | None:
    sentence = sentence.rpartition("=")[2]
    if _UNSURE.search(sentence):
        return None
    numbers = _NUMBER.findall(sentence)
    if len({number for number, _ in numbers}) > 1:
        # The others only repeat the problem, as in "In 3 weeks she earns 90 dollars".
        given = set(re.findall(r"\d+(?:\.\d+)?", problem[-2000:].replace(",", "")))
        numbers = [(number, unit) for number, unit in numbers if number not in given]
    if len({number for number, _ in numbers}) != 1:
        return None
    number, unit = numbers[-1]
    return str(number + unit if size_of(unit.strip()) else number)


def short_phrase(text: str, is_delimited: bool) -> str | None:
    """`text` without its styling, if it is short enough to be an answer."""
    if len(text) > LONGEST:
        return None
    if "\\" in text and not text.startswith("\\text"):
        return _DELIMITERS.sub("", text) if is_delimited or len(text) <= _MOST_CHARACTERS else None
    said = plain(text)
    is_short = said.count(" ") < _MOST_WORDS and len(said.encode()) <= _MOST_CHARACTERS
    return said if said and (is_delimited or is_short) else None
