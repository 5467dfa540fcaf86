"""Decides whether a reply's final answer is the reference: a number, a choice, a word or a formula."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from concretize.suites.items import Verdict
from concretize.suites.scoring import answers, maths
from concretize.suites.scoring.answers import Choice

Equal = Callable[[str, str], bool | None]


@dataclass(frozen=True)
class Reference:
    """The right `value`, the right `letter`, or both, and the question's options if it has any."""

    value: str | None
    letter: str | None
    options: Mapping[str, str]

    @classmethod
    def of(cls, answer: str, options: Mapping[str, str]) -> "Reference":
        choice = answers.as_choice(answer)
        # A lower-case letter is a variable, unless the question offers it as an option.
        if choice and (choice.letter in options or choice.letter in answers.unstyled(answer)[:2]):
            return cls(choice.value or options.get(choice.letter), choice.letter, options)
        return cls(answer, None, options)


def _words(text: str) -> str:
    return " ".join(answers.unstyled(text).casefold().replace(",", " ").strip(" .!\"'").split())


def plain_equal(reference: str, answer: str) -> bool:
    """Equal as numbers when the reference is one, and otherwise as words."""
    if (number := answers.as_number(reference)) is not None:
        if fraction := re.fullmatch(r"(-?)\\[dt]?frac\{(\d+)\}\{(\d+)\}", answers.unstyled(answer)):
            answer = "{}{}/{}".format(*fraction.groups())
        return answers.as_number(answers.stated_number(answer) or "") == number
    verdict_only = re.split(r"[,.;:] ", answer)[0] if _words(reference).isalpha() else answer
    return _words(reference) in (_words(answer), _words(verdict_only))


def maths_equal(reference: str, answer: str) -> bool | None:
    if answers.unstyled(reference) == answers.unstyled(answer):
        return True
    if re.fullmatch(r"(?:[^\W\d]+ )*[^\W\d]{2,}", _words(reference)) and plain_equal(reference, answer):
        return True
    stated = answers.stated_maths(answer)
    return maths.equal(reference, stated) if stated else False


def _same_choice(reference: Reference, choice: Choice, equal: Equal) -> bool | None:
    if reference.letter is None:
        value = choice.value or reference.options[choice.letter]
        return equal(reference.value or "", value)
    values = [answers.as_number(text or "") for text in (reference.value, choice.value)]
    return choice.letter == reference.letter and (None in values or values[0] == values[1])


def _choice_in(answer: str, reference: Reference) -> Choice | None:
    choice = answers.as_choice(answer)
    if choice is None and answers.is_prose(answer):
        named = re.findall(r"\(([A-Z])\)|(?:[Oo]ption|[Cc]hoice|is) ([A-Z])\b", answers.unstyled(answer))
        letters = {first or second for first, second in named}
        choice = Choice(letters.pop(), None) if len(letters) == 1 and " or " not in answer else None
    return (
        choice
        if choice and (reference.letter or choice.value or choice.letter in reference.options)
        else None
    )


def judge(reference: Reference, text: str, equal: Equal) -> Verdict:
    answer = answers.final_answer(text)
    if answer is None:
        return Verdict(False, None)
    if choice := _choice_in(answer, reference):
        same = _same_choice(reference, choice, equal)
    else:
        same = equal(reference.value, answer) if reference.value else False
    if same is None:
        return Verdict(False, answer, note="math-verify could not compare this answer in the time allowed")
    wants_number = answers.as_number(reference.value or "") is not None
    no_answer = not same and not choice and wants_number and answers.is_prose(answer)
    return Verdict(same, None if no_answer and not re.search(r"\d", answer) else answer)
