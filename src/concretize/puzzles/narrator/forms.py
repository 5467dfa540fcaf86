"""Sentence forms, read from one file for each half, and a way to draw them with few repeats."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from concretize.core.files import read_toml
from concretize.core.seeds import Rng
from concretize.puzzles.narrator.settings import DATA
from concretize.puzzles.narrator.style import HALVES, Half

_SLOT = re.compile(r"\{(\w+)\}")
_CLOSED = re.compile(r"\{((?:not_)?[pqr])\}(?=[.;:]|, then )")
_STRAY_COMMA = re.compile(r",(?=[,.;:])")


@dataclass(frozen=True)
class Form:
    """A sentence with `slots`. A `denial` puts its clauses under a negation.

    Nothing that follows a `closed` slot could be taken for part of its clause, so "it is not true that" can
    go in front of that clause and govern nothing else.
    """

    text: str
    denial: bool
    slots: frozenset[str]
    closed: tuple[str, ...]

    def fill(self, values: Mapping[str, str]) -> str:
        return _STRAY_COMMA.sub("", self.text.format_map(values))


def _form(text: str, denial: bool) -> Form:
    slots = _SLOT.findall(text)
    closed = tuple(slot for slot in _CLOSED.findall(text) if slots.count(slot) == 1)
    return Form(text, denial, frozenset(slots), closed)


@cache
def forms(half: Half | None) -> dict[str, tuple[Form, ...]]:
    """Forms by kind, such as `pair` or `pair.conditionals`. With no half, those of both."""
    if half is None:
        a, b = map(forms, HALVES)
        return {kind: a[kind] + b[kind] for kind in a}
    found: dict[str, tuple[Form, ...]] = {}
    for table, groups in read_toml(DATA / "forms" / f"{half}.toml").items():
        for group, texts in groups.items():
            kind = table if group in ("plain", "denials") else f"{table}.{group}"
            found[kind] = found.get(kind, ()) + tuple(_form(text, group == "denials") for text in texts)
    return found


class Deck:
    """Draws forms at random, passing over those drawn lately."""

    def __init__(self, half: Half | None, rng: Rng) -> None:
        self.forms = forms(half)
        self.rng = rng
        self._piles: dict[str, list[Form]] = {}

    def draw(self, kind: str, fits: Callable[[Form], bool] | None = None) -> Form:
        if kind not in self._piles:
            self._piles[kind] = self.rng.shuffled(self.forms[kind])
        pile = self._piles[kind]
        index = next(index for index, form in enumerate(pile) if fits is None or fits(form))
        form = pile.pop(index)
        # A long pile takes it back near the bottom, so that a long story does not fall into a cycle.
        pile.insert(len(pile) - self.rng.below(len(pile) // 8 + 1), form)
        return form

    def say(self, kind: str, **values: str) -> str:
        return self.draw(kind).fill(values)
