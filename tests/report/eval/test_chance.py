from statistics import fmean

import pytest
from support.saved_runs import pair

from concretize import generate
from concretize.report.eval.chance import baselines

HEAD = "from z3 import *\nsolver = Solver()\n"


def of_family(family, size, n):
    return [baselines(pair(0, code=one.code, solution=one.solution)) for one in generate(family, size, n)]


def test_counting_polarity_by_hand():
    code = f"{HEAD}a, b, c = Bools('a b c')\nsolver.add(Not(And(a, Not(b))), Implies(c, b), c, Not(a))"
    found = baselines(pair(0, code=code, solution={"a": False, "b": True, "c": True}))
    assert (found.chance, found.polarity, found.polarity_per_variable) == pytest.approx((1 / 8, 0.5, 2.5 / 3))


def test_counting_polarity_beats_chance_on_sat():
    assert 0.58 < fmean(found.polarity_per_variable for found in of_family("sat", "3x3", 100)) < 0.68


def test_a_guess_at_zebra_repeats_no_place():
    (found,) = of_family("zebra", "3x2", 1)
    assert (found.chance, found.chance_per_variable, found.polarity) == pytest.approx((1 / 36, 1 / 3, None))


def test_enumerations():
    code = f"{HEAD}C, (r, g, b) = EnumSort('C', ['r', 'g', 'b'])\nx, y = Consts('x y', C)\nsolver.add(x == r, y == g)"
    assert baselines(pair(0, code=code, solution={"x": "r", "y": "g"})).chance == pytest.approx(1 / 9)


@pytest.mark.parametrize(
    ("rule", "solution", "count", "chance"),
    [("Or(a, b)", {"a": True, "b": True}, 3, 0.75), ("And(a, b, Not(a))", {}, 0, 0.2)],
)
def test_any_solution(rule, solution, count, chance):
    code = f"{HEAD}a, b = Bools('a b')\nsolver.add({rule})"
    found = baselines(pair(0, code=code, solution=solution, any_solution=True, solution_count=count))
    assert (found.chance, found.chance_per_variable) == (chance, None)
