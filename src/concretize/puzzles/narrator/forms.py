"""Sentence forms, read from one file for each half, and a way to draw them with few repeats."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import floor
from pathlib import Path

from concretize.core.files import read_toml
from concretize.core.seeds import Rng, digest
from concretize.puzzles.narrator.style import HALVES, Half

DATA = Path(__file__).parent / "data"

_SLOT = re.compile(r"\{(\w+)\}")
_PART_WITH_SLOT = re.compile(r"<[\w-]+ (\w+)>")
_CLOSED = re.compile(r"\{((?:not_)?[pqr])\}(?=[.;:]|, then )")
_STRAY_COMMA = re.compile(r",(?=[,.;:])")
# These groups of a table are drawn together. Any other is a kind of its own, such as `pair.conditionals`.
_DRAWN_TOGETHER = ("plain", "denials", "contrasts")


@dataclass(frozen=True, eq=False)
class Form:
    """A sentence with slots, from the group `group` of the table `table`.

    `mentions` are the slots in the order of the text. Nothing that follows a `closed` slot could be taken for
    part of its clause, so "it is not true that" can go in front of that clause and govern nothing else.
    """

    text: str
    table: str
    group: str
    mentions: tuple[str, ...]
    slots: frozenset[str]
    closed: tuple[str, ...]

    @cached_property
    def id(self) -> str:
        return f"{self.table}-{digest(self.text)[:6]}"

    def fill(self, values: Mapping[str, str]) -> str:
        text = self.text.format_map(values)
        return without_stray_commas(text) if "," in text else text


def without_stray_commas(text: str) -> str:
    """Drops the comma that ends a long sum where other punctuation follows it."""
    return _STRAY_COMMA.sub("", text)


def opposite_slot(slot: str) -> str:
    return slot[4:] if slot.startswith("not_") else f"not_{slot}"


def form_from(text: str, table: str, group: str) -> Form:
    bare = _PART_WITH_SLOT.sub(r"{\1}", text)
    slots = _SLOT.findall(bare)
    closed = tuple(slot for slot in _CLOSED.findall(bare) if slots.count(slot) == 1)
    return Form(text, table, group, tuple(slots), frozenset(slots), closed)


def forms_in(tables: Mapping[str, Mapping[str, Sequence[str]]]) -> dict[str, tuple[Form, ...]]:
    found: dict[str, tuple[Form, ...]] = {}
    for table, groups in tables.items():
        for group, texts in groups.items():
            kind = table if group in _DRAWN_TOGETHER else f"{table}.{group}"
            found[kind] = found.get(kind, ()) + tuple(form_from(text, table, group) for text in texts)
    return found


@cache
def forms(half: Half | None) -> dict[str, tuple[Form, ...]]:
    """Forms by kind, such as `pair` or `pair.conditionals`. With no half, those of both."""
    if half is None:
        a, b = map(forms, HALVES)
        return {kind: a[kind] + b[kind] for kind in a}
    return forms_in(read_toml(DATA / "forms" / f"{half}.toml"))


class Deck:
    """Draws forms at random, passing over those drawn lately."""

    def __init__(self, source: Mapping[str, tuple[Form, ...]], rng: Rng) -> None:
        self.forms = source
        self.rng = rng
        self._piles: dict[str, list[Form]] = {}

    def draw(self, kind: str, fits: Callable[[Form], bool] | None = None) -> Form:
        if (pile := self._piles.get(kind)) is None:
            pile = self._piles[kind] = self.rng.shuffled(self.forms[kind])
        index = 0
        while fits and not fits(pile[index]):
            index += 1
        form = pile.pop(index)
        size = len(pile)
        # A long pile takes it back near the bottom, so that a long story does not fall into a cycle.
        pile.insert(size - floor(self.rng.random() * (size // 8 + 1)), form)
        return form

    def say(self, kind: str, **values: str) -> str:
        return self.draw(kind).fill(values)
