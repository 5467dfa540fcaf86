import pytest
from support import cases

from concretize.report.eval.constraint_places import constraint_places

HEAD = "from z3 import *\ns = Solver()\na, b = Bools('a b')\n"


def lit(code):
    return [place.get("text") or code[place["start"] : place["end"]] for place in constraint_places(code)]


def test_own_pairs_in_another_layout():
    assert [lit(row["code"]) for row in cases("files/own-pairs")] == [
        ["Or(a, b)", "Not(b)", "s.add(Implies(a, c))"],
        ["Or(a, b)", "Not(a)", "solver.add(Implies(b, c))", "solver.add(Or(c, Not(c)))"],
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "x = 'é\U0001f6aa'; s.add( a,Not( b ))\r\n# s.add(b)\r\ns.add( a )\r\n",
            ["a", "Not( b )", "s.add( a )"],
        ),
        ("for v in (a, b):\n    s.add(Not( v ))\n", ["Not(a)", "Not(b)"]),
        ("s.add([a, Not( b )])\n", ["a", "Not( b )"]),
        ("def need(v):\n    s.add(v)\ns.add(Not( b ))\nneed(a)\n", ["Not(b)", "a"]),
    ],
)
def test_a_constraint_is_lit_only_where_it_stands(code, expected):
    assert lit(HEAD + code) == expected
