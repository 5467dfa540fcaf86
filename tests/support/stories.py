"""Templates for the narrator's tests, and a check that a story says what its code says."""

from functools import cache
from itertools import islice, product

from concretize.api.generate import generate
from concretize.core.records import Template
from concretize.core.seeds import Rng
from concretize.logic.problem import ranges
from concretize.logic.reader import read_code
from concretize.logic.terms import evaluate, variables
from support.story_reader import StoryReader

FAMILIES = ("sat", "int", "abelian")


@cache
def generated(family, n, size=None):
    return list(generate(family=family, size=size, n=n, seed=0))


def custom(*constraints, bools="p q r s t", ints="x y z", limits=(0, 5)):
    """A user's template. The narrator never looks at the solution, so this one need not be a solution."""
    lines = ["from z3 import *", "solver = Solver()"]
    lines += [f"{name} = Bool('{name}')" for name in bools.split()]
    lines += [f"{name} = Int('{name}')" for name in ints.split()]
    if limits:
        lines += [f"solver.add(And({name} >= {limits[0]}, {name} <= {limits[1]}))" for name in ints.split()]
    lines += [f"solver.add({constraint})" for constraint in constraints]
    solution = dict.fromkeys(bools.split(), False) | dict.fromkeys(ints.split(), 0)
    return Template(id="mine", family="custom", size="own", code="\n".join(lines), solution=solution)


def stated(pair, kind="rule"):
    """The text of each constraint."""
    spans = [span for span in pair.spans if span.kind == kind and span.constraint is not None]
    return {span.constraint: pair.content[span.start : span.end] for span in spans}


def _assignments(term, bounds, solution, limit):
    """Every assignment to the term's variables, or a sample that starts with the solution."""
    domains = {}
    for sort, name in variables(term):
        low, high = (bounds[name].low, bounds[name].high) if name in bounds else (-3, 3)
        domains[name] = (False, True) if sort == "bool" else range(low, 5 if high == "MOD" else high + 1)
    rows = list(islice(product(*domains.values()), limit + 1))
    if len(rows) > limit:
        rng = Rng(limit)
        rows = [[rng.choice(domain) for domain in domains.values()] for _ in range(limit)]
    return [solution, *(solution | dict(zip(domains, row, strict=True)) for row in rows)]


def assert_faithful(pair, limit=12):
    """Each rule, read from its span alone, has its constraint's truth table."""
    problem, reader = read_code(pair.code), StoryReader(pair)
    for index, text in stated(pair).items():
        term = problem.constraints[index]
        for values in _assignments(term, ranges(problem), pair.solution, limit):
            assert reader.holds(text, values) == evaluate(term, values), (text, term, values)
