"""Numbers, lists, verbs and capitals in English."""

import re
from collections.abc import Sequence
from operator import add

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = frozenset(_SMALL + _TENS)
_NEGATED = re.compile(r"(.+?) (is|are|does|do) not (.+)")
# A clause with one of these has more than one verb, or a subject that "not" would not turn into its opposite.
_COMPLEX = re.compile(
    r"\b(a|an|all|and|any\w*|both|each|n?either|every\w*|few\w*|if|least|many|more|most|no|not|none|nobody|nothing|only|n?or"
    r"|several|some\w*|that|when|where|which|who|always|never|often|still|already|also|exactly|half|much|rarely|usually"
    rf"|{'|'.join(sorted(NUMBER_WORDS))})\b|\b\d|[,;]",
    re.IGNORECASE,
)
_VERBS = (
    "allow approve attend buy come cover depend get go have join lead need own play require run sit speak stay take "
    "teach travel use want wear work"
)
_WITH_NOT = {"can": "cannot"} | {verb: f"{verb} not" for verb in ("is", "are", "was", "were", "will")}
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


def listed(items: Sequence[str], last: str = "and") -> str:
    return "".join(map(add, items, separators(len(items), last)))


def separators(count: int, last: str = "and") -> list[str]:
    """What follows each item of a list."""
    if count <= 2:
        return [f" {last} ", ""][2 - count :]
    return [", "] * (count - 2) + [f", {last} ", ""]


def capital(text: str) -> str:
    return text and text[0].upper() + text[1:]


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

    A modal that starts with "^" goes before the subject: "should the gate not be locked".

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
    be = "be " * (auxiliary in ("is", "are"))
    if first.startswith("^"):
        return f"{first[1:]} {subject}{space}{more} {be}{rest}"
    if auxiliary in ("are", "do"):
        modal = _PLURAL.get(first, first) + space + more
    return f"{subject} {modal} {be}{rest}"


def negated(clause: str) -> str | None:
    """The opposite of a simple clause such as "the gate is locked" or "Ana works on Monday", or else None."""
    words = clause.split()
    verbs = [at for at, word in enumerate(words) if word in _WITH_NOT and words[at - 1] != "the"]
    stems = {third_person(verb): verb for verb in _VERBS.split()}
    if len(verbs) == 1 and verbs[0] > 0:
        at, verb = verbs[0], _WITH_NOT[words[verbs[0]]]
    elif not verbs and len(words) > (at := 1 + (words[:1] == ["the"])) and words[at] in stems:
        verb = f"does not {stems[words[at]]}"
    else:
        return None
    # A number that ends the subject is a label, as in "room 101 is booked".
    subject = words[: at - (at > 1 and words[at] == "is" and words[at - 1][0].isdigit())]
    # An article or a number is harmless after the verb: "Ana works a night shift".
    rest = [word for word in words[at + 1 :] if word not in ("a", "an") and not word[0].isdigit()]
    if _COMPLEX.search(" ".join(subject + rest)):
        return None
    return " ".join([*words[:at], verb, *words[at + 1 :]])


def contracted(clause: str) -> str:
    return re.sub(r" (is|are|was|were|does|do|did) not ", r" \1n't ", clause)
