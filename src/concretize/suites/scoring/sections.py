"""Finds the final plan in an `abstract` reply, so that the formalisation before it is never scored."""

import re

FORMAL_LABEL = "Abstract CSP Problem:"


def _label(words: str) -> str:
    """`words` at the start of a line, as a label or a heading, with any Markdown around them."""
    start = r"^[ \t#>*_`]{0,12}(?:(?:step |part )?\d[.):] {0,3}[*_]{0,3})?"
    return rf"{start}(?:{words})[*_` \t]{{0,6}}(?::(?:[*_`]{{1,3}}(?=\s|$))?|\r?$)"


_FLAGS = re.IGNORECASE | re.MULTILINE
_FORMAL = re.compile(_label(r"(?:abstract )?csp(?: problem)?|abstract problem|formali[sz]ation"), _FLAGS)
_OTHER = re.compile(
    _label(r"(?:my |the )?(?:final )?(?:plan|solution|answer|schedule)(?: is(?: as follows)?)?")
    + r"|\[plan\]|\bfinal (?:plan|answer)(?: is)?:[*_]{0,3}",
    _FLAGS,
)


def is_labelled(text: str) -> bool:
    return bool(_FORMAL.search(text) or _OTHER.search(text))


def final_section(text: str, label: str) -> str:
    """What follows the last `label`, or failing that the last label like it, up to any formalisation.

    A reply that labels a formalisation and no plan gives nothing. One with no label at all is given whole.
    """
    words = re.escape(label.removesuffix(":"))
    asked = re.compile(rf"{_label(words)}|(?-i:{words}):[*_]{{0,3}}", _FLAGS)
    for pattern in (asked, _OTHER):
        if found := list(pattern.finditer(text)):
            section = _FORMAL.split(text[found[-1].end() :])[0]
            if section.strip():
                return section
    return "" if is_labelled(text) else text
