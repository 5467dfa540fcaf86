"""Constraints as truth tables, and the search for a second solution of a few of them.

A variable is a position and its value is an index into its range. A table over one variable is the bitset of
its allowed values. A table over more is a tuple with one table, over the rest, for each value of the first.
"""

import operator
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from concretize.logic.terms import Node

Table = Any
_COMPARE = {"==": operator.eq, "<=": operator.le, ">=": operator.ge}
_CACHED = 1 << 14


class TabulatedConstraint(NamedTuple):
    """A constraint with its truth table. `scope` lists the positions of the table's variables, in rising order."""

    term: Node
    scope: tuple[int, ...]
    table: Table

    def holds(self, values: Sequence[int]) -> bool:
        table = self.table
        for position in self.scope[:-1]:
            table = table[values[position]]
        return bool(table >> values[self.scope[-1]] & 1)


@lru_cache(_CACHED)
def linear_table(weights: tuple[int, ...], relation: str, bound: int, values: range) -> Table:
    if len(weights) == 1:
        return sum(_COMPARE[relation](weights[0] * x, bound) << index for index, x in enumerate(values))
    return tuple([linear_table(weights[1:], relation, bound - weights[0] * x, values) for x in values])


@lru_cache(_CACHED)
def congruence_table(weights: tuple[int, ...], residue: int, modulus: int, width: int) -> Table:
    """Each variable has `width` values, of which those from `modulus` up are never allowed."""
    if residue < 0 and len(weights) == 1:
        return 0
    if len(weights) == 1:
        return sum((weights[0] * g % modulus == residue) << g for g in range(modulus))
    rests = [
        (residue - weights[0] * g) % modulus if residue >= 0 and g < modulus else -1 for g in range(width)
    ]
    return tuple([congruence_table(weights[1:], rest, modulus, width) for rest in rests])


@lru_cache(_CACHED)
def possible_values(table: Table) -> tuple[int, ...]:
    """For each variable, the bitset of the values that it takes in some allowed row."""
    if isinstance(table, int):
        return (table,)
    rows = [possible_values(row) for row in table]
    first = sum(1 << value for value, row in enumerate(rows) if row[0])
    return (first, *(reduce(operator.or_, column) for column in zip(*rows, strict=True)))


def rival(
    rules: Sequence[TabulatedConstraint], orders: Sequence[Sequence[int]], answer: list[int]
) -> list[int] | None:
    """A solution other than `answer`, trying each variable's values in the order given.

    This is backtracking with backjumping: a dead end returns the bitset of the earlier variables that are
    to blame for it, and the other variables are not tried again.
    """
    ending: list[list[tuple[tuple[int, ...], Table, int]]] = [[] for _ in answer]
    for _, scope, table in sorted(rules, key=lambda rule: rule.scope[-2]):
        ending[scope[-1]].append((scope[:-1], table, _bitset(scope[:-1])))
    values, end = list(answer), len(answer)

    def dead_end(position: int) -> int | None:
        if position == end:
            return -1 if values == answer else None
        allowed, blamed = -1, 0
        for earlier, table, culprits in ending[position]:
            for other in earlier:
                table = table[values[other]]
            allowed &= table
            blamed |= culprits
            if not allowed:
                return blamed
        for value in orders[position]:
            if allowed >> value & 1:
                values[position] = value
                deeper = dead_end(position + 1)
                if deeper is None or not deeper >> position & 1:
                    return deeper
                blamed |= deeper
        return blamed

    return values if dead_end(0) is None else None


@lru_cache(_CACHED)
def _bitset(positions: tuple[int, ...]) -> int:
    return sum(1 << position for position in positions)
