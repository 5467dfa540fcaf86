"""The grammar of the wording `varied`, which composes a sentence from a frame and interchangeable parts.

A frame is a `Form` whose slots say which way round each clause stands, and so what the sentence means. A part
keeps the meaning of the place where it stands, so any choice of parts is faithful. data/varied/a.toml explains
the notation.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from concretize.core.files import read_toml
from concretize.core.seeds import Rng
from concretize.puzzles.narrator.english import capital
from concretize.puzzles.narrator.forms import (
    DATA,
    Deck,
    Form,
    forms,
    forms_in,
    opposite_slot,
    without_stray_commas,
)
from concretize.puzzles.narrator.style import Half

Tone = Literal["neutral", "formal", "casual", "past"]
TONES: tuple[Tone, ...] = get_args(Tone)

PART = re.compile(r"<([\w-]+)(?: (\w+))?>")
OPTIONS = re.compile(r"\[([^\]]*)\]")
SLOT = re.compile(r"\{(\w+)(?::([^}]+))?\}")
_MARK = re.compile(r"(formal|informal|casual|past|present): ")
_SENTENCE_BREAK = re.compile(r"(?<=[.?]) ")


@dataclass(frozen=True)
class Grammar:
    """The frames and parts of one half in one tone. A kind of sentence that has no frames keeps its plain forms."""

    half: Half
    tone: Tone
    forms: Mapping[str, tuple[Form, ...]]
    parts: Mapping[str, tuple[str, ...]]

    def expand(self, text: str, rng: Rng, fits: Callable[[str], bool] | None = None) -> str:
        """One construction: `text` with its choices made and its parts filled in. Slots stay open.

        `fits` says whether a part suits the clause that it takes.
        """

        def part(found: re.Match[str]) -> str:
            name, slot = found.groups()
            options = [bound(option, slot) for option in self.parts[name]] if slot else self.parts[name]
            while True:
                option = rng.choice(options)
                if not slot or fits is None or fits(option):
                    return self.expand(option, rng, fits)

        return PART.sub(part, OPTIONS.sub(lambda found: rng.choice(found[1].split("|")), text))

    def say(self, part: str, rng: Rng, **values: str) -> str:
        return fill(self.expand(f"<{part}>", rng), values)


@cache
def bound(part: str, slot: str) -> str:
    """Puts `slot` in the place of the part's {x}, and "~" before a clause whose negation the part states."""
    part = part.replace("{not_x", f"~{{{opposite_slot(slot)}")
    return part.replace("{x", f"{{{slot}").replace(" x>", f" {slot}>")


def fill(construction: str, values: Mapping[str, str]) -> str:
    """Fill the slots, and start every sentence after the first with a capital."""
    first, *rest = (
        SLOT.sub(lambda slot: values[slot[0][1:-1]], sentence)
        for sentence in _SENTENCE_BREAK.split(construction.replace("~", ""))
    )
    text = without_stray_commas(" ".join([first, *map(capital, rest)]))
    return text.replace(" at at least ", " at no less than ").replace(" at at most ", " at no more than ")


@cache
def grammar(half: Half, tone: Tone) -> Grammar:
    """Reads a half's grammar, without the texts that are marked for other tones."""
    marks = {tone, "past" if tone == "past" else "present", "formal" if tone == "formal" else "informal"}

    def in_tone(texts: list[str]) -> list[str]:
        marked = ((_MARK.match(text), text) for text in texts)
        return [text[mark.end() :] if mark else text for mark, text in marked if not mark or mark[1] in marks]

    tables = {
        table: {group: in_tone(texts) for group, texts in groups.items()}
        for table, groups in _read(half).items()
    }
    parts = {name: tuple(texts) for name, texts in tables.pop("parts").items()}
    return Grammar(half, tone, {**forms(half), **forms_in(tables)}, parts)


@cache
def _read(half: Half) -> dict[str, dict[str, list[str]]]:
    return read_toml(DATA / "varied" / f"{half}.toml")


@cache
def grammar_text(half: Half) -> str:
    """Every word that the grammar can put into a rule."""
    tables = _read(half)
    return " ".join(text for groups in tables.values() for texts in groups.values() for text in texts)


class GrammarDeck(Deck):
    """Draws frames as a deck does, and expands them."""

    def __init__(self, source: Grammar, rng: Rng) -> None:
        super().__init__(source.forms, rng)
        self.grammar = source

    def say(self, kind: str, **values: str) -> str:
        return fill(self.grammar.expand(self.draw(kind).text, self.rng), values)
