"""Finds code that matches a template only because it spells out some of the solution.

The matcher compares the truth table of each group of variables. Where a group's rules leave it one assignment,
as `x + y == 5` and `x - y == 1` do, the equation `10*x + y == 32` has the same table. That is equivalent code,
but it comes from solving the puzzle and not from translating it, so it must earn no reward.
"""

from contextlib import suppress
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from operator import and_

from concretize.logic import truth_tables
from concretize.logic.matching.canonical import Group, candidate_form, grouped
from concretize.logic.matching.matcher import read_template
from concretize.logic.reader.replies import read_final
from concretize.logic.work import WorkLimit

# The most pieces that a translation may have for each of a group's rules.
_PIECES_FOR_A_RULE = 4


@lru_cache(maxsize=4096)
def settled_groups(code: str) -> dict[Group, list[int]]:
    """The groups whose rules leave one assignment together, with the truth tables of those that do not alone."""
    template, settled = read_template(code), {}
    for group, pieces in template.groups.items():
        if len(group) > 1 and len(pieces) > 1:
            with suppress(truth_tables.NoTable):
                space = truth_tables.space(template.domain, group)
                tables = [space.table(piece.term, WorkLimit()) for piece in pieces]
                if (left := reduce(and_, tables)).bit_count() == 1:
                    settled[group] = [table for table in tables if table != left]
    return settled


def spells_out_values(code: str, reply: str) -> bool:
    """For a reply that matches `code`: whether it leaves out a rule of a group that its rules settle.

    A rule is stated by one or two of the reply's pieces, or merged with other rules in a piece that fixes no
    variable.
    """
    if not (settled := settled_groups(code)):
        return False
    template = read_template(code)
    theirs = grouped(candidate_form(read_final(reply), template, WorkLimit()).pieces)
    for group, rules in settled.items():
        pieces, own = theirs.get(group, set()), template.groups[group]
        if pieces >= own:
            continue
        if len(pieces) > _PIECES_FOR_A_RULE * len(own):
            return True
        space = truth_tables.space(template.domain, group)
        try:
            tables = [space.table(piece.term, WorkLimit()) for piece in pieces]
        except truth_tables.NoTable:
            return True
        stated = {a & b for a, b in combinations_with_replacement(tables, 2)}
        merged = [
            table
            for table in tables
            if not _fixes_a_variable(table, space) and table == _closure(table, rules)
        ]
        if not all(rule in stated or any(table & ~rule == 0 for table in merged) for rule in rules):
            return True
    return False


def _closure(table: int, rules: list[int]) -> int:
    """The conjunction of the rules that `table` implies."""
    return reduce(and_, (rule for rule in rules if table & ~rule == 0), -1)


def _fixes_a_variable(table: int, space: truth_tables.Space) -> bool:
    return any(table & ~cells == 0 for column in space.columns.values() for cells in column.values())
