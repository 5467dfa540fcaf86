import itertools
import time

import pytest
from support.programs import HEAD

from concretize.logic import work
from concretize.logic.problem import violated
from concretize.logic.reader import read_code
from concretize.logic.solver import Undecided, only_valid_solutions, solutions

START = "from z3 import *\ns = Solver()\n"
# The examples of the paper's section 2.1: the code, the assignment that it gives, and all solutions' number.
EXAMPLES = [
    (
        "A1, A2, B1, B2 = Bools('A1 A2 B1 B2')\n"
        "s.add(Or(Not(A1), B1), Or(A1, Not(B2)), Or(A1, B2), Or(Not(A2), Not(B2)))",
        {"A1": True, "A2": False, "B1": True, "B2": False},
        3,
    ),
    (
        "x, y, z = Bool('x'), Int('y'), Int('z')\ns.add(y >= 0, y <= 2, z >= 0, z <= 1)\n"
        "s.add(Implies(x == True, y <= 1), y + z == 2, Or(Not(x), z == 1))",
        {"x": True, "y": 1, "z": 1},
        3,
    ),
    (
        "x, y, g = Bool('x'), Int('y'), Int('g')\ns.add(y >= 0, y <= 2, g >= 0, g < 4)\n"
        "s.add(Implies(x == True, y < 2), (g + g - y) % 4 == 0, Implies(x == False, g != 1))",
        {"x": False, "y": 2, "g": 3},
        5,
    ),
]


@pytest.mark.parametrize(("code", "given", "number"), EXAMPLES)
def test_the_papers_examples(code, given, number):
    found = solutions(read_code(START + code), limit=100)
    assert given in found
    assert len(found) == number


def solved(constraints, **options):
    return solutions(read_code(f"{HEAD}solver.add({constraints})"), **options)


@pytest.mark.parametrize("bounds", ["x >= -9, x <= 9, y >= -9, y <= 9", "True"], ids=["tables", "z3"])
def test_tables_and_z3_agree(bounds):
    assert solved(f"{bounds}, x == -7, y == x % -3 + x / 2, a == (y < 0)", over={"a", "y"}) == [
        {"a": True, "y": -2}
    ]
    assert solved(f"{bounds}, x + y == 1, x == y", over=["x", "y"]) == []
    assert solved(f"{bounds}, x == 1, y > x", over=["x", "unknown"]) == [{"x": 1}]
    several = solved(f"{bounds}, x == 1, y > x", limit=3, over=["x", "y"])
    assert len({solution["y"] for solution in several}) == 3
    assert several == solved(f"{bounds}, x == 1, y > x", limit=3, over=["x", "y"])


def test_values_have_their_variables_types():
    (solution,) = solved("a, Not(b), x >= 1, x <= 1", over=["a", "b", "x"])
    assert [type(value) for value in solution.values()] == [bool, bool, int]


def test_a_variable_in_no_constraint_is_free():
    assert solved("a", over=["a", "b"]) == [{"a": True, "b": False}, {"a": True, "b": True}]


def test_division_by_zero_is_left_open_as_in_z3():
    assert solved("x == 4, y == 0, x / y == 77", over=["x", "y"]) == [{"x": 4, "y": 0}]


def test_a_false_constraint_leaves_no_solution():
    assert solved("a, False", over=["a"]) == []


def test_many_booleans_go_to_z3():
    problem = read_code(
        START + "v = BoolVector('v', 60)\ns.add(v[0], *[v[i] != v[i + 1] for i in range(59)])"
    )
    (solution,) = solutions(problem)
    assert not violated(problem, solution)


def test_solutions_that_differ_only_in_an_auxiliary_count_as_one():
    constraints = "z >= 5, z <= 6, x >= 0, x < z, x + 4 == 1 + y*z, x + z == 9, Int('spare') > y"
    assert solved(constraints, over=["x", "z"]) == [{"x": 3, "z": 6}]
    assert len(solved(constraints, over=["x", "z", "spare"])) == 2


def test_numbers_that_could_grow_without_limit_are_not_given_to_z3():
    with pytest.raises(Undecided, match="no range"):
        solved("x == 7, y == x**16, z == y**16")


def test_a_hard_problem_is_undecided(monkeypatch):
    monkeypatch.setattr(work, "MAX_Z3_WORK", 100_000)
    with pytest.raises(Undecided):
        solved("x*x*x + y*y*y + z*z*z == 114")


@pytest.mark.parametrize(
    ("template", "candidate", "is_valid"),
    [
        ("Or(a, b)", "a", True),
        ("Or(a, b)", "Xor(a, b), x > 5", True),
        ("Or(a, b)", "Or(a, c)", False),
        ("Or(a, b)", "a, Not(a)", False),
        ("x > y", "x == y + 1", True),
        ("x > y", "x >= y", False),
        ("a, Not(a)", "x > x", True),
        ("a, Not(a)", "a", False),
    ],
)
def test_whether_every_solution_of_a_candidate_is_valid(template, candidate, is_valid):
    assert (
        only_valid_solutions(*(read_code(f"{HEAD}solver.add({c})") for c in (template, candidate)))
        is is_valid
    )


def test_a_candidates_values_must_be_the_templates():
    def problem(*values):
        return read_code(f"S, v = EnumSort('S', {values})\nsolve(Const('e', S) != v[0])")

    template = problem("red", "green", "blue")
    assert only_valid_solutions(template, problem("red", "blue"))
    assert not only_valid_solutions(template, problem("red", "blue", "pink"))
    assert not only_valid_solutions(template, problem("green", "red"))
    assert not only_valid_solutions(template, read_code("solve(Int('e') == 1)"))
    assert not only_valid_solutions(template, read_code("solve(Bool('other'))"))


def test_no_result_depends_on_the_clock(monkeypatch):
    hours = itertools.count(step=3600)
    for name in ("monotonic", "time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: next(hours))
    assert solved("x + y == 10, x - y == 4", over=["x", "y"]) == [{"x": 7, "y": 3}]
