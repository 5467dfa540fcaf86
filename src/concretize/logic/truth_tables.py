"""Truth tables held in integers: bit `i` says whether a term holds in cell `i` of a small domain.

An integer term is a dict from each value that it takes to the cells where it takes it.
"""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from typing import Any

from concretize.logic.matching.domains import Domain, count, members
from concretize.logic.matching.normal_form import normal
from concretize.logic.terms import Node, Term, quotient, remainder
from concretize.logic.work import WorkLimit

_MAX_BITS = 2**22  # in the tables of all of a space's variables
_CACHED_BITS = 2**18
_MAX_WORK = 300_000  # for one term, counted in operations on small tables

Values = dict[int, int]

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
    "%": remainder,
}


class NoTable(Exception):
    """The table would be too large, or the term divides by zero, which Z3 leaves open."""


class Space:
    """Every assignment to some variables. `cells` marks those that are in the domain."""

    def __init__(self, domain: Domain, variables: frozenset[Node]) -> None:
        values = {variable: members(domain.span(variable)) for variable in sorted(variables)}
        self.size = math.prod(map(len, values.values()))
        self.cells = (1 << self.size) - 1
        self.columns: dict[Node, Values] = {}
        stride = self.size
        for variable, own in values.items():
            period, stride = stride, stride // max(len(own), 1)
            pattern = (1 << stride) - 1
            while 0 < period < self.size:
                pattern |= pattern << period
                period *= 2
            self.columns[variable] = {v: (pattern << i * stride) & self.cells for i, v in enumerate(own)}
        for variable in variables & domain.links.keys():
            self.cells &= _TableBuilder(self).truth(normal(("<", variable, domain.links[variable])))

    def table(self, term: Node, work: WorkLimit) -> int:
        """The cells where a normal term holds."""
        builder = _TableBuilder(self)
        try:
            return builder.truth(term) & self.cells
        finally:
            work.spend(2 * min(builder.spent, _MAX_WORK))


_cached = lru_cache(maxsize=2048)(Space)


def space(domain: Domain, variables: frozenset[Node]) -> Space:
    variables = domain.closed(variables)
    counts = [count(domain.span(variable)) for variable in variables]
    if len(counts) > 20 or max(counts, default=0) > _MAX_BITS:
        raise NoTable
    bits = max(math.prod(counts), 1) * sum(counts)
    if bits > _MAX_BITS or max(counts, default=0) > 2048:
        raise NoTable
    return _cached(domain, variables) if bits <= _CACHED_BITS else Space(domain, variables)


class _TableBuilder:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.all = space.cells
        self.cost = 1 + space.size // 4096
        self.spent = 0

    def _pay(self, work: int) -> None:
        self.spent += work * self.cost
        if self.spent > _MAX_WORK:
            raise NoTable

    def truth(self, term: Node) -> int:
        self._pay(4)
        op, *args = term
        if op == "bool":
            return self.space.columns[term][1] & self.all
        if op in ("==", "!=", "<=", ">"):
            holds = self._equal(*args) if op in ("==", "!=") else self._at_most(*args)
            return holds if op in ("==", "<=") else self.all & ~holds
        if op == "distinct":
            self._pay(20 * len(args) ** 2)
            return self.truth(normal(("and", *(("!=", *pair) for pair in combinations(args, 2)))))
        parts = [self.truth(arg) for arg in args]
        if op == "if":
            return parts[0] & parts[1] | ~parts[0] & parts[2]
        result = self.all if op in ("and", "not") else 0
        for part in parts:
            result = result & part if op == "and" else result | part if op == "or" else result ^ part
        return result

    def _equal(self, total: Any, bound: int) -> int:
        if total[0] != "+":
            return self.values(total).get(bound, 0)
        rest, holds = self.values(total[:-1]), 0
        for value, cells in self.values(total[-1]).items():
            holds |= cells & rest.get(bound - value, 0)
        return holds

    def _at_most(self, total: Term, bound: int) -> int:
        return sum(cells for value, cells in self.values(total).items() if value <= bound)

    def values(self, term: Term) -> Values:
        self._pay(4)
        if isinstance(term, int):
            return {term: self.all}
        op, *args = term
        if op == "int":
            return self.space.columns[term]
        if op == "if":
            return self._chosen(self.truth(normal(args[0])), self.values(args[1]), self.values(args[2]))
        if op in ("neg", "abs"):
            return self._combined(
                lambda a, _: -a if op == "neg" else abs(a), self.values(args[0]), self.values(0)
            )
        result = self.values(args[0]) if args else self.values(0)
        for arg in args[1:]:
            operand = self.values(arg)
            if op in "/%" and 0 in operand:
                if operand[0] & self.all:
                    raise NoTable
                operand = {value: cells for value, cells in operand.items() if value}
            result = self._combined(_ARITHMETIC[op], result, operand)
        return result

    def _chosen(self, condition: int, then: Values, otherwise: Values) -> Values:
        self._pay(len(then) + len(otherwise))
        result = {value: cells & condition for value, cells in then.items()}
        for value, cells in otherwise.items():
            result[value] = result.get(value, 0) | cells & ~condition
        return result

    def _combined(self, apply: Callable[[int, int], int], left: Values, right: Values) -> Values:
        self._pay(len(left) * len(right))
        result: Values = {}
        for a, where_a in left.items():
            for b, where_b in right.items():
                if both := where_a & where_b:
                    value = apply(a, b)
                    result[value] = result.get(value, 0) | both
        return result
