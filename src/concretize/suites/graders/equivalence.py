"""Decides whether a reply's final answer is the reference: a number, a choice, a word or a formula."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from concretize.suites.graders import answers, choices, maths
from concretize.suites.graders.choices import Choice
from concretize.suites.graders.statements import (
    AmbiguousError,
    as_number,
    is_prose,
    stated_maths,
    stated_number,
    unstyled,
)
from concretize.suites.items import SuiteGrade

Equal = Callable[[str, str], bool | None]
_CURRENCY = " \u00a0\u20ac\u00a3\u00a5"
_MEASURED = re.compile(r"(-?[\d.,/]+)(%| (?![ap]m$)[a-z]{2,})")


@dataclass(frozen=True)
class Reference:
    """The right `value`, the right `letter`, or both, and the question's options if it has any."""

    value: str | None
    letter: str | None
    options: Mapping[str, str]

    @classmethod
    def of(cls, answer: str, options: Mapping[str, str]) -> "Reference":
        choice = choices.as_choice(answer)
        # A lower-case letter is a variable, unless the question offers it as an option.
        if choice and (choice.letter in options or choice.letter in unstyled(answer)[:2]):
            return cls(choice.value or options.get(choice.letter), choice.letter, options)
        return cls(answer, None, options)


def _words(text: str) -> str:
    return " ".join(unstyled(text).casefold().replace(",", " ").strip(" .!\"'").split())


def plain_equal(reference: str, answer: str) -> bool:
    """Equal as numbers when the reference is one, with or without its unit, and otherwise as words."""
    if (number := as_number(reference.strip(_CURRENCY))) is not None:
        return stated_number(answer) == number
    if (measured := _MEASURED.fullmatch(unstyled(reference))) and (
        number := as_number(measured[1])
    ) is not None:
        unit = _MEASURED.fullmatch(unstyled(answer))
        return stated_number(answer) == number and (unit is None or unit[2] == measured[2])
    if _words(reference) == _words(answer):
        return True
    if brackets := answers.brackets_in(reference):
        return brackets.replace(" ", "") == (answers.brackets_in(answer) or "").replace(" ", "")
    verdict, *reasons = re.split(
        r"[,.;:] | ?\u2014 ?| [-\u2013] | \(| (?=because )", answer.removesuffix(")")
    )
    if not _words(reference).isalpha() or _words(reference) != _words(verdict):
        return False
    if reasons and re.match(r"(?:or|maybe|perhaps|possibly)\b|(?:yes|no|true|false)$", _words(reasons[0])):
        raise AmbiguousError("offers several answers")
    return True


def _is_several(reference: str) -> bool:
    """Whether a list can be the right answer: the reference is one, or a tuple, a set or a range."""
    marks = r"[,;<>\u00b1]|\b(?:and|or)\b|\\(?:pm|cup|[lg]eq?|neq?)(?![a-z])"
    return as_number(reference) is None and bool(re.search(marks, unstyled(reference)))


def _listed(reference: str) -> str:
    """A reference is read as an answer is, where that is safe: for its spaces, its units, and its `and` or `or`."""
    if as_number(bare := reference.strip(_CURRENCY)) is not None:
        return re.sub(r"(?<=\d)\s(?=\d{3}(?![\d/]))", "", bare)
    if re.search(r"\b(?:and|or|[ckm]m|ft)\b", unstyled(reference)):
        with suppress(AmbiguousError):
            return ", ".join(stated_maths(reference)) or reference
    return reference


def maths_equal(reference: str, answer: str) -> bool | None:
    if unstyled(reference) == unstyled(answer):
        return True
    if re.fullmatch(r"(?:[^\W\d]+ )*[^\W\d]{2,}", _words(reference)) and plain_equal(reference, answer):
        return True
    stated, wanted = stated_maths(answer), _listed(reference)
    either_part = " or " in unstyled(answer) and re.fullmatch(r"[(\[][^()\[\]]*[)\]]", unstyled(reference))
    if len(stated) > 1 and (either_part or not _is_several(reference)):
        if not all(maths.equal(stated[0], other) for other in stated[1:]):
            raise AmbiguousError("offers several answers")
        stated = stated[:1]
    return maths.equal(wanted, ", ".join(stated)) if stated else False


def _same_choice(reference: Reference, choice: Choice, equal: Equal) -> bool | None:
    if reference.letter is None:
        value = choice.value or reference.options[choice.letter]
        return equal(reference.value or "", value)
    values = [as_number(text or "") for text in (reference.value, choice.value)]
    return choice.letter == reference.letter and (None in values or values[0] == values[1])


def _choice_in(answer: str, reference: Reference) -> Choice | None:
    if reference.letter or reference.options:
        choice = choices.chosen(answer, reference.options)
    else:
        choice = choices.as_choice(answer)
    usable = choice and (reference.letter or choice.value or choice.letter in reference.options)
    return choice if usable else None


def _compared(reference: Reference, answer: str, equal: Equal) -> SuiteGrade:
    if choice := _choice_in(answer, reference):
        same = _same_choice(reference, choice, equal)
    else:
        same = equal(reference.value, answer) if reference.value else False
    if same is None:
        return SuiteGrade(False, answer, note="math-verify could not compare this answer in the time allowed")
    wants_number = as_number(reference.value or "") is not None
    no_answer = not same and not choice and wants_number and is_prose(answer)
    return SuiteGrade(same, None if no_answer and not re.search(r"\d", answer) else answer)


def judge(reference: Reference, text: str, equal: Equal) -> SuiteGrade:
    answer = None
    try:
        answer = answers.final_answer(text, in_words=as_number(reference.value or "") is None)
        return SuiteGrade(False, None) if answer is None else _compared(reference, answer, equal)
    except AmbiguousError as error:
        return SuiteGrade(
            False, None, note=f"the final answer {error}" + (f": {answer[:200]}" if answer else "")
        )
