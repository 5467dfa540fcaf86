"""Counts the templates in which an equation that spells out some values can stand for those variables' rules.

Usage: python benchmarks/spelt_out.py [TEMPLATES]
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import concretize
from concretize.core.records import Template
from concretize.logic.printer import show
from concretize.logic.problem import ranges
from concretize.logic.reader import read_code
from concretize.logic.terms import variables


def shortcuts(template: Template) -> Iterator[str]:
    """For each group of variables, the code with the group's rules replaced by `10*x + y == 32` or the like."""
    problem = read_code(template.code)
    groups = defaultdict(set)
    for rule in problem.constraints[len(ranges(problem)) :]:
        groups[frozenset(variables(rule))].add(f"solver.add({show(rule)})")
    for group, replaced in groups.items():
        digits = list(enumerate(sorted(group)))
        total = " + ".join(
            f"{10**place}*{name if sort == 'int' else f'If({name}, 1, 0)'}" for place, (sort, name) in digits
        )
        value = sum(10**place * int(template.solution[name]) for place, (_, name) in digits)
        kept = [line for line in template.code.splitlines() if line not in replaced]
        if len(group) > 1:
            yield "\n".join([*kept, f"solver.add({total} == {value})"])
            yield "\n".join([*kept, f"solver.add({total} >= {value}, {total} <= {value})"])


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    for family in ("abelian", "int"):
        same = paid = 0
        for template in concretize.generate(family=family, n=count):
            tries = list(shortcuts(template))
            same += any(concretize.verify(template.code, code).status == "same" for code in tries)
            paid += any(concretize.rewards.abstraction(tries, [template.code] * len(tries)))
        print(f"{family}: of {count} templates, {same} match such code, and {paid} pay for it")
