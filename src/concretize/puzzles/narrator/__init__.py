"""The built-in writer of puzzles, which needs no model and is faithful by construction.

A constraint becomes one or more rules (`rules`), each variable gets a part in a setting (`casting`), each
rule is poured into a sentence form (`sentences`), and the sentences are laid out as a story (`story`).
"""

from concretize.puzzles.narrator.style import ALL_WORDINGS, WORDINGS, Style
from concretize.puzzles.narrator.tell import narrate

__all__ = ["ALL_WORDINGS", "WORDINGS", "Style", "narrate"]
