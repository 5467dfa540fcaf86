"""The narrator's switches."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from concretize.core.errors import InputError
from concretize.puzzles.narrator.wordings import ALL_WORDINGS

Half = Literal["a", "b"]
HALVES: tuple[Half, ...] = ("a", "b")


@dataclass(frozen=True)
class Style:
    """How to tell a template. No style changes its logic or its answer key.

    `wordings` are kept in the order of `ALL_WORDINGS`. `half` keeps to one of two disjoint halves of the settings
    and sentence forms. `settings` are files, or folders of files, that join the built-in settings, and
    `setting` names the one to use. `vocabulary` is a file of the user's phrases, which takes a setting's place.
    """

    wordings: tuple[str, ...] = ()
    half: Half | None = None
    settings: tuple[Path, ...] = ()
    setting: str | None = None
    vocabulary: Path | None = None

    def __post_init__(self) -> None:
        for wording in self.wordings:
            if wording not in ALL_WORDINGS:
                raise InputError(f"{wording!r} is not a wording; choose from {', '.join(ALL_WORDINGS)}")
        if self.half not in (None, *HALVES):
            raise InputError(f"{self.half!r} is not a half of the narrator; choose a or b")
        if self.vocabulary and (self.setting or self.settings):
            raise InputError(
                "a vocabulary takes the place of a setting; drop one, or put the scene in the vocabulary"
            )
        object.__setattr__(self, "vocabulary", Path(self.vocabulary) if self.vocabulary else None)
        object.__setattr__(self, "wordings", tuple(name for name in ALL_WORDINGS if name in self.wordings))
        object.__setattr__(self, "settings", tuple(map(Path, self.settings)))
