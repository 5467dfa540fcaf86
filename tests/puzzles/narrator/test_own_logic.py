"""Users' own templates."""

import re

import pytest
from support.stories import assert_faithful, custom, stated

from concretize import verify
from concretize.core.errors import InputError
from concretize.core.seeds import Rng
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.narrator.as_told import code_as_told

CONSTRAINTS = [
    "p",
    "Not(Not(Not(p)))",
    "Or(p)",
    "Or(p, p, Not(q))",
    "Or(p, Not(p))",
    "Or(p, Not(q), r)",
    "Or(p, Not(q), r, Not(s), t)",
    "And(p, Or(q, r))",
    "Not(Or(p, q))",
    "Not(And(p, q, r, s))",
    "Implies(p, q)",
    "Implies(And(p, q), Or(r, s))",
    "Implies(Or(p, q), And(r, s))",
    "p == q",
    "p != Not(q)",
    "Not(p == q)",
    "Xor(p, q)",
    "Not(Xor(p, q))",
    "Xor(Xor(p, q), Xor(r, s))",
    "p == And(q, r)",
    "p == (x > 2)",
    "If(p, q, Not(r))",
    "If(Not(p), q, And(r, s))",
    "Or(And(p, q), And(Not(p), r))",
    "AtMost(p, q, r, 1)",
    "AtLeast(p, q, Not(r), x == 1, 2)",
    "PbEq([(p, 1), (q, 1), (r, 1)], 2)",
    "PbEq([(p, 2), (q, 3), (r, 1)], 3)",
    "Implies(s, AtMost(p, q, r, 1))",
    "Not(PbEq([(p, 1), (q, 1), (r, 1)], 1))",
    "Sum([If(b, 1, 0) for b in (p, q, r, s)]) < 3",
    "Sum([If(b, 1, 0) for b in (p, q, r)]) != 2",
    "If(p, 2, 5) - If(q, 3, 0) >= 2",
    "If(p, x, y) + If(q, 1, z) == 4",
    "x + If(p, 1, 0) > 2",
    "If(x > y, x, y) == 3",
    "x == 0",
    "x != 0",
    "x != 3",
    "3 > x",
    "x >= 1",
    "x < y",
    "2 * x != y",
    "x == y + 1",
    "y + 2 == x",
    "x - 2 * y == -3",
    "-x - y > -4",
    "2 * (x + y) - z <= 7",
    "3 * x + 2 * y != 6",
    "x + y - x >= 2",
    "Or(p, x - x == 1)",
    "Or(x + 2 * y == 4, z > 3)",
    "Implies(x < y, y < z)",
    "Not(And(x == 1, y == 2))",
    "x % 2 == 0",
    "(2 * x - y + 1) % 3 == 2",
    "(1 - x) % 3 == 2",
    "Or(p, x % 2 == 1)",
    "Distinct(x, y)",
    "Distinct(x, y, z)",
    "Distinct(x, y + 1, z - 1)",
    "Not(Distinct(x, y, z))",
    "Distinct(p, q)",
]
WORDED = ("conditionals", "double-negation", "negated-definitions", "aliases", "dialogue")


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_a_constraint_is_told_with_its_truth_table(constraint):
    for half, wordings, limits in (("a", (), (0, 4)), ("b", (), (-2, 3)), (None, WORDED, (0, 4))):
        pair = narrate(custom(constraint, limits=limits), Style(wordings, half=half))
        assert list(stated(pair)) == [3]
        assert_faithful(pair, limit=40)


def formula(rng, depth):
    if depth == 0:
        return rng.choice(["p", "q", "r", "Not(s)", "(x == 1)", "(x < y)", "(If(p, x, 2) >= y)"])
    a, b, c = (formula(rng, rng.below(depth)) for _ in range(3))
    shapes = ["Not({})", "And({}, {})", "Or({}, {})", "Implies({}, {})", "Xor({}, {})", "({} == {})"]
    return rng.choice([*shapes, "If({}, {}, {})", "AtMost({}, {}, {}, 1)", "AtLeast({}, {}, {}, 2)"]).format(
        a, b, c
    )


def test_random_formulas_are_told_with_their_truth_tables():
    rng = Rng("formulas")
    for _ in range(80):
        pair = narrate(custom(formula(rng, 2), limits=(0, 2)))
        assert stated(pair)
        assert_faithful(pair, limit=16)


@pytest.mark.parametrize(
    ("constraint", "clause"),
    [
        ("x * y == 6", "the product of X and Y is exactly six"),
        ("2 * x * y * z > 6", "twice the product of X, Y, and Z is more than six"),
        ("Abs(x) == 2", "the absolute value of X is exactly two"),
        ("Abs(x - y) <= 1", "the absolute difference between X and Y is at most one"),
        ("Abs(x + y - 3) == 1", "the absolute value of (X, plus Y, minus three) is exactly one"),
        ("(x + y) / 2 == 1", "the result, rounded down, when X plus Y is divided by two is exactly one"),
        ("x % 3 != y", "the remainder when X is divided by three is not equal to Y"),
    ],
)
def test_arithmetic_that_is_not_linear(constraint, clause):
    pair = narrate(custom(constraint, limits=(-5, 5)))
    text = stated(pair)[3].lower()
    for name in "xyz":
        text = text.replace(pair.definitions[name].split(" (")[0].lower(), name.upper())
    assert text.endswith(f"{clause}.")


@pytest.mark.parametrize(
    ("constraint", "reason"),
    [
        ("(x + y)*(y + z) == 6", "nested too deeply"),
        ("x*y % 3 == 1", "nested too deeply"),
        ("x % (y + 1) == 1", "nested too deeply"),
        ("x / y == 1", "divides by something other than a positive number"),
        ("x % 0 == 1", "divides by zero"),
        ("x + 1 < x", "can never hold"),
    ],
)
def test_what_cannot_be_told_is_named(constraint, reason):
    message = rf"template mine: .* constraint 5, {re.escape(constraint)}, because .*{reason}.*translator"
    with pytest.raises(InputError, match=message):
        narrate(custom("p", constraint))


@pytest.mark.parametrize("shape", ["{}", "p == {}", "Xor({}, p)", "Implies(p, {})", "If(p, {}, x > 3)"])
def test_a_policy_of_several_cases_is_told_as_a_list_of_them(shape):
    cases = "Or(And(a, b, x > 2), And(c, Not(d), e), And(f, g, Not(h)), And(i, j, k))"
    template = custom(shape.format(cases), bools="p a b c d e f g h i j k", ints="x")
    for wordings in ((), WORDED):
        assert_faithful(narrate(template, Style(wordings)), limit=60)
    assert verify(template.code, code_as_told(narrate(template, Style(("varied",))))).status == "same"


def test_a_formula_that_multiplies_out_too_far_is_refused():
    names = [f"v{n}" for n in range(60)]
    pairs = f"zip([{', '.join(names[:30])}], [{', '.join(names[30:])}])"
    wide = f"Or([And(a, Xor(b, v0), Xor(b, v1), Or(v2, v3)) for a, b in {pairs}])"
    with pytest.raises(InputError, match="more than 64 sentences") as refusal:
        narrate(custom(wide, bools=" ".join(names), ints=""))
    assert len(str(refusal.value)) < 450


def test_a_constraint_with_no_variables_needs_no_sentence():
    assert list(stated(narrate(custom("x - x == 0", "p")))) == [4]


def test_more_booleans_than_facts_are_numbered():
    names, rng = [f"v{n}" for n in range(120)], Rng("cnf")
    clauses = ["Or({}, Not({}), {})".format(*rng.sample(names, 3)) for _ in range(60)]
    pair = narrate(custom(*clauses, bools=" ".join(names), ints=""))
    assert len(set(pair.definitions.values())) == 120
    assert_faithful(pair)


@pytest.mark.parametrize(
    ("limits", "note"), [((-3, 3), "(-3 to 3)."), ((0, 5000), "(0 to 5000)."), (None, "(a whole number).")]
)
def test_integers_that_cannot_be_counted_are_scores(limits, note):
    pair = narrate(custom("x + y == 2", bools="", ints="x y", limits=limits))
    assert all(text.endswith(f"'s score {note}") for text in pair.definitions.values())
    assert "card" in pair.content
    assert_faithful(pair)


def test_there_are_as_many_integers_and_positions_as_are_needed():
    counts, dials = [f"n{n}" for n in range(40)], [f"g{n}" for n in range(9)]
    limits = ["And(MOD >= 5, MOD <= 9)", *(f"And({name} >= 0, {name} < MOD)" for name in dials)]
    limits += [f"And({name} >= 0, {name} <= 3)" for name in counts]
    rules = [f"({a} - {b}) % MOD == 1" for a, b in zip(dials, counts[::4], strict=False)]
    template = custom(*limits, *rules, bools="", ints=" ".join(["MOD", *dials, *counts]), limits=None)
    pair = narrate(template.model_copy(update={"solution": template.solution | {"MOD": 5}}))
    assert len(set(pair.definitions.values())) == len(stated(pair, "range")) == 50
    assert_faithful(pair)
