import itertools
import random

import pytest
import z3

from concretize import verify
from concretize.logic.matching.index import Index
from concretize.logic.printer import to_code
from concretize.logic.problem import satisfies
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.solution_count import count_solutions
from concretize.logic.solver import solutions

SORT = "Color, (red, green, blue) = EnumSort('Color', ['red', 'green', 'blue'])\n"
HEAD = f"from z3 import *\nsolver = Solver()\n{SORT}a, b, c = Consts('a b c', Color)\np = Bool('p')\n"
RULES = "Distinct(a, b, c), a != red, b == green, p == (c == red)"
DATATYPE = (
    "D = Datatype('Paint')\nfor name in ('blue', 'red', 'green'): D.declare(name)\nColor = D.create()\n"
    "red, green, blue = Color.red, Color.green, Color.blue\n"
)


def code(rules, sort=SORT):
    return f"{HEAD.replace(SORT, sort)}solver.add({rules})\n"


def test_a_value_is_its_name():
    problem = read_code(code(RULES))
    solution = {"a": "blue", "b": "green", "c": "red", "p": True}
    assert solutions(problem) == [solution]
    assert satisfies(problem, solution)
    assert not any(satisfies(problem, solution | wrong) for wrong in ({"a": "pink"}, {"p": 1}, {"c": "blue"}))


def test_solutions_are_those_of_real_z3():
    rng = random.Random(0)
    sort, values = z3.EnumSort("Colors of the test", ["red", "green", "blue"])
    names = dict(
        zip(["red", "green", "blue", "a", "b", "c"], [*values, *z3.Consts("a b c", sort)], strict=True)
    )
    forms = [
        "{} == {}",
        "{} != {}",
        "Distinct({}, {}, {})",
        "If(p, {}, {}) == {}",
        "Or({} == {}, {} != {}, p)",
    ]
    for _ in range(25):
        rules = ", ".join(rng.choice(forms).format(*rng.sample(list(names), 4)) for _ in range(2))
        formula = eval(f"And({rules})", vars(z3) | names | {"p": z3.Bool("p")})  # noqa: S307
        wanted = []
        for *colors, p in itertools.product(values, values, values, (False, True)):
            given = [*zip(map(names.get, "abc"), colors, strict=True), (z3.Bool("p"), z3.BoolVal(p))]
            if z3.is_true(z3.simplify(z3.substitute(formula, given))):
                wanted.append((*map(str, colors), p))
        problem = read_code(code(rules))
        assert sorted(tuple(found.values()) for found in solutions(problem, 99)) == sorted(wanted), rules
        assert count_solutions(problem) == len(wanted)


def test_printed_code_keeps_names_that_clash_or_are_not_identifiers():
    problem = read_code(
        "A, (low, nine) = EnumSort('risk', ['low', '9 am'])\nB, (small,) = EnumSort('if', ['low'])\n"
        "solve(Const('risk', A) != low, Const('low', B) == small)"
    )
    assert read_code(to_code(problem)) == problem
    assert solutions(problem) == [{"risk": "9 am", "low": "low"}]


@pytest.mark.parametrize(
    ("candidate", "status"),
    [
        (
            code("a != b, b != c, Not(a == c), Or(a == green, a == blue), green == b, Xor(p, c != red)"),
            "same",
        ),
        (code(RULES.replace("b == green", "Color.is_green(b)"), DATATYPE), "same"),
        (code(RULES.replace("a != red", "a != green")), "different"),
        (code("a == blue, b == green, c == red, p"), "different"),
        (code(RULES, SORT.replace("'red', 'green'", "'green', 'red'")), "different"),
        (code(RULES, SORT.replace("blue)", "blue, pink)").replace("'blue'", "'blue', 'pink'")), "different"),
        (code(RULES, "Color, (red, green, blue) = IntSort(), range(3)\n"), "different"),
    ],
)
def test_values_are_matched_by_name(candidate, status):
    assert verify(code(RULES), candidate).status == status


def test_a_difference_is_shown_with_the_names_of_values():
    verdict = verify(code("a != b, b == green"), code("a != b, b == red"))
    assert (verdict.missing, verdict.extra) == (("solver.add(b == green)",), ("solver.add(b == red)",))
    other = verify(code("a != b"), code("a != b", SORT.replace("'blue'", "'pink'")))
    assert "the template has other values for a, b" in other.reason
    assert verify(code(RULES), code(RULES, DATATYPE), match="strict").status == "same"


def test_renaming_covers_values():
    other = code("Distinct(a, b, c), c != blue, a == red, p == (b == blue)").replace("'red'", "'pink'")
    assert verify(code(RULES), other, rename=True).mapping == {"a": "c", "b": "a", "c": "b", "p": "p"}
    assert verify(code(RULES), other.replace("b == blue", "b == green"), rename=True).status == "different"
    index = Index()
    index.add(code(RULES), "found")
    assert index.find(other) == "found"


@pytest.mark.parametrize("rule", ["a == 'red'", "a == 0", "a < b", "a + 1 == b", "a", "a == p", "-a == b"])
def test_what_z3_refuses_of_an_enumeration_is_unreadable(rule):
    with pytest.raises(Unreadable, match=r"line 6: .*value of Color"):
        read_code(code(rule))
