"""The `typos` wording: slips of the hand in words that carry no logic.

A word is safe from them if a rule's form uses it, if it tells a fact from its opposite, if it is a number, a
name or short, or if it starts like a negation. A slip keeps the first and last letters and never makes another
word of the same story.
"""

import re
from collections.abc import Iterable
from functools import cache

from concretize.core.seeds import Rng
from concretize.puzzles.narrator.cast import Cast
from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import NUMBER_WORDS
from concretize.puzzles.narrator.forms import forms
from concretize.puzzles.narrator.grammar import grammar_text
from concretize.puzzles.narrator.segments import Passage
from concretize.puzzles.narrator.style import HALVES

_WORD = re.compile(r"(?<![\w'-])(?!un|non|dis)[a-z]{5,}(?![\w'-])")
_SHARE = 4
_FILLER = ("padding", "interlude", "dialogue", "player")
_BUILT_BY_CODE = (
    "absolute anything between cannot count difference divided equal every exactly except fewer least minus "
    "negative neither never nobody nothing number numbered product remainder result rounded score several "
    "subtract times twice value whether without"
)


@cache
def _logic_words(varied: bool) -> frozenset[str]:
    texts = [
        form.text for kind, group in forms(None).items() if not kind.startswith(_FILLER) for form in group
    ]
    texts += map(grammar_text, HALVES) if varied else ()
    return NUMBER_WORDS | _words(" ".join([*texts, _BUILT_BY_CODE]))


def _slip(word: str, rng: Rng) -> str:
    at = rng.between(1, len(word) - 3)
    how = rng.below(3 if len(word) > 6 else 2)
    if how == 0 and word[at] != word[at + 1]:
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return word[:at] + word[at + 1 :] if how == 2 else word[:at] + word[at] + word[at:]


def _contrasting_words(cast: Cast) -> set[str]:
    """The words by which a fact differs from its opposite."""
    claims = [claim for fact in cast.facts.values() for claim in fact]
    return {word for claim in claims for word in _words(claim.yes) ^ _words(claim.no)}


def _values_and_relations(cast: Cast) -> set[str]:
    """The values of enumerations, and the words by which a grid's places and relations are known."""
    texts = list(cast.values.values())
    if cast.grid:
        texts.append(cast.grid.grid.model_dump_json(exclude={"attributes"}))
    return _words(" ".join(texts))


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]+", text.lower()))


def with_typos(story: Passage, context: Context, definitions: Iterable[str]) -> Passage:
    """One in four of the words that may have a slip gets one, and at least one in each rule that has any."""
    rng = context.stream("typos")
    safe = (
        _logic_words(context.grammar is not None)
        | _contrasting_words(context.cast)
        | _values_and_relations(context.cast)
    )
    taken = safe | _words(" ".join([*(piece.text for piece in story), *definitions]))

    def mistyped(text: str) -> str:
        words = [word for word in _WORD.finditer(text) if word[0] not in safe]
        chosen = rng.sample(words, -(-len(words) // _SHARE))
        for word in sorted(chosen, key=lambda word: -word.start()):
            if (slip := _slip(word[0], rng)) not in taken:
                text = text[: word.start()] + slip + text[word.end() :]
        return text

    return [piece if piece.kind == "symbols" else piece.reworded(mistyped(piece.text)) for piece in story]
