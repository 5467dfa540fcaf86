"""Finds the final plan in an `abstract` reply, so that the formalisation before it is never scored."""

from collections.abc import Callable

from concretize.puzzles.parse_answer.labels import Label, answer_block, find_labels, untagged

FORMAL_LABEL = "Abstract CSP Problem:"

_FORMAL = r"(?:abstract )?csp(?: problem)?|abstract problem|formali[sz]ation"
_OTHER = r"(?:final )?(?:plan|solution|answer|schedule)(?!\s?end)"
_REVIEW = r"(?:plan )?(?:verification|validation|check|explanation|justification)|why (?:this|it) works|final answer"


def _headings(text: str, words: str) -> list[Label]:
    return [label for label in find_labels(text, words) if label.is_heading and not label.is_tag]


def is_labelled(text: str) -> bool:
    return bool(_headings(text, _FORMAL)) or any(label.is_heading for label in find_labels(text, _OTHER))


def _up_to(text: str, heading: Label) -> str:
    return text[: heading.start - len(heading.before)]


def final_section(text: str, label: str, read: Callable[[str], object]) -> str:
    """What follows the last `label`, or failing that the last label like it, up to any formalisation or review.

    `read` gives the plan in a text, or a false value. A reply that labels a formalisation and no plan gives
    nothing, and so does one that offers two plans. One with no label at all is given whole.
    """

    def before_formalisation(section: str) -> str:
        return next((_up_to(section, heading) for heading in _headings(section, _FORMAL)), section)

    def plan_under(label: Label, section: str) -> object:
        """The plan after a label.

        In the middle of a sentence, a label must end its line or be written as it was asked for.
        """
        line, _, _ = section.partition("\n")
        introduces = label.link and (
            not line.strip("*_ \r") or label.words.istitle() or label.words.isupper()
        )
        return read(before_formalisation(section)) if label.is_heading or introduces else None

    asked = label.removesuffix(":")
    block = answer_block(text, asked, plan_under) or answer_block(text, _OTHER, plan_under)
    if block is None:
        return "" if is_labelled(text) else text
    section = "" if block.doubled else before_formalisation(untagged(block.text)[0]).lstrip("*_`")
    # A heading that comes once, alone on its line, opens a review of the plan. One that recurs is a note on a step.
    reviews = [
        each
        for each in _headings(section, _REVIEW)
        if not section[each.end :].partition("\n")[0].strip("*_ \r")
    ]
    plan = _up_to(section, reviews[0]) if len(reviews) == 1 else section
    return plan if plan.replace("\r", "").endswith("\n\n") and read(plan) else section
