"""What every template promises, checked by running its code on real Z3."""

import itertools
import re
from collections import Counter
from statistics import mean

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from concretize import generate

RANGE = re.compile(r"solver\.add\(And\(\w+ >= ")


def rules(template):
    return [
        line for line in template.code.splitlines() if line.startswith("solver.add") and not RANGE.match(line)
    ]


def as_congruences(code):
    return re.sub(r"solver\.add\((.*) % MOD == (\d+)\)", r"solver.add((\1 - \2) % MOD == 0)", code)


def run(code):
    names = {}
    exec(code, names)  # noqa: S102 - the code is our own
    return names


def has_rival(code, solution):
    names = run(code)
    solver = names["solver"]
    is_solution = z3.And([names[name] == value for name, value in solution.items()])
    assert solver.check(is_solution) == z3.sat
    solver.add(z3.Not(is_solution))
    # Fixing MOD makes each check linear, and so quick.
    cases = [[names["MOD"] == m] for m in range(2, 25)] if "MOD" in names else [[]]
    verdicts = {str(solver.check(*case)) for case in cases}
    assert "unknown" not in verdicts
    return "sat" in verdicts


def assert_unique(template):
    assert not has_rival(template.code, template.solution)
    if template.family == "abelian":
        assert not has_rival(as_congruences(template.code), template.solution)


seeds = st.integers(-(2**70), 2**70)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 6), st.integers(2, 6), seeds, st.booleans())
def test_sat_has_one_solution(rows, columns, seed, minimal):
    (template,) = generate("sat", f"{rows}x{columns}", 1, seed, minimal=minimal)
    assert len(template.solution) == rows * columns
    assert_unique(template)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(2, 5), st.integers(0, 4), st.integers(-3, 3), st.integers(1, 4), seeds, st.booleans())
def test_int_has_one_solution(integers, booleans, low, width, seed, minimal):
    size = f"{integers}i{booleans}b"
    (template,) = generate("int", size, 1, seed, minimal=minimal, int_min=low, int_max=low + width)
    assert f"solver.add(And(x1 >= {low}, x1 <= {low + width}))" in template.code
    assert_unique(template)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(["3i3b3g", "2i1b1g", "2i2b2g", "4i3b3g"]),
    st.sampled_from([{}, {"int_min": -4, "int_max": 4}, {"mod_min": 3, "mod_max": 7}, {"int_max": 20}]),
    seeds,
    st.booleans(),
)
def test_abelian_has_one_solution_in_both_readings(size, options, seed, minimal):
    (template,) = generate("abelian", size, 1, seed, minimal=minimal, **options)
    assert_unique(template)


@pytest.mark.parametrize(("size", "n"), [("3x3", 5), ("3i3b", 5), ("2i2b2g", 2)])
def test_the_papers_algorithms_have_one_solution(size, n):
    for template in generate(size=size, n=n, generator="paper"):
        assert_unique(template)


@pytest.mark.parametrize(
    ("size", "generator"), [("3x3", "fast"), ("3i3b", "fast"), ("3i3b3g", "fast"), ("3x3", "paper")]
)
def test_minimal_removes_the_redundant_constraints_and_only_those(size, generator):
    both = (generate(size=size, n=2, generator=generator, minimal=minimal) for minimal in (False, True))
    for full, template in zip(*both, strict=True):
        assert template.solution == full.solution
        assert set(rules(template)) <= set(rules(full))
        assert_unique(template)
        for line in rules(template):
            assert has_rival(template.code.replace(line + "\n", ""), template.solution)


@pytest.mark.parametrize(("size", "papers"), [("3x3", 13), ("3x5", 22), ("5x5", 36), ("3i3b", 16)])
def test_forbidden_pairs_keep_the_papers_scale_and_never_repeat(size, papers):
    made = [rules(template) for template in generate(size=size, n=300)]
    assert 0.75 * papers <= mean(map(len, made)) <= 1.25 * papers
    for lines in made:
        pairs = [frozenset(line.removeprefix("solver.add(Not(And(")[:-3].split(", ")) for line in lines]
        assert len(set(pairs)) == len(pairs)
        assert all(len({re.search(r"[A-Zxb]\d+", literal)[0] for literal in pair}) == 2 for pair in pairs)


@pytest.mark.parametrize("size", ["3x3", "3i3b", "3i3b3g"])
def test_each_variables_answer_is_balanced(size):
    solutions = [template.solution for template in generate(size=size, n=1200)]
    for name in solutions[0]:
        counts = Counter(solution[name] for solution in solutions)
        if isinstance(solutions[0][name], bool):
            assert 0.45 <= counts[True] / len(solutions) <= 0.55
        elif not name.startswith("g"):
            assert len(counts) == {"3i3b": 3, "3i3b3g": 5 if name == "MOD" else 10}[size]
            assert min(counts.values()) > 0.7 * len(solutions) / len(counts)


def test_no_position_tells_the_answer():
    agrees = Counter()
    for template in generate(size="3x3", n=2000):
        lines = rules(template)
        for row, column in itertools.product((0, -1), (0, 1)):
            negated, name = re.findall(r"(Not\()?([A-C]\d)", lines[row])[column]
            agrees[row, column] += template.solution[name] != bool(negated)
    assert max(agrees.values()) - min(agrees.values()) < 0.05 * 2000


def allowed_rows(line):
    """A constraint's truth table over the default ranges, computed by Python itself."""
    text = line.removeprefix("solver.add")
    names = sorted(set(re.findall(r"[xbg]\d|MOD", text)))
    ranges = {"x": range(10), "b": (False, True), "g": range(9), "M": range(5, 10)}
    calls = {"Or": lambda *ps: any(ps), "Not": lambda p: not p, "If": lambda p, a, b: a if p else b}
    holds = eval(f"lambda {', '.join(names)}: {text}", calls)  # noqa: S307 - the code is our own
    rows = itertools.product(*(ranges[name[0]] for name in names))
    rows = [row for row in rows if names[0] != "MOD" or max(row[1:]) < row[0]]
    return tuple(names), frozenset(row for row in rows if holds(*row)), len(rows)


@pytest.mark.parametrize("size", ["3i3b3g", "2i1b1g"])
def test_no_abelian_constraint_is_empty_a_repeat_or_a_giveaway(size):
    for template in generate(size=size, n=80):
        tables = [allowed_rows(line) for line in rules(template)]
        assert len(set(tables)) == len(tables)
        for _, rows, possible in tables:
            assert len(rows) < possible
            assert all(len(set(column)) > 1 for column in zip(*rows, strict=True))


def test_abelian_has_every_kind_of_constraint_and_the_counts_asked_for():
    made = list(generate("abelian", n=100))
    assert {len(rules(template)) for template in made} == {11, 12, 13, 14}
    for template in made:
        assert all(re.search(kind, template.code) for kind in (r"\(Or\(", r"\(If\(", "% MOD", r"x\d [+-] "))
    modular = "\n".join(line for template in made for line in rules(template) if "%" in line)
    assert {" + ", " - ", "2*", "3*"} == set(re.findall(r" [+-] |\d\*", modular))
    assert {len(rules(t)) for t in generate("abelian", n=30, min_constraints=16, max_constraints=17)} == {
        16,
        17,
    }
    assert {t.solution["MOD"] for t in generate("abelian", n=30, mod_min=11, mod_max=12)} == {11, 12}
