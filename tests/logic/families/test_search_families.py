"""`sat3` and `zebra`: one solution on real Z3, dead ends, balanced answers and no shortcut."""

import functools
import itertools
import re
import runpy
from collections import Counter
from pathlib import Path

import pytest
import z3

from concretize import InputError, generate, rewards, verify
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import ALL_WORDINGS, Style, narrate

SHORTCUTS = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "shortcuts.py"))


@functools.cache
def made(family, size, n, **options):
    return list(generate(family, size, n, **options))


def clues(template):
    return re.findall(r"solver\.add\((?!And|Distinct)(.*)\)", template.code)


def has_rival(code, solution):
    names = {}
    exec(code, names)  # noqa: S102 - the code is our own
    is_solution = z3.And([names[name] == value for name, value in solution.items()])
    assert names["solver"].check(is_solution) == z3.sat
    return names["solver"].check(z3.Not(is_solution)) != z3.unsat


@pytest.mark.parametrize(
    ("family", "sizes"), [("sat3", "2x2 1x5 4x5 6x10"), ("zebra", "2x2 2x6 3x3 6x2 5x4 6x6")]
)
def test_z3_finds_the_one_solution(family, sizes):
    for size in sizes.split():
        for template in made(family, size, 2):
            assert not has_rival(template.code, template.solution)
            assert len(set(clues(template))) == len(clues(template))


@pytest.mark.parametrize(("family", "size"), [("sat3", "2x3"), ("zebra", "3x3")])
def test_minimal_keeps_the_answer_and_spares_no_clue(family, size):
    (full,), (template,) = made(family, size, 1), made(family, size, 1, minimal=True)
    assert template.solution == full.solution
    assert len(clues(template)) < len(clues(full))
    assert not has_rival(template.code, template.solution)
    for clue in clues(template):
        assert has_rival(template.code.replace(f"solver.add({clue})\n", ""), template.solution)


def test_the_shapes_of_the_constraints():
    (template,) = made("sat3", "4x5", 1)
    assert len(template.solution) == 20
    assert all(len(set(re.findall(r"[A-D]\d", clue))) == 3 for clue in clues(template))
    templates = made("zebra", "5x4", 300)
    assert "solver.add(Distinct(D1, D2, D3, D4, D5))" in templates[0].code
    shapes = {re.sub(r"[A-D]\d", "v", clue) for template in templates for clue in clues(template)}
    shapes = {re.sub(r"^(v .=) [1-5]$", r"\1 place", shape) for shape in shapes}
    assert shapes == {
        *("v == v", "v != v", "v < v", "v + 1 == v", "Abs(v - v) == 1", "Abs(v - v) != 1"),
        *("v == place", "v != place"),
    }


def dead_ends(domains, narrow, choose):
    """The documented solver, written plainly: `narrow` is one round of propagation."""
    while all(domains.values()) and (narrowed := narrow(domains)) != domains:
        domains = narrowed
    if not all(domains.values()):
        return 1
    if not (free := [name for name, values in domains.items() if len(values) > 1]):
        return 0
    name = choose(free, domains)
    return sum(dead_ends(domains | {name: {value}}, narrow, choose) for value in domains[name])


def test_dead_ends_of_sat3_are_those_of_the_documented_solver():
    for template in made("sat3", "3x4", 200)[:20]:
        clauses = [
            [(name, bool(negated)) for negated, name in re.findall(r"(Not\()?([A-C]\d)", clue)]
            for clue in clues(template)
        ]

        def left(domains, clauses=clauses):
            unmet = (clause for clause in clauses if all(domains[n] != {v} for n, v in clause))
            return [[(n, v) for n, v in clause if v in domains[n]] for clause in unmet]

        def narrow(domains, left=left):
            short = min(left(domains), key=len, default=[None] * 2)
            return domains | (
                {short[0][0]: {short[0][1]}} if len(short) == 1 else {} if short else {"": set()}
            )

        def choose(free, domains, left=left):
            counts = Counter(name for clause in left(domains) if len(clause) == 2 for name, _ in clause)
            return max(free, key=counts.__getitem__)

        assert template.dead_ends == dead_ends(
            {key: {False, True} for key in template.solution}, narrow, choose
        )


def test_dead_ends_of_zebra_are_those_of_the_documented_solver():
    templates = made("zebra", "4x3", 300)[:25]
    for template in templates:
        groups = [[f"{letter}{number}" for number in range(1, 5)] for letter in "ABC"]
        rules = [*clues(template), *(f"{a} != {b}" for g in groups for a, b in itertools.combinations(g, 2))]
        rules = [(re.findall(r"[A-C]\d", rule), compile(rule, "clue", "eval")) for rule in rules]

        def narrow(domains, rules=rules, groups=groups):
            domains = dict(domains)
            for names, rule in rules:
                rows = [
                    dict(zip(names, row, strict=True)) for row in itertools.product(*map(domains.get, names))
                ]
                rows = [row for row in rows if eval(rule, {"Abs": abs}, row)]  # noqa: S307 - our own
                domains |= {name: {row[name] for row in rows} for name in names}
            for group, place in itertools.product(groups, range(1, 5)):
                if len(takers := [name for name in group if place in domains[name]]) < 2:
                    domains |= {takers[0]: {place}} if takers else {"": set()}
            return domains

        def choose(free, domains):
            return min(free, key=lambda name: len(domains[name]))

        assert template.dead_ends == dead_ends(
            {key: {1, 2, 3, 4} for key in template.solution}, narrow, choose
        )
    assert len({template.dead_ends for template in templates}) > 2


@pytest.mark.parametrize(
    ("family", "size", "n", "least"), [("sat3", "3x4", 200, 13), ("zebra", "4x3", 300, 12)]
)
def test_min_dead_ends_adds_depth_and_no_length(family, size, n, least):
    usual = made(family, size, n)
    assert sum(template.dead_ends >= least for template in usual) < 0.02 * n
    for template in (
        *made(family, size, 2, min_dead_ends=least),
        *made(family, size, 1, min_dead_ends=least, minimal=True),
    ):
        assert template.dead_ends >= least and not has_rival(template.code, template.solution)
        assert len(clues(template)) <= max(len(clues(other)) for other in usual)


@pytest.mark.parametrize(
    ("family", "size", "least", "fix"),
    [
        ("zebra", "2x2", 5, "raised only to"),
        ("sat3", "10x10", 10**9, "give 0 to"),
        ("sat", "3x3", 1, "sat3 and zebra"),
    ],
)
def test_dead_ends_out_of_reach_are_refused(family, size, least, fix):
    with pytest.raises(InputError, match=fix):
        made(family, size, 1, min_dead_ends=least)


@pytest.mark.parametrize(("family", "size", "n"), [("sat3", "3x4", 200), ("zebra", "4x3", 300)])
def test_answers_are_balanced(family, size, n):
    solutions = [template.solution for template in made(family, size, n)]
    for name in solutions[0]:
        counts = Counter(solution[name] for solution in solutions)
        assert len(counts) == {"sat3": 2, "zebra": 4}[family]
        assert min(counts.values()) > 0.65 * n / len(counts)


@pytest.mark.parametrize(("family", "size", "n"), [("sat3", "3x4", 200), ("zebra", "5x4", 300)])
def test_no_shortcut_is_five_points_from_chance(family, size, n):
    found = SHORTCUTS["advantages"](family, made(family, size, n))
    assert max(abs(found[name]) for name in SHORTCUTS["GUESSES"][family]) < 0.05


def test_the_same_measure_finds_the_shortcut_in_sat():
    assert SHORTCUTS["advantages"]("sat3", made("sat", "3x3", 300))["polarity"] > 0.1


@pytest.mark.parametrize(("family", "size"), [("sat3", "4x5"), ("zebra", "5x4")])
def test_they_are_told_verified_and_rewarded(family, size):
    template = made(family, size, 2)[0]
    pair = narrate(template, Style(ALL_WORDINGS))
    assert pair.dead_ends == template.dead_ends
    assert {span.constraint for span in pair.spans} >= set(range(template.code.count("solver.add")))
    assert {method.score(pair, method.ideal_reply(pair))["status"] for method in METHODS.values()} == {
        "correct"
    }
    shorter = template.code.rstrip().rpartition("\n")[0]
    replies = [METHODS["z3"].ideal_reply(pair, code) for code in (template.code, shorter)]
    assert [verify(template.code, reply).status for reply in replies] == ["same", "different"]
    assert rewards.abstraction(completions=replies, code=[template.code] * 2) == [1, 0]


def test_a_size_alone_still_means_sat_and_the_paper_has_no_generator_for_these():
    assert next(generate(size="5x4")).family == "sat"
    assert "dead_ends" not in next(generate(size="5x4")).row()
    with pytest.raises(InputError, match="choose fast"):
        generate("zebra", generator="paper")
