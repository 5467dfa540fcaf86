"""The wordings: ways to change a story's text that keep its logic. docs/extending.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from concretize.core.seeds import Rng
from concretize.puzzles.narrator.segments import Segment


@dataclass(frozen=True)
class Wording:
    """`forms` replace the sentence forms of some kinds of rule, in the notation of data/forms/a.toml.

    `reword` gives new text for each run of prose in the finished story. A wording that needs more than these two
    acts in the module that its line below names.
    """

    forms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reword: Callable[[Segment, Rng], str] | None = None


ALL_WORDINGS = {
    "conditionals": Wording(),  # sentences.py
    "double-negation": Wording(),  # sentences.py
    "negated-definitions": Wording(),  # cast.py
    "aliases": Wording(),  # sentences.py
    "dialogue": Wording(),  # story.py
    "padding": Wording(),  # story.py
    "distractors": Wording(),  # story.py
    "symbols": Wording(),  # story.py
    "typos": Wording(),  # typos.py
    "shuffle": Wording(),  # story.py
    "varied": Wording(),  # varied.py
}
# What `--wording random`, `--search` and `diagnose` draw on. Seeded output depends on it, so any wording after
# these is used only when it is named.
WORDINGS = tuple(ALL_WORDINGS)[:10]
