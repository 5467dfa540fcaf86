"""Numbers, lists, verbs and capitals in English."""

import re
from collections.abc import Sequence

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = frozenset(_SMALL + _TENS)
_NEGATED = re.compile(r"(.+?) (is|are|does|do) not (.+)")
_PLURAL = {"is": "are", "has": "have", "needs": "need"}


def number(n: int) -> str:
    """Words below a hundred and digits from there on. "Negative" cannot be misread as a subtraction."""
    if n < 0:
        return f"negative {number(-n)}"
    if n < 20:
        return _SMALL[n]
    if n < 100:
        return _TENS[n // 10 - 2] + (f"-{_SMALL[n % 10]}" if n % 10 else "")
    return str(n)


def times(factor: int, noun: str) -> str:
    if factor == 1:
        return noun
    return f"twice {noun}" if factor == 2 else f"{number(factor)} times {noun}"


def listed(items: Sequence[str]) -> str:
    if len(items) <= 2:
        return " and ".join(items)
    return f"{', '.join(items[:-1])}, and {items[-1]}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def third_person(predicate: str) -> str:
    """The present tense of an infinitive: "carries a bag" for "carry a bag"."""
    verb, space, rest = predicate.partition(" ")
    if verb == "have":
        verb = "has"
    elif re.search("[^aeiou]y$", verb):
        verb = f"{verb[:-1]}ies"
    else:
        verb += "es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s"
    return verb + space + rest


def inflected(yes: str, no: str, modal: str) -> str | None:
    """The clause `yes` with a modal such as "has to" in its verb, or as a question for the modal "?".

    The verb is found by comparing the clause with its opposite, `no`. None if they differ by more than a "not".
    """
    if not (found := _NEGATED.fullmatch(no)):
        return None
    subject, auxiliary, rest = found.groups()
    verb = {"do": rest, "does": third_person(rest)}.get(auxiliary, f"{auxiliary} {rest}")
    if yes != f"{subject} {verb}":
        return None
    if modal == "?":
        return f"{auxiliary} {subject} {rest}"
    first, space, more = modal.partition(" ")
    if auxiliary in ("are", "do"):
        modal = _PLURAL.get(first, first) + space + more
    return f"{subject} {modal} {'be ' * (auxiliary in ('is', 'are'))}{rest}"


def contracted(clause: str) -> str:
    return re.sub(r" (is|are|does|do) not ", r" \1n't ", clause)
