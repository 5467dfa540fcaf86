"""Counts a problem's solutions, and gives the chance that a blind guess is one of them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from typing import Any

from concretize.core.seeds import Rng
from concretize.logic.enumerations import integer_problem, value_names
from concretize.logic.layout import lay_out
from concretize.logic.problem import Problem, ranges
from concretize.logic.solver import solutions
from concretize.logic.terms import FALSE, TRUE, Node, Term, evaluate, is_leaf, size, variables
from concretize.logic.work import Undecided, WorkLimit

_FEW = 16  # solutions that are simply listed
_COUNTING_WORK = 3_000_000
_GUESSES = 2_000

Choices = dict[Node, Sequence[int]]


def _with_choices(problem: Problem) -> tuple[Problem, Choices] | None:
    """The problem over integers, and what each variable can be. None if an integer has no range."""
    if any(sort == "int" for sort, name in problem.variables if name not in ranges(problem)):
        problem = lay_out(problem)
    bounds, names = ranges(problem), value_names(problem)

    def highest(name: str) -> int:
        high = bounds[name].high
        return high if isinstance(high, int) else highest(high) - 1

    choices: Choices = {}
    for sort, name in problem.variables:
        if sort == "bool":
            choices[sort, name] = (False, True)
        elif sort == "enum":
            choices["int", name] = [names.index(value) for value in problem.enums[name].values]
        else:
            try:
                choices[sort, name] = range(bounds[name].low, highest(name) + 1)
            except (KeyError, RecursionError):
                return None
    return integer_problem(problem, names), choices


def _constant(value: int) -> Term:
    return (TRUE if value else FALSE) if isinstance(value, bool) else value


def _assigned(term: Term, variable: Node, value: Term) -> Any:
    """What is left of the term once the variable has its value."""
    if isinstance(term, int) or is_leaf(term):
        return value if term == variable else term
    op, *args = term[0], *(_assigned(arg, variable, value) for arg in term[1:])
    unknown = [arg for arg in args if not isinstance(arg, int) and arg not in (TRUE, FALSE)]
    if not unknown:
        return _constant(evaluate((op, *args), {}))
    if op == "implies":
        return _assigned(("or", ("not", args[0]), args[1]), variable, value)
    if op in ("and", "or"):
        absorbing = FALSE if op == "and" else TRUE
        return absorbing if absorbing in args else (op, *unknown)
    if op == "if" and args[0] in (TRUE, FALSE):
        return args[1] if args[0] == TRUE else args[2]
    if op == "+":
        return (op, sum(arg for arg in args if isinstance(arg, int)), *unknown)
    if op in ("atmost", "atleast", "exactly"):
        left = args[0] - args.count(TRUE)
        is_lost = (left < 0 and op != "atleast") or (left > len(unknown) and op != "atmost")
        return FALSE if is_lost else (op, left, *unknown)
    return (op, *args)


def _conjuncts(terms: Iterable[Node]) -> Iterator[Node]:
    for term in terms:
        if term[0] == "distinct":
            yield from (("!=", *pair) for pair in combinations(term[1:], 2))
        else:
            yield from _conjuncts(term[1:]) if term[0] == "and" else (term,)


class _ModelCounter:
    """Splits on one variable at a time. Independent parts are counted apart, and each part only once."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.work = WorkLimit(_COUNTING_WORK)
        self.known: dict[frozenset[Node], int] = {}
        self.uses = lru_cache(maxsize=None)(lambda term: frozenset(variables(term)))

    def count(self, constraints: Iterable[Node], free: frozenset[Node]) -> int:
        parts: dict[frozenset[Node], list[Node]] = {}
        for term in _conjuncts(constraints):
            self.work.spend(5 + len(parts))
            if not (used := self.uses(term)):
                if not evaluate(term, {}):
                    return 0
                continue
            linked = [part for part in parts if part & used]
            parts[used.union(*linked)] = [*(t for part in linked for t in parts.pop(part)), term]
        total = math.prod(len(self.choices[variable]) for variable in free.difference(*parts))
        for used, terms in parts.items():
            total = total and total * self._count_linked(terms, used)
        return total

    def _count_linked(self, terms: list[Node], used: frozenset[Node]) -> int:
        if (key := frozenset(terms)) not in self.known:
            narrowest = min(map(self.uses, terms), key=len)
            uses = Counter(variable for term in terms for variable in self.uses(term) & narrowest)
            variable = max(sorted(narrowest), key=uses.__getitem__)
            cost = 10 * sum(size(term) for term in terms if variable in self.uses(term))
            total = 0
            for value in map(_constant, self.choices[variable]):
                self.work.spend(cost)
                rest = (_assigned(t, variable, value) if variable in self.uses(t) else t for t in terms)
                total += self.count(rest, used - {variable})
            self.known[key] = total
        return self.known[key]


def count_solutions(problem: Problem) -> int | None:
    """The exact number, or None if it is infinite or too much work to find."""
    with suppress(Undecided, RecursionError, ZeroDivisionError):
        if len(found := solutions(problem, _FEW)) < _FEW:
            return len(found)
        if bounded := _with_choices(problem):
            return _ModelCounter(bounded[1]).count(bounded[0].constraints, frozenset(bounded[1]))
    return None


def _assignments(problem: Problem, choices: Choices) -> int:
    """How many assignments lie within the ranges, `g < MOD` among them."""
    links = [problem.constraints[r.constraint] for r in ranges(problem).values() if isinstance(r.high, str)]
    with suppress(Undecided):
        return _ModelCounter(choices).count(links, frozenset(choices))
    return math.prod(map(len, choices.values()))


def _share_of_guesses(problem: Problem, choices: Choices) -> float:
    rng, valid = Rng("chance"), 0
    for _ in range(_GUESSES):
        guess = {name: rng.choice(own) for (_, name), own in choices.items()}
        with suppress(ZeroDivisionError):
            valid += all(evaluate(term, guess) for term in problem.constraints)
    return valid / _GUESSES


def chance(problem: Problem, solution_count: int | None) -> float:
    """The probability that a uniform guess within the ranges is right. It is 0 if an integer has no range.

    Where there is no solution, "no solution" is one more answer to guess. Without a count, the probability is
    estimated from 2,000 seeded guesses.
    """
    bounded = _with_choices(problem)
    if not bounded:
        return 0.0
    if solution_count is None:
        return _share_of_guesses(*bounded)
    assignments = _assignments(*bounded)
    return solution_count / assignments if solution_count else 1 / (assignments + 1)
