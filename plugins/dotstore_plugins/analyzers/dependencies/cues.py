"""The words and marks that signal how a step relates to earlier ones."""

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.text.tokens import tokenize

#: Cues do not count as terms that two steps share. The last two groups signal nothing, and are here only for that.
CUES = {
    "so": "so therefore thus hence consequently",
    "then": "then next after finally again",
    "now": "now first okay ok alright",
    "but": "but however although though yet",
    "wait": "wait hmm hmmm actually oh",
    "maybe": "maybe perhaps suppose assume might",
    "or": "or alternatively another otherwise instead",
    "also": "also additionally similarly moreover furthermore second third",
    "and": "and",
    "because": "because since given as",
    "if": "if when",
    "this": "this that these those which it they such",
    "let": "let need",
    "i": "i me",
    "we": "we",
    "the": "the",
    "check": "check verify confirm correct matches yes right indeed",
    "no": "no not t",
    "answer": "answer conclusion overall summary boxed final",
    "problem": "problem question says states user",
    "use": "substitute substituting plug plugging using from into back",
    "where": "where here",
    "option": "option choice case step",
    "equals": "= ≈",
    "colon": ": ：",
    "ask": "? ？",
    "stop": ". 。",
    "dash": "- •",
    "star": "*",
    "hash": "#",
    "math": "\\ $",
    "bracket": ")",
    "word": """a an about all am any are at be been being both by can could did do does doesn don each for get
        gets had has have he her him his how in is isn its just like ll m may means more much must my of on
        only other our out re s she should some still than their them there think to up us ve very was way
        were what while who why will with would you your text frac left cdot times quad mathrm""",
    "mark": "( [ ] { } , ; ' \" _ ^ + / | < > ! & ` 、 ，",
}
#: Each group's number. 0 stands for any other token.
CODES = {name: code for code, name in enumerate(CUES, 1)}

_tokens = tokenize(list(CUES.values()))
# The smallest table in which no two cues share a slot.
_MASK = next(
    mask
    for mask in ((1 << bits) - 1 for bits in range(12, 25))
    if len({value & mask for value in _tokens.hashes.tolist()}) == len(set(_tokens.hashes.tolist()))
)
_HASHES, _CODES = np.zeros(_MASK + 1, dtype=np.uint64), np.zeros(_MASK + 1, dtype=np.uint8)
_HASHES[_tokens.hashes.view(np.int64) & _MASK] = _tokens.hashes
_CODES[_tokens.hashes.view(np.int64) & _MASK] = _tokens.steps + 1


def cue_codes(hashes: NDArray[np.uint64]) -> NDArray[np.uint8]:
    slots = hashes.view(np.int64) & _MASK
    codes: NDArray[np.uint8] = _CODES.take(slots) * (_HASHES.take(slots) == hashes)
    return codes
