"""Draws the consequences of new facts, and writes a line for each step."""

import itertools
import math
from collections import Counter, deque
from collections.abc import Sequence

from concretize.core.records import Value
from concretize.logic.forbidden import Literal
from concretize.logic.problem import Problem
from concretize.logic.solver import solutions
from concretize.logic.terms import Node, evaluate, is_variable, variables
from concretize.puzzles.worked.restatement import literal_text

# The values that each variable may still take. An integer with no narrow range is absent until a rule bounds it.
Domains = dict[str, tuple[Value, ...]]
# A step goes through at most this many cases, unless just one of its variables is open.
_MAX_CASES = 100
# A rule bounds an integer that has no range if it leaves it at most this many values.
_MAX_LISTED = 20


def fact_text(name: str, values: Sequence[Value]) -> str:
    if len(values) > 1:
        return f"{name} in {{{', '.join(map(str, values))}}}"
    return literal_text(name, values[0]) if isinstance(values[0], bool) else f"{name} = {values[0]}"


class ByFact:
    """For forbidden pairs: a line for each new fact, with all that it forces."""

    def __init__(self, pairs: Sequence[Sequence[Literal]]) -> None:
        self._forced: dict[Literal, list[Literal]] = {}
        for pair in pairs:
            for literal, (name, holds) in zip(pair, reversed(pair), strict=True):
                self._forced.setdefault(literal, []).append((name, not holds))

    def propagate(self, domains: Domains, changed: str | None, lines: list[str]) -> bool:
        """Narrow `domains` after a change to one variable, or at the start. False means a clash."""
        queue = deque([changed] if changed else [])
        while queue:
            fact = (queue[0], bool(domains[queue.popleft()][0]))
            forced = self._forced.get(fact, [])
            line = (
                f"{literal_text(*fact)} forces {', '.join(literal_text(*one) for one in forced) or 'nothing'}"
            )
            for name, holds in forced:
                if holds not in domains[name]:
                    lines.append(f"{line}: clash.")
                    return False
                if len(domains[name]) > 1:
                    domains[name] = (holds,)
                    queue.append(name)
            lines.append(f"{line}.")
        if changed:
            known = (fact_text(name, values) for name, values in domains.items() if len(values) == 1)
            lines.append(f"Known: {', '.join(known)}.")
        return True

    def choose(self, domains: Domains, undecided: list[str]) -> str:
        """The variable to make a supposition about."""
        return undecided[0]


class ByRule:
    """For any constraints: a line for each rule that narrows a variable."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._terms = problem, problem.constraints
        self._scopes = [list(dict.fromkeys(name for _, name in variables(term))) for term in self._terms]
        self._mentions = Counter(name for scope in self._scopes for name in scope)
        # Variables that rules connect, directly or not, have the same number.
        self._groups = {name: place for place, (_, name) in enumerate(problem.variables)}
        for scope in self._scopes:
            joined = {self._groups[name] for name in scope}
            self._groups = {n: min(joined) if group in joined else group for n, group in self._groups.items()}

    def propagate(self, domains: Domains, changed: str | None, lines: list[str]) -> bool:
        """Narrow `domains` after a change to one variable, or at the start. False means a clash."""
        queue = [index for index, scope in enumerate(self._scopes) if changed is None or changed in scope]
        while queue:
            index = queue.pop(0)
            term, known = self._terms[index], {n: domains[n] for n in self._scopes[index] if n in domains}
            left = (
                _narrowed(term, known)
                if len(known) == len(self._scopes[index])
                else self._bounded(term, known)
            )
            if left is None:
                lines.append(f"Rule {index + 1} cannot hold: clash.")
                return False
            if news := {name: values for name, values in left.items() if values != domains.get(name)}:
                domains.update(news)
                lines.append(
                    f"Rule {index + 1} forces {', '.join(itertools.starmap(fact_text, news.items()))}."
                )
                touched = (
                    other for other, scope in enumerate(self._scopes) if not news.keys().isdisjoint(scope)
                )
                queue += [other for other in touched if other not in queue]
        return True

    def choose(self, domains: Domains, undecided: list[str]) -> str:
        """The variable with the fewest values, and among those the one that forces most, whichever it takes.

        One group is finished before the next begins, so that a clash never takes back unrelated work.
        """
        forced = Counter[tuple[str, Value]]()
        for term, scope in zip(self._terms, self._scopes, strict=True):
            known = {name: domains[name] for name in scope if name in domains}
            sizes = [len(values) for values in known.values() if len(values) > 1]
            if len(known) == len(scope) and len(sizes) == 2 and math.prod(sizes) <= _MAX_CASES:
                for case in itertools.product(*known.values()):
                    if not _holds(term, known, case):
                        forced.update(zip(known, case, strict=True))

        def rank(name: str) -> tuple[int, ...]:
            reach = math.prod(1 + 2 * forced[name, value] for value in domains[name])
            return self._groups[name], len(domains[name]), -reach, -self._mentions[name]

        return min(undecided, key=rank)

    def _bounded(self, term: Node, known: Domains) -> Domains | None:
        """Like `_narrowed`, for a rule whose only open variable is an integer with no range."""
        scope = tuple(dict.fromkeys(variables(term)))
        enums = {name: self._problem.enums[name] for sort, name in scope if sort == "enum"}
        name, *others = (name for _, name in scope if len(known.get(name, ())) != 1)
        if others:
            return known
        facts: list[Node] = []
        for sort, other in scope:
            for value in known.get(other, ()):
                if sort == "bool":
                    facts.append((sort, other) if value else ("not", (sort, other)))
                else:
                    facts.append(
                        (
                            "==",
                            (sort, other),
                            ("value", value, enums[other].name) if sort == "enum" else value,
                        )
                    )
        found = solutions(Problem(scope, (term, *facts), enums), _MAX_LISTED + 1, over=[name])
        if len(found) > _MAX_LISTED:
            return known
        return {name: tuple(sorted(one[name] for one in found))} if found else None


def _narrowed(term: Node, domains: Domains) -> Domains | None:
    """What the constraint leaves of its variables' domains, or None if it cannot hold."""
    if term[0] == "distinct" and all(map(is_variable, term[1:])) and len(domains) == len(term) - 1:
        return _all_different(domains)
    sizes = [len(values) for values in domains.values()]
    if math.prod(sizes) > max([_MAX_CASES, *sizes]):
        return domains
    cases = [case for case in itertools.product(*domains.values()) if _holds(term, domains, case)]
    if not cases:
        return None
    columns = zip(domains.items(), map(set, zip(*cases, strict=True)), strict=True)
    return {name: tuple(value for value in values if value in seen) for (name, values), seen in columns}


def _holds(term: Node, names: Domains, case: tuple[Value, ...]) -> bool:
    try:
        return bool(evaluate(term, dict(zip(names, case, strict=True))))
    except ZeroDivisionError:
        return False


def _all_different(domains: Domains) -> Domains | None:
    """A value that is taken leaves the others. If none is spare, one with a single taker goes to it."""
    taken = [values[0] for values in domains.values() if len(values) == 1]
    left = {
        name: values if len(values) == 1 else tuple(value for value in values if value not in taken)
        for name, values in domains.items()
    }
    offered = [value for values in left.values() for value in values]
    if len(set(taken)) < len(taken) or not all(left.values()) or len(set(offered)) < len(left):
        return None
    if len(set(offered)) > len(left):
        return left
    return {
        name: tuple(value for value in values if offered.count(value) == 1)[:1] or values
        for name, values in left.items()
    }
