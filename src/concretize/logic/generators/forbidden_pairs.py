"""Templates of forbidden pairs: the `sat` and `int` families.

Algorithms 1 and 3 ask Z3 for a model and forbid a pair of its values until one model is left, so the answer
inherits Z3's bias. Here the answer is drawn first, uniformly, and each constraint forbids a pair of values
of some other solution, a rival. A rival satisfies every earlier constraint, so none can be repeated.

An atom is one value of one variable, and a set of atoms is a bitset. Rivals are sought near the answer: a
variable leaves its value only when a chosen atom forbids that value. For Booleans this is unit propagation,
with no backtracking, and for integers it is still complete.
"""

from functools import lru_cache
from math import floor

from concretize.core.seeds import Rng
from concretize.logic.generators.base import Draft, Schema, boolean_literal, irredundant
from concretize.logic.terms import Node

Pair = tuple[int, int]


class PairGenerator:
    def __init__(self, schema: Schema) -> None:
        self.atoms: list[tuple[str, bool | int]] = []
        self.literals: list[Node] = []
        self.owner: list[int] = []
        self.domains: list[range] = []
        for index, (sort, name) in enumerate(schema.variables):
            values = (False, True) if sort == "bool" else schema.values
            self.domains.append(range(len(self.atoms), len(self.atoms) + len(values)))
            self.atoms += [(name, value) for value in values]
            self.literals += [literal(sort, name, value) for value in values]
            self.owner += [index] * len(values)
        masks = [sum(1 << atom for atom in domain) for domain in self.domains]
        self.siblings = [masks[index] ^ (1 << atom) for atom, index in enumerate(self.owner)]
        # Later caches find a term sooner if it is the same object.
        self._term = lru_cache(1 << 13)(lambda a, b: ("not", ("and", self.literals[a], self.literals[b])))

    def draw(self, rng: Rng, minimal: bool) -> Draft:
        answer = [*map(rng.choice, self.domains)]
        pairs = rng.shuffled(self._forbid_rivals(answer, rng))
        pairs = [(a, b) if rng.random() < 0.5 else (b, a) for a, b in pairs]
        if minimal:
            pairs = irredundant(pairs, lambda rest: _Search(self, answer, rest).unique())
        constraints: list[Node] = [self._term(a, b) for a, b in pairs]
        return Draft(constraints, dict([self.atoms[atom] for atom in answer]))

    def _forbid_rivals(self, answer: list[int], rng: Rng) -> list[Pair]:
        search, pairs, random, owner = _Search(self, answer, []), [], rng.random, self.owner
        open_atoms, size = search.wrong_atoms(), len(answer)
        while open_atoms:
            place = floor(random() * len(open_atoms))
            moved = search.rival(open_atoms[place])
            if moved is None:
                search.impossible |= 1 << open_atoms.pop(place)
                continue
            # The pair is one of the rival's wrong atoms, and its atom for another variable.
            first = moved[floor(random() * len(moved))]
            other = (owner[first] + 1 + floor(random() * (size - 1))) % size
            second = answer[other]
            for atom in moved:
                if owner[atom] == other:
                    second = atom
            pairs.append((first, second))
            search.forbid(first, second)
        return pairs


class _Search:
    """Looks for solutions other than `answer`."""

    def __init__(self, space: PairGenerator, answer: list[int], pairs: list[Pair]) -> None:
        self.siblings = space.siblings
        self.answer = sum([1 << atom for atom in answer])
        self.excludes = list(space.siblings)
        self.impossible = 0
        for pair in pairs:
            self.forbid(*pair)

    def forbid(self, a: int, b: int) -> None:
        self.excludes[a] |= 1 << b
        self.excludes[b] |= 1 << a

    def wrong_atoms(self) -> list[int]:
        return [atom for atom in range(len(self.excludes)) if not self.answer >> atom & 1]

    def unique(self) -> bool:
        for atom in self.wrong_atoms():
            if self.rival(atom) is not None:
                return False
            self.impossible |= 1 << atom
        return True

    def rival(self, atom: int) -> tuple[int, ...] | None:
        """The atoms in which some solution that holds `atom` differs from the answer."""
        return self._settle((atom,), self.impossible | self.excludes[atom], self.siblings[atom])

    def _settle(self, moved: tuple[int, ...], excluded: int, settled: int) -> tuple[int, ...] | None:
        displaced = excluded & self.answer & ~settled
        if not displaced:
            return moved
        siblings = self.siblings
        options = siblings[displaced.bit_length() - 1] & ~excluded
        while options:
            atom = options.bit_length() - 1
            if found := self._settle(
                (*moved, atom), excluded | self.excludes[atom], settled | siblings[atom]
            ):
                return found
            options ^= 1 << atom
        return None


def literal(sort: str, name: str, value: bool | int) -> Node:
    return boolean_literal(name, value) if sort == "bool" else ("==", ("int", name), value)
