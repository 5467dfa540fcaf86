"""Rewrites enumerations as integers, so that solving and matching need only two sorts.

Values are only ever tested for equality, so any numbering that keeps them apart has the same meaning.
"""

import hashlib
from collections.abc import Callable
from typing import Any

from concretize.logic.problem import Enumeration, Problem
from concretize.logic.terms import Node, Term, is_leaf

Numbering = Callable[[str], int]


def by_hash(value: str) -> int:
    """Numbers a value by its name alone, so that two programs agree whatever order they declare it in."""
    return int.from_bytes(hashlib.sha256(value.encode()).digest()[:7])


def integer_term(term: Term, number: Numbering = by_hash) -> Any:
    if isinstance(term, int):
        return term
    if is_leaf(term):
        return number(term[1]) if term[0] == "value" else ("int", term[1]) if term[0] == "enum" else term
    return (term[0], *(integer_term(part, number) for part in term[1:]))


def membership(name: str, enum: Enumeration, number: Numbering = by_hash) -> Node:
    """The constraint that the integer `name` is one of the enumeration's values."""
    return ("or", *(("==", ("int", name), number(value)) for value in enum.values))


def value_names(*problems: Problem) -> list[str]:
    """The values of all the problems' enumerations, each once, in the order of declaration."""
    return list(
        dict.fromkeys(v for problem in problems for enum in problem.enumerations for v in enum.values)
    )


def integer_problem(problem: Problem, names: list[str]) -> Problem:
    """The problem with each value replaced by its index in `names`."""
    if not problem.enums:
        return problem
    number = {name: index for index, name in enumerate(names)}.__getitem__
    members = (membership(name, enum, number) for name, enum in problem.enums.items())
    constraints = (integer_term(term, number) for term in problem.constraints)
    return Problem(tuple(map(integer_term, problem.variables)), (*members, *constraints))
