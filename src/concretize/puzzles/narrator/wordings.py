"""The wordings: ways to change a story's text that keep its logic. docs/extending.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from concretize.core.seeds import Rng
from concretize.puzzles.narrator.segments import Segment


@dataclass(frozen=True)
class Wording:
    """A way to change a story's text. One that needs more than these fields acts in the module named below.

    Attributes:
        forms: Replace the sentence forms of some kinds of rule, in the notation of data/forms/a.toml.
        reword: Gives new text for each run of prose in the finished story.
        by_default: Whether `--wording random`, `--search` and `diagnose` use it without its being named. Seeded
            output depends on which do, so a new wording leaves this off.
    """

    forms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reword: Callable[[Segment, Rng], str] | None = None
    by_default: bool = False


ALL_WORDINGS = {
    "conditionals": Wording(by_default=True),  # sentences.py
    "double-negation": Wording(by_default=True),  # sentences.py
    "negated-definitions": Wording(by_default=True),  # cast.py
    "aliases": Wording(by_default=True),  # sentences.py
    "dialogue": Wording(by_default=True),  # story.py
    "padding": Wording(by_default=True),  # story.py
    "distractors": Wording(by_default=True),  # story.py
    "symbols": Wording(by_default=True),  # story.py
    "typos": Wording(by_default=True),  # typos.py
    "shuffle": Wording(by_default=True),  # story.py
    "varied": Wording(),  # varied.py
}
WORDINGS = tuple(name for name, wording in ALL_WORDINGS.items() if wording.by_default)
