import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cases
from support.programs import renamed, respelt

import concretize
from concretize import InputError, verify
from concretize.logic import smt, work
from concretize.logic.matching.index import Index, shape
from concretize.logic.reader import read_code

HEAD = """from z3 import *
solver = Solver()
a, b, c, d = Bools('a b c d')
x, y, z, g, h, MOD, k, j = Ints('x y z g h MOD k j')
"""
SMALL = "x >= 0, x <= 2, y >= 0, y <= 2, z >= 0, z <= 2"
GROUP = "MOD >= 5, MOD <= 9, g >= 0, g < MOD, h >= 0, h < MOD"
WIDE_GROUP = "MOD >= 30, MOD <= 40, g >= 0, g < MOD, h >= 0, h < MOD, x >= 0, x < MOD"
LARGE = "x >= 0, x <= 10**6, y >= 0, y <= 10**6"


def code(*lines):
    return HEAD + "".join(f"solver.add({line})\n" for line in lines)


@pytest.mark.parametrize("case", cases("matching") + cases("matching-2"), ids=lambda case: case["id"])
def test_the_matching_cases(case):
    status = verify(case["template"], case["candidate"], rename=case["rename"]).status
    assert status in (("different", "unreadable") if case["expected"] == "not_same" else (case["expected"],))


@pytest.mark.parametrize("case", cases("round-trips"), ids=lambda case: case["id"])
def test_the_round_trips(case):
    assert verify(case["code"], case["back_reply"]).status == ("same" if case["faithful"] else "different")
    strictly = verify(case["code"], case["back_reply"], match="strict").status
    assert strictly == ("same" if case["faithful"] and case["id"].startswith("sat") else "different")


SAME = [
    ("", "Not(And(a, b)), Not(And(a, c)), Not(And(b, c))", "AtMost(a, b, c, 1)"),
    ("", "AtMost(a, b, c, d, 1)", "Sum([If(p, 1, 0) for p in (a, b, c, d)]) < 2"),
    ("", "Or(a, b, c), AtMost(a, b, c, 1)", "PbEq([(a, 1), (b, 1), (c, 1)], 1)"),
    ("", "Implies(a, b), Implies(Not(a), c)", "Or(And(a, b), And(Not(a), c))"),
    ("", "If(a, And(b, d), c)", "Or(And(c, a == False), And(b, d, a))"),
    ("", "Or(a, b), Not(And(a, b))", "Xor(a, b)"),
    ("", "Implies(a, And(b, c)), Implies(And(b, c), a)", "a == And(b, c)"),
    ("", "a == Or(b, c)", "Not(Xor(Or(c, b), a))"),
    ("", "Implies(a, b), Implies(a, Not(b))", "Implies(a, And(b, Not(b)))"),
    ("", "Implies(a, c), Implies(b, c)", "Implies(Or(a, b), c)"),
    ("", "Or(a, b)", "Or(a, b), Or(c, Not(c)), True, Implies(And(a, d), a)"),
    (SMALL, "If(a, x, y) == 1", "Implies(a, x == 1), Implies(Not(a), y == 1)"),
    (SMALL, "If(a, x, y) == 1", "Or(And(a, x == 1), And(Not(a), y == 1))"),
    (SMALL, "If(a, x, y) == 1", "1 == If(a == False, y, x)"),
    (SMALL, "If(z == 0, x, y) == 1", "Or(And(z == 0, x == 1), And(z != 0, y == 1))"),
    (SMALL, "a == (x > 0)", "Xor(a, x == 0)"),
    (SMALL, "Distinct(x, y, z)", "x != y, z != y, Not(x == z)"),
    (SMALL, "x < y", "Or([And(x == i, y == n) for n in range(3) for i in range(n)])"),
    (SMALL, "x + y == 3", "x + y + z - z == 3, x + z <= 4, x * x >= 0"),
    (SMALL, "Abs(x - y) == 1", "Or(x == y + 1, y == x + 1)"),
    (SMALL, "x == 2", "x >= 2"),
    (SMALL, "x != 1", "x % 2 == 0"),
    (GROUP, "(g + h) % MOD == 2", "g + h == 2 + k*MOD"),
    (GROUP, "(g + h) % MOD == 2", "MOD*Int('turns') == 2 - g - h"),
    (GROUP, "(g + h) % MOD == 2", "g + h - k*MOD == 2, k >= 0"),
    (GROUP, "(g + h) % MOD == 2", "g + h == k*MOD + 2, Or(k == 0, k == 1)"),
    (GROUP, "(g + h) % MOD == 2", "g + h == k*MOD + 2, And(0 <= k, k < MOD)"),
    (GROUP, "(g + h) % MOD == 2", "g + h == FreshInt()*MOD + 2"),
    (GROUP, "(g + h) % MOD == 2", "Exists([k], g + h == 2 + k*MOD)"),
    (GROUP, "(g + h) % MOD == 2", "Or(g + h == 2, g + h == MOD + 2)"),
    (GROUP, "(g + h) % MOD == 2, (g - 2*h) % MOD == 1", "g + h == 2 + k*MOD, g == 2*h + 1 + j*MOD"),
    (GROUP, "g + h == 2 + k*MOD", "g + h == 2 + j*MOD"),
    (GROUP, "(g + h) % MOD == 6", "(g + h - 6) % MOD == 0"),
    (SMALL, "(x + x - y) % 4 == 0", "x + x == y + 4*k"),
    (WIDE_GROUP, "(g + h - x) % MOD == 2", "(x + 2 - g - h) % MOD == 0"),
    ("MOD >= 5000, MOD <= 5000, g >= 0, g < MOD", "g + x > 7", "g + x > 7, Or(g < 5000, x == 1)"),
    (LARGE, "2*x + y <= 700", "Not(y > 700 - x - x)"),
    (LARGE, "Abs(x - y) <= 5", "x - y < 6, y <= x + 5"),
    ("", "x + y == 3, x > y", "y == 3 - x, Or(x > y + 1, x == y + 1)"),
    ("x + y == 3", "x >= 0, x <= 2", "Or(x == 0, x == 1, x == 2)"),
    ("x + y == 3", "x >= 0, x <= 2", "Or([x == v for v in range(3)]), x < 10"),
    ("x + y == 3", "x >= 0, x <= 2", "Not(Or(x < 0, 2*x > 5))"),
    ("x + y == 3", "x >= 0, x <= 2", "Abs(x - 1) <= 1"),
    ("x + y == 3", "x >= 0, x <= 2", "x >= -1, x != -1, If(x > 2, False, True)"),
    ("x + y == 3", "x >= 5, x <= 5", "x == 5"),
    ("x + y == 3", "x >= 5, x <= 5", "x == 5, x > 0"),
    ("MOD >= 5, MOD <= 9, g % MOD == 1", "g >= 0, g < MOD", "g > -1, MOD - 1 >= g, g <= 20"),
    ("MOD >= 5, MOD <= 9, g % MOD == 1", "g >= 0, g < MOD", "g % MOD == g"),
    ("g >= 0, g < MOD", "MOD >= 5, MOD <= 9", "Or([MOD == m for m in (5, 6, 7, 8, 9)])"),
]


@pytest.mark.parametrize(("shared", "ours", "theirs"), SAME)
def test_spellings_of_one_thing_are_the_same(shared, ours, theirs):
    verdict = verify(code(shared, ours), code(shared, theirs))
    assert (verdict.status, verdict.missing, verdict.extra) == ("same", (), ())
    assert (verdict.precision, verdict.recall) == (1, 1)
    if "% MOD == g" not in theirs:
        assert verify(code(shared, theirs), code(shared, ours)).status == "same"


DIFFERENT = [
    ("", "Or(a, b), Or(a, Not(b))", "a"),
    ("", "Implies(a, b), Implies(b, c)", "Implies(a, b), Implies(b, c), Implies(a, c)"),
    ("", "AtMost(a, b, c, 1)", "AtMost(a, b, c, 2)"),
    ("", "Or(a, b)", "Or(a, b), k >= 0, k <= 2"),
    (SMALL, "x + y == 4", "x == 2, y == 2"),
    (SMALL, "x + y == 4", "x + y == 4, x >= 2"),
    (SMALL, "x == 1, y == 2, x + y == 3", "x == 1, y == 2"),
    (SMALL, "x < y, x + z == 1", "x < y, x + z == 1, x <= 1"),
    (SMALL, "x + 2*y == 4", "x % 2 == 0"),
    (SMALL, "(x + y) % 4 == 2", "(x + y) % 4 == 6"),
    (GROUP, "(g + h) % MOD == 2", "g + h == 2"),
    (GROUP, "g % MOD == 3", "g % MOD == 3, g == 3"),
    (GROUP, "(g + h) % MOD == 2", "(g + h) % 5 == 2"),
    (GROUP, "(g + h) % MOD == 2", "(g + h) % MOD == -3"),
    (GROUP, "(g + h) % MOD == 2", "g + h == 2 + k*MOD, k >= 1"),
    (GROUP, "(g + h) % MOD == 2", "g + h == 2 + k*MOD, k == 0"),
    (GROUP, "(g + h) % MOD == 2", "g + h == 2 + 2*k*MOD"),
    (GROUP, "(g + h) % MOD == 2", "g + h != 2 + k*MOD"),
    (GROUP, "(g + h) % MOD == 2, (g - h) % MOD == 1", "g + h == 2 + k*MOD, g - h == 1 + k*MOD"),
    (GROUP, "g % MOD == 1, h % MOD == 2, (g + h) % MOD == 3", "g % MOD == 1, h % MOD == 2"),
    ("MOD >= 5, MOD <= 9, g % MOD == 0", "g >= 0, g < MOD", "g >= 0, g <= MOD"),
    ("MOD >= 5, MOD <= 9, g % MOD == 1", "g >= 0, g < MOD", "g >= 0, g <= 8"),
    ("MOD >= 5, MOD <= 9, g % MOD == 1", "g >= 0, g < MOD", "g < MOD"),
    ("g >= 0, g < MOD", "MOD >= 5, MOD <= 9", "MOD >= 5"),
    ("g >= 0, g < MOD", "MOD >= 5, MOD <= 9", "MOD >= 4, MOD <= 9"),
    ("g >= 0, g < MOD", "MOD >= 5, MOD <= 9", "MOD == 5"),
    ("x + y == 3", "x >= 0, x <= 2", ""),
    ("x + y == 3", "x >= 0, x <= 2", "x >= 0, x <= 10**18"),
    ("x + y == 3", "x >= 0, x <= 2", "x >= 3, x <= 2"),
    ("x + y == 3", "x >= 0, x <= 2", "Abs(x - 1) <= 2"),
    (SMALL, "x / y == 1", "x == y"),
    (WIDE_GROUP, "(g + h - x) % MOD == 2", "(g + h - x) % MOD == 2, g + h - x + MOD != 82"),
    (LARGE, "x + y <= 700", "x + y < 700"),
]


@pytest.mark.parametrize(("shared", "ours", "theirs"), DIFFERENT)
def test_other_constraints_are_different(shared, ours, theirs):
    for left, right in ((ours, theirs), (theirs, ours)):
        verdict = verify(code(shared, left), code(shared, right))
        assert verdict.status == "different"
        assert verdict.missing or verdict.extra
        assert verdict.precision * verdict.recall < 1


def test_a_difference_is_shown_as_each_side_wrote_it():
    template = code("And(x>=0,x<=2)", "Or(a,b)", "Or( a , c )", "Implies(b, x==1)")
    candidate = code("x >= 0", "Or(b, a)", "Implies(b,x == 2)") + "for p in [d]:\n    solver.add(Or(a,p))"
    verdict = verify(template, candidate)
    assert verdict.missing == (
        "solver.add(And(x>=0,x<=2))",
        "solver.add(Or( a , c ))",
        "solver.add(Implies(b, x==1))",
    )
    assert verdict.extra == ("solver.add(Implies(b,x == 2))", "solver.add(Or(a, d))")
    assert verdict.reason == "3 missing and 2 extra constraints; nothing is said of c; the template has no d"
    assert (verdict.precision, verdict.recall) == (1 / 3, 1 / 4)


def test_a_wrong_range_is_different_even_where_a_constraint_makes_up_for_it():
    template = code(GROUP, "g % MOD == 3")
    for wrong in ("g <= MOD", "g < MOD, g > 0"):
        assert verify(template, template.replace("g < MOD", wrong)).status == "different"


def test_right_ranges_alone_earn_no_credit():
    verdict = verify(code(SMALL, "x + y == 3"), code(SMALL))
    assert (verdict.precision, verdict.recall, verdict.extra) == (0, 0, ())


def test_a_variable_of_the_wrong_sort_is_named():
    verdict = verify("s = Solver()\ns.add(Bool('p'))", "s = Solver()\ns.add(Int('p') == 1)")
    assert "Bool and Int are swapped for p" in verdict.reason


@pytest.mark.parametrize("candidate", [None, b"solver", 7, "", "\0", "\ud800", "(" * 999])
def test_no_candidate_raises(candidate):
    assert verify(code("a"), candidate).status == "unreadable"


def test_a_bad_template_or_option_raises():
    with pytest.raises(InputError, match="the template cannot be read: line 5"):
        verify(code("a or b"), code("a"))
    with pytest.raises(InputError, match="not text"):
        verify(None, code("a"))
    with pytest.raises(InputError, match="use 'meaning' or 'strict'"):
        verify(code("a"), code("a"), match="loose")


CUBES = "x*x*x + y*y*y + z*z*z != 114"


@pytest.mark.parametrize("rename", [False, True])
def test_past_the_limit_on_work_the_verdict_is_undecided(monkeypatch, rename):
    monkeypatch.setattr(work, "MAX_Z3_WORK", 100_000)
    verdict = verify(code("x + y > z"), code("x + y > z", CUBES), rename=rename)
    assert verdict.status == "undecided"
    assert "limit on work" in verdict.reason


def test_one_certain_difference_outweighs_an_open_question(monkeypatch):
    monkeypatch.setattr(smt, "_DETAILS_WORK", 100_000)
    verdict = verify(code("x + y > z"), code("x + y > z", CUBES, "a"))
    assert (verdict.status, verdict.extra) == ("different", ("solver.add(a)",))


def test_strict_forgives_order_and_negation_but_not_splitting():
    template = code("Not(And(a, b))", "And(x >= 0, x <= 2)", "x + y == 3")
    assert (
        verify(
            template, code("y + x == 3", "And(x <= 2, x >= 0)", "Implies(b, Not(a))"), match="strict"
        ).status
        == "same"
    )
    verdict = verify(template, code("Not(And(a, b))", "x >= 0", "x <= 2", "x + y == 3"), match="strict")
    assert verdict.missing == ("solver.add(And(x >= 0, x <= 2))",)
    assert verdict.extra == ("solver.add(x >= 0)", "solver.add(x <= 2)")


def cycles(*lengths, link="Implies"):
    lines, start = [f"v = BoolVector('v', {sum(lengths)})", "s = Solver()"], 0
    for length in lengths:
        lines += [f"s.add({link}(v[{start + i}], v[{start + (i + 1) % length}]))" for i in range(length)]
        start += length
    return "\n".join(lines)


def test_rename_tells_apart_what_colours_cannot():
    assert shape(read_code(cycles(6, 6))) == shape(read_code(cycles(4, 8)))
    assert verify(cycles(6, 6), cycles(4, 8), rename=True).status == "different"
    assert verify(cycles(8, 4), cycles(4, 8), rename=True).status == "same"


def test_rename_that_gives_up_is_undecided(monkeypatch):
    monkeypatch.setattr(work, "MAX_WORK", 300_000)
    ours, theirs = cycles(*[6] * 30, link="Or"), cycles(*[6] * 28, 12, link="Or")
    assert verify(ours, theirs, rename=True).status == "undecided"


@pytest.mark.parametrize("match", ["meaning", "strict"])
def test_rename_finds_new_names(match):
    theirs = "s = Solver()\np, q, n = Bool('p'), Bool('q'), Int('n')\n"
    theirs += "s.add(n >= 0, n <= 2, Implies(q, p), Or(q, n == 1))"
    ours = code("x >= 0, x <= 2, Implies(a, b), Or(a, x == 1)")
    assert verify(ours, theirs, rename=True, match=match).mapping == {"a": "q", "b": "p", "x": "n"}
    assert verify(ours, theirs, match=match).status == "different"


@pytest.mark.parametrize(
    ("ours", "theirs", "status"),
    [
        ("Or(a, b), Not(a)", "Or(Not(a), Not(b)), a", "different"),
        ("x >= 0, x <= 1, Or(a, x == 1)", "Or(a, b)", "different"),
        (
            "x >= 0, x <= 2, y >= 0, y <= 3, x + 1 == y",
            "x >= 0, x <= 2, y >= 0, y <= 3, y + 1 == x",
            "different",
        ),
        (f"{LARGE}, x + 2*y == 9", f"{LARGE}, y + 2*x == 9", "same"),
        (f"{LARGE}, x + 2*y == 9", f"{LARGE}, y + 3*x == 9", "different"),
        ("x >= 0, x <= 2, Or(a, x == 1)", "Abs(y - 1) <= 1, Or(b, y == 1)", "same"),
        (f"{SMALL}, x == 2, x + y < z", f"{SMALL}, y >= 2, x + y < z", "same"),
        (f"{GROUP}, (g + 2*h) % MOD == 1", f"{GROUP}, h + 2*g == 1 + k*MOD", "same"),
    ],
)
def test_rename_keeps_sorts_ranges_and_polarity(ours, theirs, status):
    assert verify(code(ours), code(theirs), rename=True).status == status


def test_an_index_finds_a_template_under_other_names_and_no_other():
    *known, other = concretize.generate(family="int", n=12, seed=3)
    index = Index()
    for template in known:
        index.add(template.code, template.id)
    assert [index.find(renamed(t.code, 1)) for t in known] == [t.id for t in known]
    assert index.find(other.code) is None


def test_many_threads_agree_with_one():
    pairs = [(t.code, respelt(t.code, 0), False) for t in concretize.generate(family="int", n=20, seed=5)]
    pairs += [
        (code(LARGE, f"x + y <= {n}"), code(LARGE, f"Abs(x + y) <= {n + n % 2}"), False) for n in range(12)
    ]
    pairs += [(case["code"], case["back_reply"], True) for case in cases("round-trips")]

    def check(pair):
        return verify(*pair[:2], match="strict" if pair[2] else "meaning")

    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(check, pairs))
    assert verdicts == list(map(check, pairs))
    assert {verdict.status for verdict in verdicts} == {"same", "different"}


def test_small_domains_load_no_solver():
    script = (
        "import sys, json, concretize\n"
        "for case in json.load(sys.stdin): concretize.verify(case['template'], case['candidate'])\n"
        "print([name for name in ('z3', 'rustworkx', 'numpy', 'pydantic') if name in sys.modules])"
    )
    given = json.dumps(cases("matching"))
    ran = subprocess.run(
        [sys.executable, "-c", script], input=given, capture_output=True, text=True, check=True
    )
    assert ran.stdout == "[]\n"


def test_counts_too_large_to_cut_still_match_as_written(monkeypatch):
    monkeypatch.setattr(work, "MAX_WORK", 10_000)
    head = "v = BoolVector('too large', 12)\n"
    template = f"{head}solve(AtMost(*v, 4))"
    assert verify(template, f"{head}solve(Sum([If(p, 1, 0) for p in v]) < 5)").status == "same"
    assert verify(template, f"{head}solve(AtMost(*v, 5))").status == "undecided"
