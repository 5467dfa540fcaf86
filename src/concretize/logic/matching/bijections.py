"""Proposes bijections between the variables of two programs, for matching under other names.

Each variable is coloured by its range and by its part in each group's truth table. The colours only narrow
the search. Whoever asks must confirm a proposal by comparing the renamed form.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from concretize.core.seeds import digest
from concretize.logic import truth_tables
from concretize.logic.matching.canonical import CanonicalForm, Entailment, Group
from concretize.logic.matching.domains import count
from concretize.logic.matching.pieces import Piece
from concretize.logic.problem import Enumeration
from concretize.logic.reader.state import Program
from concretize.logic.terms import Node, evaluate
from concretize.logic.work import Undecided, WorkLimit

Renaming = dict[Node, Node]


@dataclass(frozen=True)
class Colouring:
    """A program's variables, coloured by how they are used.

    `edges` describes the groups that two variables share. `is_exact` is false if a table was out of reach.
    """

    colours: dict[Node, int]
    edges: dict[tuple[Node, Node], tuple[str, ...]]
    shape: str
    is_exact: bool


def _can_fail(entailment: Entailment, group: Group, pieces: set[Piece]) -> bool:
    """Whether the pieces are false anywhere. The lowest values are tried first, which usually saves a Z3 call."""
    lows = {variable[1]: low for variable in group for low, _ in entailment.domain.span(variable)[:1]}
    corner = {name: int(low) for name, low in lows.items() if low > -math.inf}
    with suppress(KeyError, ZeroDivisionError):
        if not all(evaluate(entailment.meaning(piece), corner) for piece in pieces):
            return True
    return bool(entailment.unimplied(group, (), pieces))


def _roles(entailment: Entailment, group: Group, pieces: set[Piece]) -> dict[Node, str] | None:
    """For each variable, how often the group holds at each of its values. None if the group always holds."""
    try:
        space = truth_tables.space(entailment.domain, group)
    except truth_tables.NoTable:
        return dict.fromkeys(group, f"{len(group)} large") if _can_fail(entailment, group, pieces) else None
    table = entailment.table(space, pieces)
    if table == space.cells:
        return None
    # An enumeration's values may be renamed too, so nothing may depend on their order.
    unordered = {variable for variable in group if variable[1] in entailment.template.program.enums}
    whole = f"{len(group)}" if unordered else f"{len(group)} {table & 1} {table >> max(space.size - 1, 0)}"
    counts = {v: [(table & cells).bit_count() for cells in space.columns[v].values()] for v in group}
    return {v: f"{whole} {sorted(own) if v in unordered else own}" for v, own in counts.items()}


def _ranked(signatures: dict[Node, Any], history: list[Any]) -> dict[Node, int]:
    counts = sorted(Counter(signatures.values()).items())
    history.append(counts)
    rank = {signature: index for index, (signature, _) in enumerate(counts)}
    return {variable: rank[signature] for variable, signature in signatures.items()}


def _refined(
    labels: dict[Node, str], edges: dict[tuple[Node, Node], tuple[str, ...]]
) -> tuple[dict[Node, int], str]:
    """Weisfeiler and Leman's colour refinement, for a bounded number of rounds, and a digest of the rounds."""
    history: list[Any] = [sorted(Counter(edges.values()).items())]
    kinds = {label: index for index, (label, _) in enumerate(history[0])}
    around: dict[Node, list[tuple[int, Node]]] = {variable: [] for variable in labels}
    for (variable, other), label in edges.items():
        around[variable].append((kinds[label], other))
    colours = _ranked(labels, history)
    for _ in range(12):
        signatures = {
            variable: (colours[variable], *sorted((kind, colours[other]) for kind, other in near))
            for variable, near in around.items()
        }
        colours = _ranked(signatures, history)
        if len(history[-1]) == len(history[-2]):
            break
    return colours, digest(history)[:32]


def colouring(form: CanonicalForm, work: WorkLimit) -> Colouring:
    domain, entailment = form.domain, Entailment(form, work)
    integers = [variable for variable in form.variables if variable[0] == "int"]
    is_exact = all(count(domain.span(variable)) < math.inf for variable in integers)
    enums = form.program.enums
    labels = {v: f"enum {count(domain.span(v))}" if v[1] in enums else repr(domain.span(v)) for v in integers}
    shared: dict[tuple[Node, Node], list[str]] = {pair: ["below"] for pair in domain.links.items()}
    for group, pieces in form.groups.items():
        try:
            roles = _roles(entailment, group, pieces) or {}
        except (truth_tables.NoTable, Undecided):
            roles, is_exact = dict.fromkeys(group, f"{len(group)} large"), False
        for variable, role in roles.items():
            labels.setdefault(variable, variable[0])
            for other in roles if len(roles) <= 8 else (variable,):
                shared.setdefault((variable, other), []).append(f"{role} {roles[other]}")
    edges = {pair: tuple(sorted(roles)) for pair, roles in shared.items()}
    colours, shape = _refined(labels, edges)
    return Colouring(colours, edges, shape, is_exact)


def _graph(side: Colouring, order: list[Node]) -> Any:
    import rustworkx

    graph: Any = rustworkx.PyDiGraph(multigraph=False)
    index = {variable: graph.add_node(side.colours[variable]) for variable in order}
    graph.add_edges_from(
        [(index[a], index[b], label) for (a, b), label in sorted(side.edges.items()) if a != b]
    )
    return graph


def _isomorphisms(ours: Colouring, theirs: Colouring, work: WorkLimit) -> Iterator[Renaming]:
    by_colour = {colour: variable for variable, colour in ours.colours.items()}
    if len(by_colour) == len(ours.colours):
        yield {variable: by_colour[colour] for variable, colour in theirs.colours.items()}
        return
    import rustworkx

    def alike(a: object, b: object) -> bool:
        work.spend(4)  # rustworkx's own limit ends a search as if nothing had been there to find
        return a == b

    left, right = sorted(theirs.colours), sorted(ours.colours)
    graphs = _graph(theirs, left), _graph(ours, right)
    for found in rustworkx.digraph_vf2_mapping(
        *graphs, node_matcher=alike, edge_matcher=alike, id_order=False
    ):
        yield {left[a]: right[b] for a, b in found.items()}


def _by_sort(ours: Colouring, theirs: Colouring) -> Iterator[Renaming]:
    left, right = sorted(theirs.colours), sorted(ours.colours)
    if [variable[0] for variable in left] != [variable[0] for variable in right]:
        return
    split = sum(variable[0] == "bool" for variable in right)
    for booleans in permutations(right[:split]):
        for integers in permutations(right[split:]):
            yield dict(zip(left, booleans + integers, strict=True))


def value_renamings(template: Program, candidate: Program, renaming: Renaming) -> Iterator[Renaming]:
    """Every way to give the candidate's values the template's names: by name first, then by position."""
    named = (
        (candidate.enums.get(theirs[1]), template.enums.get(ours[1])) for theirs, ours in renaming.items()
    )
    sorts = {theirs: ours for theirs, ours in sorted(named, key=repr) if theirs and ours}
    return _value_renamings(list(sorts.items()))


def _value_renamings(sorts: list[tuple[Enumeration, Enumeration]]) -> Iterator[Renaming]:
    if not sorts:
        yield {}
    elif len(sorts[0][0].values) == len(sorts[0][1].values):
        (theirs, ours), *rest = sorts
        for names in permutations(theirs.values if set(theirs.values) == set(ours.values) else ours.values):
            own = dict(zip(theirs.terms(), Enumeration(theirs.name, names).terms(), strict=True))
            yield from (own | others for others in _value_renamings(rest))


def _fixed_by_range(form: CanonicalForm) -> int:
    return sum(count(span) == 1 for span in form.domain.spans.values())


def proposals(template: CanonicalForm, candidate: CanonicalForm, work: WorkLimit) -> Iterator[Renaming]:
    """Every renaming of the candidate's variables that could make it the template. Raises `Undecided`."""
    ours, theirs = colouring(template, work), colouring(candidate, work)
    if ours.shape == theirs.shape:
        yield from _isomorphisms(ours, theirs, work)
    # What one side fixes by a range, the other may fix by a constraint, and then the colours differ.
    ranges_differ = _fixed_by_range(template) != _fixed_by_range(candidate)
    if ranges_differ or not (ours.is_exact and theirs.is_exact):
        yield from _by_sort(ours, theirs)
