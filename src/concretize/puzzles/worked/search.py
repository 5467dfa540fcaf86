"""Solves a problem as a person would on paper: propagate, suppose, and take a supposition back on a clash."""

from concretize.core.records import Solution
from concretize.logic.forbidden import forbidden_pairs
from concretize.logic.problem import Problem, ranges
from concretize.puzzles.worked.propagation import ByFact, ByRule, Domains, fact_text

_MAX_VALUES = 1000


class NoSteps(Exception):
    """Its text says why the steps cannot be written."""


def solve(problem: Problem, max_characters: int) -> tuple[list[str], Solution]:
    """The lines of the search, and the first solution that it reaches, which is empty if there is none."""
    pairs = forbidden_pairs(problem.constraints)
    rules = ByFact(pairs) if pairs else ByRule(problem)
    domains = _domains(problem)
    suppositions: list[tuple[str, Domains]] = []
    lines: list[str] = []
    changed = None
    while True:
        consistent = rules.propagate(domains, changed, lines)
        if sum(map(len, lines)) + len(lines) > max_characters:
            raise NoSteps(f"its steps would pass {max_characters:,} characters; use a smaller size")
        undecided = [name for name, values in domains.items() if len(values) > 1]
        if consistent and not undecided:
            if unbounded := [name for _, name in problem.variables if name not in domains]:
                raise NoSteps(
                    f"no one rule settles {unbounded[0]}; give it a range of up to {_MAX_VALUES:,} values"
                )
            return lines, {name: domains[name][0] for _, name in problem.variables}
        if consistent:
            changed = rules.choose(domains, undecided)
            suppositions.append((changed, {**domains, changed: domains[changed][1:]}))
            domains[changed] = domains[changed][:1]
        elif suppositions:
            changed, domains = suppositions.pop()
        else:
            return lines, {}
        lines.append(f"{'Suppose' if consistent else 'So'} {fact_text(changed, domains[changed])}.")


def _domains(problem: Problem) -> Domains:
    bounds = ranges(problem)
    domains: Domains = {}
    for sort, name in problem.variables:
        if sort == "bool":
            domains[name] = (True, False)
        elif sort == "enum":
            domains[name] = tuple(problem.enums[name].values)
        elif bound := bounds.get(name):
            end = (
                bound.high + 1
                if isinstance(bound.high, int)
                else getattr(bounds.get(bound.high), "high", None)
            )
            if isinstance(end, int) and 0 < end - bound.low <= _MAX_VALUES:
                domains[name] = tuple(range(bound.low, end))
    return domains
