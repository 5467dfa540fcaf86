"""The pairs of a run: those held out, and an endless supply for training that never repeats one of them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from concretize.core.errors import InputError
from concretize.core.records import Pair, Template
from concretize.core.seeds import Rng, derive, digest
from concretize.data.pairs import read_pairs
from concretize.logic.generate import Spec, take, templates
from concretize.logic.matching.index import Index
from concretize.logic.printer import to_code
from concretize.logic.problem import Problem, ranges
from concretize.logic.reader import read_code
from concretize.puzzles.narrator import Style, narrate
from concretize.training.config import Source

# Generated sets that name no seed. Held-out ones are those of `concretize build` with its default seed.
_HELD_OUT_SEED = 0
_TRAINING_SEED = 1


@dataclass(frozen=True)
class _StorySource:
    template: Template
    style: Style | None

    def told(self, seed: int, telling: int) -> Pair:
        if isinstance(self.template, Pair):
            return self.template
        template = (
            _reordered(self.template, Rng(seed, self.template.id, telling)) if telling else self.template
        )
        return narrate(template, self.style or Style(), seed=seed, telling=telling)


def _reordered(template: Template, rng: Rng) -> Template:
    """With its rules in a new order, so that a model cannot recite a template that it has met before."""
    problem = read_code(template.code)
    start = len(ranges(problem))
    constraints = (*problem.constraints[:start], *rng.shuffled(problem.constraints[start:]))
    return template.model_copy(update={"code": to_code(Problem(problem.variables, constraints))})


def _style(source: Source) -> Style | None:
    return None if source.file else Style(source.wordings, source.half, source.settings, source.setting)


def _spec(source: Source) -> Spec:
    return Spec(family=source.family, size=source.size, minimal=source.minimal)


def read_held_out(sources: Sequence[Source]) -> list[Pair]:
    """With several sources, each pair's id starts with the number of its source, so that none collide."""
    pairs = []
    for number, source in enumerate(sources, start=1):
        seed = _HELD_OUT_SEED if source.seed is None else source.seed
        found = (
            read_pairs(source.file)[: source.n] if source.file else take(_spec(source), seed, source.n or 1)
        )
        for template in found:
            pair = _StorySource(template, _style(source)).told(seed, 0)
            renamed = {"id": f"{number}/{pair.id}", "template_id": pair.cluster}
            pairs.append(pair.model_copy(update=renamed) if len(sources) > 1 else pair)
    return pairs


class Screen:
    """Finds the templates that are held-out ones under some renaming."""

    def __init__(self, held_out: Sequence[Pair]) -> None:
        self._index = Index[str]()
        for pair in held_out:
            self._index.add(pair.code, pair.id)
        self._verdicts: dict[str, bool] = {}
        self._empty = not held_out

    def finds(self, code: str) -> bool:
        return not self._empty and self._index.find(code) is not None

    def holds(self, code: str) -> bool:
        """As `finds`, for a template of the training set, which is counted."""
        if code not in self._verdicts:
            self._verdicts[code] = self.finds(code)
        return self._verdicts[code]

    @property
    def caught(self) -> int:
        return sum(self._verdicts.values())


@functools.lru_cache(maxsize=4)
def _generated(spec: Spec, seed: int, n: int) -> list[Template]:
    """Up to `n`, since a small size may have fewer."""
    return list(islice(templates(spec, seed), n))


class Supply:
    """Training pairs by number. Each pass over the templates has its own order, and its own tellings."""

    def __init__(self, sources: Sequence[Source], screen: Screen, seed: int) -> None:
        self._seed, self.screen = seed, screen
        self._entries = [entry for source in sources for entry in self._screened(source, screen)]
        self._order: tuple[int, list[_StorySource]] = (-1, [])

    @staticmethod
    def _screened(source: Source, screen: Screen) -> list[_StorySource]:
        seed = _TRAINING_SEED if source.seed is None else source.seed
        found = (
            read_pairs(source.file)[: source.n] if source.file else _generated(_spec(source), seed, source.n)
        )
        style = _style(source)
        entries = [_StorySource(template, style) for template in found if not screen.holds(template.code)]
        if not entries:
            raise InputError(
                f"{source.file or 'pairs'}: every template is a held-out one under some renaming; "
                "hold out fewer, or train on other templates or a larger size"
            )
        entries[0].told(
            seed, 0
        )  # refuses a bad wording or setting now, rather than in the middle of training
        return entries

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, number: int) -> Pair:
        epoch, place = divmod(number, len(self._entries))
        if self._order[0] != epoch:
            self._order = (epoch, Rng(self._seed, "order", epoch).shuffled(self._entries))
        return self._order[1][place].told(derive(self._seed, "story") % 2**31, epoch)

    def digest(self) -> str:
        return fingerprint([entry.template for entry in self._entries])


def fingerprint(records: Sequence[Template]) -> str:
    return digest(
        [(one.code, getattr(one, "content", ""), getattr(one, "definitions", "")) for one in records]
    )


def opening(pair: Pair) -> str:
    """A background for a pair that has none of its own: the first sentence of its story."""
    background = pair.made.background if pair.made else None
    return background or pair.content.strip().partition("\n")[0].partition(". ")[0][:200]
