"""Reads the verdict of a judge that was asked why an answer was wrong."""

import re

from concretize.core.reasoning_tags import finished_text
from concretize.core.records import Cause
from concretize.puzzles.parse_answer.markup import plain_text

_CHOICE = r"(misunderstood|unsolved)\b(?! or\b|/|\?)"


def read_judgement(reply: str, finish_reason: str | None) -> Cause | None:
    """The cause that a judge chose, if it chose one."""
    text = plain_text(finished_text(reply, finish_reason) or "").lower()
    chosen = (
        re.findall(rf"verdict(?: is)?\W{{0,5}}{_CHOICE}", text)
        or re.findall(rf"^{_CHOICE}\.?\Z", text, re.MULTILINE)
        or re.findall(rf"\A{_CHOICE}", text)
    )
    if not chosen:
        return None
    return "misunderstood" if chosen[-1] == "misunderstood" else "unsolved"
