"""What a model can score on a pair without reasoning: by a uniform guess, and by counting polarity."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from concretize.core.records import Pair
from concretize.logic.counting import chance
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.terms import Term, is_variable


@dataclass(frozen=True)
class Baselines:
    """Each is the share of whole answers or of variables that are right, or None where it has no meaning.

    Counting polarity sets each Boolean the way that most of its occurrences favour, and guesses the rest.
    """

    chance: float | None = None
    chance_per_variable: float | None = None
    polarity: float | None = None
    polarity_per_variable: float | None = None


def baselines(pair: Pair) -> Baselines:
    try:
        problem = read_code(pair.code)
    except Unreadable:
        return Baselines()
    if pair.any_solution:
        return Baselines(chance(problem, pair.solution_count))
    if (sizes := _domain_sizes(pair, problem)) is None:
        return Baselines(chance(problem, 1) or None)
    guess = {name: 1 / size for name, size in sizes.items()}
    votes: Counter[str] = Counter()
    for constraint in problem.constraints:
        for name, sign in _polarities(constraint, 1):
            votes[name] += sign
    counted = guess | {name: float((n > 0) == pair.solution.get(name)) for name, n in votes.items() if n}
    better = _gain_from_distinct(problem, sizes)
    scores = [better * math.prod(guess.values()), fmean(guess.values())]
    if any(isinstance(value, bool) for value in pair.solution.values()):
        scores += [better * math.prod(counted.values()), fmean(counted.values())]
    return Baselines(*scores)


def _domain_sizes(pair: Pair, problem: Problem) -> dict[str, int] | None:
    """None if an integer has no stated range. One that runs up to `MOD` is guessed below the true `MOD`."""
    spans, sizes = ranges(problem), {}
    for name, value in pair.solution.items():
        if isinstance(value, bool):
            sizes[name] = 2
        elif name in problem.enums:
            sizes[name] = len(problem.enums[name].values)
        elif span := spans.get(name):
            end = int(pair.solution.get(span.high, 0)) if isinstance(span.high, str) else span.high + 1
            sizes[name] = max(1, end - span.low)
        else:
            return None
    return sizes


def _gain_from_distinct(problem: Problem, sizes: dict[str, int]) -> float:
    """How much likelier a guess is to be right if it repeats no value within a `Distinct`, as in `zebra`."""
    gain, free = 1.0, dict(sizes)
    for term in problem.constraints:
        if term[0] == "distinct" and all(is_variable(part) and part[1] in free for part in term[1:]):
            size, *others = {free.pop(part[1], 0) for part in term[1:]}
            if not others and (ways := math.perm(size, len(term) - 1)):
                gain *= size ** (len(term) - 1) / ways
    return gain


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
