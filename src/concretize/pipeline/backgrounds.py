"""The scenes that a translator sets its stories in."""

from dataclasses import dataclass
from importlib import resources

from concretize.core.files import PathLike
from concretize.core.seeds import Rng
from concretize.data.texts import read_texts

MAX_BACKGROUNDS = 20_000
# A background is paid for in every translator's prompt, and its opening is enough to set a scene.
MAX_CHARACTERS = 3_000


def _opening(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    start = text[:MAX_CHARACTERS]
    end = max(start.rfind(mark) for mark in ".!?\n\u3002")
    return start[: end + 1].rstrip() if end > MAX_CHARACTERS // 2 else start


@dataclass(frozen=True)
class Backgrounds:
    texts: tuple[str, ...]

    @classmethod
    def load(cls, source: PathLike | None = None) -> "Backgrounds":
        """A user's texts, or the built-in ones."""
        if source is None:
            built_in = resources.files(__package__) / "backgrounds.txt"
            return cls(tuple(built_in.read_text(encoding="utf-8").splitlines()))
        return cls(tuple(map(_opening, read_texts(source, MAX_BACKGROUNDS))))

    def pick(self, seed: int, template_id: str, telling: int = 0) -> str:
        """The tellings of one template get different backgrounds while there are enough."""
        first = Rng("background", seed, template_id).below(len(self.texts))
        return self.texts[(first + telling) % len(self.texts)]
