"""The built-in writer of puzzles, which needs no model and is faithful by construction.

A constraint becomes one or more rules (`rules`), each variable gets words from a setting or a vocabulary
(`cast`), each rule fills a sentence form (`sentences`), and the sentences are laid out as a story (`story`).
"""

from concretize.puzzles.narrator.as_told import SpanForm, code_as_told, forms_of, rules_as_told
from concretize.puzzles.narrator.style import Style
from concretize.puzzles.narrator.tell import narrate, narrate_row
from concretize.puzzles.narrator.wordings import ALL_WORDINGS, WORDINGS, Wording

__all__ = [
    "ALL_WORDINGS",
    "WORDINGS",
    "SpanForm",
    "Style",
    "Wording",
    "code_as_told",
    "forms_of",
    "narrate",
    "narrate_row",
    "rules_as_told",
]
