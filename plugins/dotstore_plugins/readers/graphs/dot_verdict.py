"""Whether a critic's words accept or refuse a proposal, when no `@status` says so."""

import re

_FAULT = (
    r"(?:errors?|mistakes?|flaws?|issues?|problems?|gaps?|contradictions?|objections?|corrections?"
    r"|wrong|incorrect|flawed|invalid)\b"
)
_SOUND = r"(?:correct(?:ly)?|valid(?:ated)?|right|sound|accurate(?:ly)?|true|holds?|agreed?|follows?)\b"
_FILLER = r"(?:(?:quite|entirely|fully|logically|really|yet|be|seem|look|see|find|have|contain|any) ){0,3}"
_NOT = r"(?:\b(?:not|never|cannot|partly|partially|almost)|n['’]t)"
_ABOUT_EARLIER = (
    r"\b(?:(?:earlier|former) (?:\w+ ){1,6}?(?:is|are|was|were|has|had)"
    r"|(?:previous|prior|original|initial|first|my) (?:\w+ ){1,6}?(?:was|were|had)|I was)"
)

# Tried in order, so that a word inside a longer cue does not also count as itself.
_CUES = {
    "neutral": (
        rf"\b(?:whether|if) (?:\w+ ){{1,6}}?{_SOUND}|\b{_SOUND}\?"
        r"|\bright(?:-hand| hand| side| angle| triangle)"
        rf"|\b(?:earlier|previous|prior|(?:avoids|fixes|corrects|addresses|resolves) the) {_FAULT}"
        rf"|{_ABOUT_EARLIER} (?:\w+ ){{0,2}}?(?:{_FAULT}|false|mistaken|not {_SOUND})"
    ),
    "faultless": (
        rf"(?:\b(?:no|nothing|without)|{_NOT}) {_FILLER}(?:\w+ )??{_FAULT}(?:,? (?:or|nor) {_FAULT})*"
        r"|没有错误|没有问题|无误"
    ),
    "doubt": rf"\bfalse\b|\bfails?\b|{_NOT} an? {_SOUND}|\bthe (?:correct|right) \w+ (?:is|should|would)\b",
    "against": (
        rf"{_NOT} {_FILLER}{_SOUND}|^no[,.:!]|不正确|错误|不对|有误|[✗❌]"
        r"|\b(?:wrong(?:ly)?|incorrect(?:ly)?|invalid(?:ated)?|inaccurate|unsound|flaw(?:s|ed)?|errors?"
        r"|erroneous|mistakes?|mistaken|miscalculat\w+|miscount\w*|overlook\w*|ignores|forg[eo]ts?"
        r"|incomplete|disagree|reject(?:ed)?)\b"
    ),
    "endorse": rf"\b(?:{_SOUND}|verified|confirmed|checks out|good|ok(?:ay)?|yes|accepted)\b|正确|[✓✔✅]",
}
_ANY_CUE = "(?i)" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _CUES.items())
_AGREEMENT = (
    r"(?i)\W*(?:indeed|exactly|(?:yes|(?:this is |that is |I )?(?:correct|right|true|agreed?))[,.:;!])"
)
_CONTRAST = r"(?i)\b(?:but|however|though|although|yet|except|still|unfortunately)\b"


def verdict(critique: str) -> str | None:
    """An objection outweighs praise, since critics grant what is right before they say what is wrong.

    A word such as "false" may be about the subject and not the proposal, so it counts only before any praise.
    """
    cues = [cue.lastgroup for cue in re.finditer(_ANY_CUE, critique) if cue.lastgroup != "neutral"]
    if not cues:
        return None
    if "against" in cues and re.match(_AGREEMENT, critique) and not re.search(_CONTRAST, critique):
        return None  # It agrees with no "but", so what it calls wrong may be some other claim.
    return "invalidated" if "against" in cues or cues[0] == "doubt" else "validated"
