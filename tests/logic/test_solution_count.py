import math
import random

import pytest
from support.programs import HEAD, RANGES, expression

from concretize.logic import solution_count
from concretize.logic.reader import read_code
from concretize.logic.solution_count import chance, count_solutions
from concretize.logic.solver import solutions


def test_the_count_is_that_of_a_plain_enumeration():
    for seed in range(40):
        rng = random.Random(seed)
        problem = read_code(
            f"{HEAD}{RANGES}solver.add({expression(rng, depth=2)}, {expression(rng, depth=2)})"
        )
        count = len(solutions(problem, limit=1000))
        assert count_solutions(problem) == count
        assert chance(problem, count) == (count / 480 or 1 / 481)


def test_many_solutions_are_counted_without_listing_them():
    days = "[BoolVector(f'day{d}', 8) for d in range(7)]"
    problem = read_code(f"solve([PbEq([(p, 1) for p in day], 3) for day in {days}])")
    assert count_solutions(problem) == math.comb(8, 3) ** 7


@pytest.mark.parametrize(
    ("rules", "count", "share"),
    [
        ("x > 0", None, 0),
        ("x == 34", 1, 0),
        ("x <= 9, x >= 0, x > 7", 2, 0.2),
        ("x >= 2, x <= 3, Int('g') >= 0, Int('g') < x, x + Int('g') == 3", 2, 2 / 5),
    ],
)
def test_a_guess_is_made_within_the_ranges(rules, count, share):
    problem = read_code(f"x = Int('x')\nsolve({rules})")
    assert (count_solutions(problem), chance(problem, count)) == (count, share)


def test_chance_is_estimated_where_counting_is_too_much_work(monkeypatch):
    monkeypatch.setattr(solution_count, "_COUNTING_WORK", 100)
    problem = read_code("solve(AtMost(*BoolVector('v', 9), 4))")
    assert count_solutions(problem) is None
    assert chance(problem, None) == pytest.approx(0.5, abs=0.04)
