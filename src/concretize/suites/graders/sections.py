"""Finds the final plan in an `abstract` reply, so that the formalisation before it is never scored."""

import re
from collections.abc import Callable

from concretize.suites.graders.markup import EMOJI

FORMAL_LABEL = "Abstract CSP Problem:"


def _label(words: str) -> str:
    """`words` at the start of a line, as a label or a heading, with any Markdown around them."""
    start = rf"^[ \t#>*_`{EMOJI}]{{0,12}}(?:(?:step |part )?\d[.):] {{0,3}}[*_]{{0,3}})?"
    words = words.replace(" ", r"[ \u00a0\u202f]")
    return rf"{start}(?:{words})[*_` \t{EMOJI}]{{0,6}}(?:[:\uff1a](?:[*_`]{{1,3}}(?=\s|$))?|\r?$)"


_FLAGS = re.IGNORECASE | re.MULTILINE
_FORMAL = re.compile(_label(r"(?:abstract )?csp(?: problem)?|abstract problem|formali[sz]ation"), _FLAGS)
_OTHER = re.compile(
    _label(
        r"(?:here(?: is|.s) )?(?:my |the )?(?:final )?(?:plan|solution|answer|schedule)(?: is(?: as follows)?)?"
    )
    + r"|\[plan\]|\bfinal (?:plan|answer)(?: is)?:[*_]{0,3}",
    _FLAGS,
)


_REVIEW = re.compile(
    _label(
        r"(?:plan )?(?:verification|validation|check|explanation|justification)|why (?:this|it) works|final answer"
    )
    + r"[ \r]*$",
    _FLAGS,
)


def is_labelled(text: str) -> bool:
    return bool(_FORMAL.search(text) or _OTHER.search(text))


def _line_before(label: re.Match[str]) -> str:
    """The end of what precedes `label` on its line."""
    return label.string[max(0, label.start() - 200) : label.start()].rpartition("\n")[2]


def _is_mention(label: re.Match[str]) -> bool:
    """Whether `label` is in the middle of a sentence, or quoted."""
    after = label.string[label.end() : label.end() + 200].partition("\n")[0]
    return bool(re.search(r"[\w'\"(\u2018\u201c][ *_`]*$", _line_before(label)) and after.strip())


def _last_section(labels: list[re.Match[str]], text: str, has_plan: Callable[[str], bool]) -> str | None:
    """What follows the last of `labels` that opens a line or introduces a plan. Any later one is a remark."""
    first_opening = next((label.start() for label in labels if not _line_before(label)), len(text))
    end = len(text)
    for label in reversed(labels):
        section, before = _FORMAL.split(text[label.end() : end])[0], _line_before(label)
        if not before or (has_plan(section) and not (_is_mention(label) and first_opening < label.start())):
            return section
        end = label.start()
    return None


def final_section(text: str, label: str, has_plan: Callable[[str], bool]) -> str:
    """What follows the last `label`, or failing that the last label like it, up to any formalisation or review.

    A reply that labels a formalisation and no plan gives nothing. One with no label at all is given whole.
    """
    words = " ".join(map(re.escape, label.removesuffix(":").split()))
    asked = list(re.finditer(rf"{_label(words)}|(?-i:{words}):[*_]{{0,3}}", text, _FLAGS))
    section = _last_section(asked, text, has_plan)
    if section is None and not all(map(_is_mention, asked)):
        return ""
    if not (section or "").strip():
        section = _last_section(list(_OTHER.finditer(text)), text, has_plan)
    if section and section.strip():
        # A heading that comes once opens a review of the plan. One that recurs is a note on each step.
        plan, *reviews = _REVIEW.split(section)
        return (
            plan
            if len(reviews) == 1 and plan.replace("\r", "").endswith("\n\n") and has_plan(plan)
            else section
        )
    return "" if is_labelled(text) else text
