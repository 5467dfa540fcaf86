"""What every step of telling one story needs."""

from collections.abc import Mapping
from dataclasses import dataclass

from concretize.logic.problem import Problem, Range
from concretize.puzzles.narrator.cast import Cast
from concretize.puzzles.narrator.forms import Deck, forms
from concretize.puzzles.narrator.grammar import Grammar, GrammarDeck
from concretize.puzzles.narrator.settings import Setting
from concretize.puzzles.narrator.streams import Streams
from concretize.puzzles.narrator.style import Style


@dataclass(slots=True)
class Context:
    """One story's problem, words, style and random streams. It has a `grammar` under the wording `varied`."""

    problem: Problem
    setting: Setting
    cast: Cast
    bounds: Mapping[str, Range]
    style: Style
    stream: Streams
    grammar: Grammar | None = None

    def deck(self, decision: str) -> Deck:
        rng = self.stream(decision)
        return GrammarDeck(self.grammar, rng) if self.grammar else Deck(forms(self.style.half), rng)
