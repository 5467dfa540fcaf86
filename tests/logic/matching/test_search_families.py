"""The spellings that a model writes for `sat3` and `zebra`, up to their largest sizes."""

import itertools
import random

import pytest
from support.programs import head_of, program, renamed

import concretize
from concretize.logic.matching.index import Index
from concretize.logic.reader import read_code
from concretize.logic.solver import solutions


def opposite(literal):
    return literal[1] if literal[0] == "not" else ("not", literal)


def spellings(term):
    """Each is a list of constraints."""
    match term:
        case ("not", ("and", a, b, c)):
            either = ("or", opposite(b), opposite(c))
            return [[("or", opposite(a), *either[1:])], [("implies", a, either)], [("atmost", 2, c, b, a)]]
        case ("distinct", *places):
            return [[term], [("!=", b, a) for a, b in itertools.combinations(places, 2)]]
        case ("==", ("abs", ("-", a, b)), 1):
            return [[("or", ("==", ("-", a, b), 1), ("==", ("+", a, 1), b))]]
        case ("!=", ("abs", ("-", a, b)), 1):
            return [[("!=", ("-", a, b), 1), ("!=", ("-", b, a), 1)]]
        case ("and", (">=", place, 1), ("<=", _, last)):
            return [term[1:], [("or", *(("==", place, n) for n in range(1, last + 1)))]]
        case ("<", a, b):
            return [[(">", b, a)], [("<=", ("+", a, 1), b)]]
        case ("!=", a, b):
            return [[("not", ("==", b, a))], [("or", ("<", a, b), (">", a, b))]]
    return [[term]]


@pytest.mark.parametrize(
    ("family", "size", "n"),
    [("sat3", "3x4", 5), ("sat3", "6x10", 1), ("zebra", "3x3", 10), ("zebra", "6x6", 1)],
)
def test_a_respelling_is_matched_solved_and_found_under_other_names(family, size, n):
    rng, index = random.Random(0), Index()
    for template in concretize.generate(family, size, n=n, seed=1):
        head, constraints = head_of(template.code), read_code(template.code).constraints
        respelt = program(head, [part for term in constraints for part in rng.choice(spellings(term))])
        assert concretize.verify(template.code, respelt).status == "same"
        assert concretize.verify(template.code, program(head, constraints[:-1])).status == "different"
        assert solutions(read_code(respelt)) == [template.solution]
        index.add(template.code, template.id)
        assert index.find(renamed(respelt, 1)) == template.id
