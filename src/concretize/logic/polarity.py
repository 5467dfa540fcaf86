"""Counting polarity: a shortcut that guesses each Boolean from how it occurs, with no reasoning."""

from collections import Counter
from collections.abc import Iterator

from concretize.logic.problem import Problem
from concretize.logic.terms import Term


def polarity_votes(problem: Problem) -> Counter[str]:
    """For each Boolean, its occurrences that favour True minus those that favour False."""
    votes: Counter[str] = Counter()
    for name, sign in _polarities(("and", *problem.constraints), 1):
        votes[name] += sign
    return votes


def _polarities(term: Term, sign: int) -> Iterator[tuple[str, int]]:
    """Each occurrence of a Boolean, with 1 if making it true helps the constraint to hold, or -1 if not."""
    match term:
        case ("bool", name):
            yield name, sign
        case ("not", part):
            yield from _polarities(part, -sign)
        case ("implies", condition, result):
            yield from _polarities(condition, -sign)
            yield from _polarities(result, sign)
        case ("and" | "or", *parts) | ("atleast", _, *parts):
            for part in parts:
                yield from _polarities(part, sign)
        case ("atmost", _, *parts):
            for part in parts:
                yield from _polarities(part, -sign)
