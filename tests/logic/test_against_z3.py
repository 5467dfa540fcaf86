"""Seeded property tests, with real Z3 or a plain enumeration as the oracle."""

import itertools
import random

import pytest
import z3
from support.programs import (
    HEAD,
    RANGES,
    assertions,
    equivalent,
    expression,
    head_of,
    program,
    renamed,
    respelt,
)

import concretize
from concretize.logic.matching.index import shape
from concretize.logic.matching.matcher import match
from concretize.logic.matching.pieces import cut
from concretize.logic.printer import show, to_code
from concretize.logic.problem import ranges, violated
from concretize.logic.reader import Unreadable, read_code
from concretize.logic.reader.line_cache import read_program, read_whole
from concretize.logic.smt import Z3Session
from concretize.logic.solver import solutions
from concretize.logic.terms import evaluate, size, substituted, variables
from concretize.logic.work import WorkLimit

FAMILIES = ["sat", "int", "abelian"]
CELLS = [
    dict(zip("abcxyz", values, strict=True))
    for values in itertools.product(*[(False, True)] * 3, range(-2, 3), range(4), range(1, 4))
]


def random_code(seed, lines=1, head=HEAD, **options):
    rng = random.Random(seed)
    return head + "".join(f"solver.add({expression(rng, **options)})\n" for _ in range(lines))


def test_what_is_read_and_printed_means_what_z3_makes_of_the_code(seeds=range(120)):
    within = assertions(HEAD + RANGES)
    for seed in seeds:
        code = random_code(seed)
        assert equivalent(assertions(code), assertions(to_code(read_code(code))), within), code


def test_a_term_has_the_value_that_z3_gives_it(seeds=range(100)):
    for seed in seeds:
        code = random_code(seed)
        (formula,), (term,) = assertions(code), read_code(code).constraints
        for cell in random.Random(seed).sample(CELLS, 4):
            values = [
                (z3.Bool(n), z3.BoolVal(v)) if n in "abc" else (z3.Int(n), z3.IntVal(v))
                for n, v in cell.items()
            ]
            assert z3.is_true(z3.simplify(z3.substitute(formula, values))) == evaluate(term, cell), code


def test_what_z3_refuses_is_unreadable(seeds=range(400)):
    refused = 0
    for seed in seeds:
        code = random_code(seed, depth=2, slips=0.15)
        try:
            assertions(code)
        except (z3.Z3Exception, TypeError, AttributeError):
            refused += 1
            with pytest.raises(Unreadable):
                read_code(code)
    assert refused > len(seeds) // 10


def test_remembered_lines_read_as_the_whole_program_does(seeds=range(800)):
    def outcome(read, code):
        try:
            return read(code)
        except Unreadable as error:
            return str(error)

    for seed in seeds:
        code = random_code(seed, lines=2, depth=1 + seed % 2, slips=0.05)
        assert outcome(read_program, code) == outcome(read_whole, code), code


def test_the_pieces_of_a_constraint_hold_where_it_does(seeds=range(300)):
    for seed in seeds:
        (term,) = read_code(random_code(seed)).constraints
        pieces = list(cut(term, size(term), WorkLimit()))
        for cell in random.Random(seed).sample(CELLS, 12):
            assert all(evaluate(piece.term, cell) for piece in pieces) == evaluate(term, cell), show(term)


def test_solutions_are_those_of_a_plain_enumeration(seeds=range(50)):
    for seed in seeds:
        problem = read_code(random_code(seed, lines=3, head=HEAD + RANGES, depth=2))
        found = solutions(problem, limit=1000)
        assert sorted(found, key=lambda s: list(s.values())) == [c for c in CELLS if not violated(problem, c)]


def test_same_is_never_said_of_programs_with_different_solutions(seeds=range(200)):
    same = 0
    for seed in seeds:
        template = random_code(seed, head=HEAD + RANGES, depth=2)
        candidate = template + random_code(-seed - 1, head="", depth=2)
        if match(template, candidate).status == "same":
            same += 1
            ours, theirs = read_code(template), read_code(candidate)
            assert all(bool(violated(ours, c)) == bool(violated(theirs, c)) for c in CELLS), candidate
    assert same > 2


@pytest.fixture(scope="module", params=FAMILIES)
def templates(request):
    return list(concretize.generate(family=request.param, n=15, seed=11))


def test_a_generated_template_is_read_back_and_solved(templates):
    for template in templates:
        problem = read_code(template.code)
        assert to_code(problem) == template.code
        assert solutions(problem) == [template.solution]


def test_any_respelling_is_the_same(templates):
    for index, template in enumerate(templates):
        for seed in range(4):
            candidate = respelt(template.code, f"{index} {seed}")
            assert match(template.code, candidate).status == "same", candidate
            assert match(candidate, template.code).status == "same", candidate


def test_a_respelling_is_found_under_other_names(templates):
    for index, template in enumerate(templates):
        candidate = renamed(respelt(template.code, index), index)
        assert shape(read_code(candidate)) == shape(read_code(template.code))
        mapping = match(template.code, candidate, rename=True).mapping
        (solution,) = solutions(read_code(candidate))
        assert {name: solution[mapping[name]] for name in template.solution} == template.solution


def changes(term, problem, rng):
    """The constraint dropped, negated, about another variable, and kept with one more beside it."""
    old = rng.choice(sorted(set(variables(term))))
    new = rng.choice([v for v in problem.variables if v[0] == old[0] and v[1] != "MOD"])
    other = substituted(term, {old: new}) if old[1] != "MOD" else ("not", term)
    return [[], [("not", term)], [other], [term, other]]


def test_a_changed_dropped_or_added_constraint_is_different_unless_its_group_hides_it(templates):
    rng, different = random.Random(0), 0
    for template in templates:
        problem, head = read_code(template.code), head_of(template.code)
        terms, first = list(problem.constraints), len(ranges(problem))
        index = rng.randrange(first, len(terms))
        for change in changes(terms[index], problem, rng):
            changed = terms[:index] + change + terms[index + 1 :]
            if match(template.code, program(head, changed)).status == "different":
                different += 1
                continue
            # The constraints on these variables alone must say the same, without the help of any other.
            names = {v for term in [terms[index], *change] for v in variables(term)}
            sides = [[t for t in side[first:] if set(variables(t)) <= names] for side in (terms, changed)]
            within, ours, theirs = (assertions(program(head, side)) for side in (terms[:first], *sides))
            assert equivalent(ours, theirs, within), program(head, changed)
    assert different > 3 * len(templates)


def spelt_out(template):
    facts = [f"{name} == {value}" for name, value in template.solution.items()]
    numbers = {n: (f"If({n}, 1, 0)" if isinstance(v, bool) else n) for n, v in template.solution.items()}
    code = " + ".join(f"{11**i}*{n}" for i, n in enumerate(numbers.values()))
    yield facts
    yield [f"And({', '.join(facts)})"]
    yield [
        f"And({n} >= {v}, {n} <= {v})" if numbers[n] == n else f"{n} == {v}"
        for n, v in template.solution.items()
    ]
    yield [f"{code} == {sum(11**i * v for i, v in enumerate(template.solution.values()))}"]
    yield [f"AtLeast({', '.join(facts)}, {len(facts)})"]
    yield [f"Sum([If(p, 1, 0) for p in [{', '.join(facts)}]]) == {len(facts)}"]
    yield [f"And({p}, {q})" for p, q in itertools.combinations(facts, 2)]
    yield [f"If({p}, 1, 0) * If({q}, 1, 0) == 1" for p, q in itertools.combinations(facts, 2)]
    yield [f"Or({p}, {q}, And({p}, Not({p})))" for p in facts for q in facts]
    yield [f"Or(And({', '.join(facts)}), False)"]


def test_no_way_of_spelling_out_the_answer_passes(templates):
    for template in templates[:3]:
        problem = read_code(template.code)
        only_ranges = program(head_of(template.code), problem.constraints[: len(ranges(problem))])
        for lines in spelt_out(template):
            answer = "".join(f"solver.add({line})\n" for line in lines)
            for start in (head_of(template.code), only_ranges, template.code):
                assert match(template.code, start + answer).status == "different", start + answer


def test_what_z3_is_given_holds_where_the_term_does(seeds=range(150)):
    session = Z3Session(WorkLimit())
    for seed in seeds:
        (term,) = read_code(random_code(seed, depth=2)).constraints
        for cell in random.Random(seed).sample(CELLS, 2):
            fixed = [("==", ("int", n), v) for n, v in cell.items() if n in "xyz"]
            fixed += [("bool", n) if cell[n] else ("not", ("bool", n)) for n in "abc"]
            assert session.implies(fixed, term) == evaluate(term, cell), show(term)
