"""LaTeX as MathML, which browsers draw with no script or font of ours."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from dotstore.escape import printable

# The converter passes on addresses, styles and markup from a formula, so only these are written out.
_ELEMENTS = frozenset(
    """math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup
    mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
)
_WORD = re.compile("[a-z]+")
_SMALL_LENGTH = re.compile(r"[0-2](\.[0-9]+)?(em)?")
_ATTRIBUTES = {
    **dict.fromkeys(("accent", "display", "displaystyle", "fence", "form", "mathvariant"), _WORD),
    **dict.fromkeys(("columnalign", "movablelimits", "stretchy"), _WORD),
    **dict.fromkeys(("linethickness", "lspace", "maxsize", "minsize", "rspace", "width"), _SMALL_LENGTH),
}
#: Macros can expand without bound.
_DEFINITION = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|let|DeclareMathOperator)(?![A-Za-z])")
#: Models write `50%` for a share, where LaTeX would drop the rest of the line.
_PERCENT = re.compile(r"(?<!\\)%")
_CHARACTER = re.compile("&#x[0-9A-Fa-f]+;")


@lru_cache(maxsize=4096)
def mathml(latex: str, block: bool = False) -> str | None:
    """Markup that is safe to put in a page, or None if the formula cannot be read."""
    if _DEFINITION.search(latex):
        return None
    try:
        formula = convert_to_element(_PERCENT.sub(r"\\%", latex), display="block" if block else "inline")
        return _written(formula) if "".join(formula.itertext()).strip() else None
    except Exception:  # The converter's errors share no base class.
        return None


def _written(element: Element) -> str:
    name = element.tag if element.tag in _ELEMENTS else "mrow"
    attributes = "".join(
        f' {key}="{value}"'
        for key, value in element.attrib.items()
        if key in _ATTRIBUTES and _ATTRIBUTES[key].fullmatch(value)
    )
    if element.tag == "menclose":  # Chromium lacks it, so the style sheet draws it.
        attributes = ' class="boxed"' if element.get("notation") == "box" else ' class="struck"'
    text = _CHARACTER.sub(lambda match: html.unescape(match[0]), element.text or "")
    return f"<{name}{attributes}>{html.escape(printable(text))}{''.join(map(_written, element))}</{name}>"
