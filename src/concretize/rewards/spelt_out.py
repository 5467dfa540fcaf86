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
from concretize.logic.matching.arithmetic import OPPOSITE
from concretize.logic.matching.canonical import Group, candidate_form, grouped
from concretize.logic.matching.matcher import read_template
from concretize.logic.reader.replies import read_final
from concretize.logic.terms import Node, Term, is_leaf, variables
from concretize.logic.work import WorkLimit

# The most pieces that a translation may have for each of a group's rules.
_PIECES_FOR_A_RULE = 4

# The truth table of each piece of a group, by the piece's term.
_Tables = dict[Node, int]


def spells_out_values(code: str, reply: str) -> bool:
    """Whether a reply that matches `code` leaves out a rule of a group whose rules leave one assignment."""
    if not (settled := settled_groups(code)):
        return False
    template = read_template(code)
    theirs = grouped(candidate_form(read_final(reply), template, WorkLimit()).pieces)
    for group, rules in settled.items():
        terms = {piece.term for piece in theirs.get(group, ())}
        if terms >= rules.keys():
            continue
        if len(terms) > _PIECES_FOR_A_RULE * len(rules):
            return True
        space = truth_tables.space(template.domain, group)
        try:
            pieces = {term: space.table(term, WorkLimit()) for term in terms}
        except truth_tables.NoTable:
            return True
        if not _states_each_rule(pieces, rules, space):
            return True
    return False


@lru_cache(maxsize=4096)
def settled_groups(code: str) -> dict[Group, _Tables]:
    """The groups of several variables whose rules leave one assignment, with those rules."""
    template, settled = read_template(code), {}
    for group, pieces in template.groups.items():
        if len(group) > 1:
            with suppress(truth_tables.NoTable):
                space = truth_tables.space(template.domain, group)
                rules = {piece.term: space.table(piece.term, WorkLimit()) for piece in pieces}
                if reduce(and_, rules.values()).bit_count() == 1:
                    settled[group] = rules
    return settled


def _states_each_rule(pieces: _Tables, rules: _Tables, space: truth_tables.Space) -> bool:
    """Whether each rule is one or two of the pieces, or is merged with other rules in a piece.

    A merged piece may fix no variable and bring in no new sum. A rule that leaves one assignment by itself has
    the table of any equation that spells that out, so its pieces must have its own sum.
    """
    own_sums = set().union(*map(_sums, rules))
    stated = {a & b for a, b in combinations_with_replacement(pieces.values(), 2)}
    merged = [
        table
        for term, table in pieces.items()
        if _sums(term) <= own_sums
        and not _fixes_a_variable(table, space)
        and table == reduce(and_, (rule for rule in rules.values() if _implies(table, rule)), -1)
    ]

    def is_stated(rule: Node, table: int) -> bool:
        if table.bit_count() > 1:
            return table in stated or any(_implies(piece, table) for piece in merged)
        return table == reduce(and_, (pieces[term] for term in pieces if _sums(term) == _sums(rule)), -1)

    return all(is_stated(*rule) for rule in rules.items())


def _sums(term: Term) -> set[Term]:
    """The sums of several variables that a term in normal form compares with a number."""
    if isinstance(term, int) or is_leaf(term):
        return set()
    if term[0] in OPPOSITE:
        return {term[1]} if len(set(variables(term))) > 1 else set()
    return set().union(*map(_sums, term[1:]))


def _implies(table: int, other: int) -> bool:
    return table & ~other == 0


def _fixes_a_variable(table: int, space: truth_tables.Space) -> bool:
    return any(_implies(table, cells) for column in space.columns.values() for cells in column.values())
