"""What a model can score on a pair without reasoning: by a uniform guess, and by counting polarity."""

import math
from dataclasses import dataclass
from statistics import fmean

from concretize.core.records import Pair
from concretize.logic.polarity import polarity_votes
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solution_count import chance
from concretize.logic.terms import is_variable


@dataclass(frozen=True)
class Baselines:
    """The share of whole answers, and of variables, that a guess and counting polarity get right on a pair.

    Counting polarity sets each Boolean the way that most of its occurrences favour, and guesses the rest. A share
    is None where it has no meaning.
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
    votes = polarity_votes(problem)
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
