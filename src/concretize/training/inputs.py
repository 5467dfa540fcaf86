"""Everything that a config names apart from models, read and checked before any model loads."""

import re
from dataclasses import dataclass
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.records import Pair, Solution
from concretize.core.seeds import Rng, derive, digest
from concretize.data.texts import read_text_rows
from concretize.models.local.weights import fingerprint as weights_digest
from concretize.pipeline.backgrounds import Backgrounds
from concretize.puzzles.prompts import Prompts
from concretize.rewards.agreement import known_solution
from concretize.training.config import TrainConfig, Translators, Warmup
from concretize.training.data import Screen, Supply, fingerprint, read_held_out

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


@dataclass(frozen=True)
class Inputs:
    """A run's data.

    `supplies` has one entry for each stage. `left_out` counts training templates that were held-out ones.
    `solutions` has what the file of `puzzles` knows of each one's solution.
    """

    prompts: Prompts
    held_out: list[Pair]
    supplies: list[Supply]
    left_out: int
    puzzles: list[str]
    backgrounds: Backgrounds
    solutions: dict[str, Solution | None]

    def digest(self) -> str:
        pairs = [fingerprint(self.held_out), *(supply.digest() for supply in self.supplies)]
        return digest(pairs, self.prompts.digests(), self.puzzles, self.backgrounds.texts)[:16]

    def translation_request(self, pair: Pair, number: int) -> str:
        return self.prompts.translate(pair, self.backgrounds.pick(number, pair.id))

    def puzzle(self, number: int) -> str:
        return Rng("puzzle", number).choice(self.puzzles)


def read_inputs(config: TrainConfig) -> Inputs:
    prompts = Prompts.load(config.prompts)
    held_out = read_held_out(config.held_out)
    screen = Screen(held_out)
    sources = [stage.pairs for stage in config.curriculum] if isinstance(config, Warmup) else [config.pairs]
    # Streams differ with the command, so that reinforcement learning does not replay its warm start's stories.
    seeds = [derive(config.seed, type(config).__name__, number) for number in range(len(sources))]
    supplies = [Supply(one, screen, seed) for one, seed in zip(sources, seeds, strict=True)]
    dual = config if isinstance(config, Translators) else None
    rows = read_text_rows(dual.puzzles) if dual and dual.puzzles else []
    solutions = {text: known_solution(row.get("solution"), row.get("names")) for text, row in rows}
    backgrounds = Backgrounds.load(dual.backgrounds) if dual else Backgrounds(())
    return Inputs(
        prompts, held_out, supplies, screen.caught, [text for text, _ in rows], backgrounds, solutions
    )


def start_digest(config: TrainConfig) -> str | None:
    """A folder's weights may be trained again under the same name. A Hub model is known by its name."""
    name = config.model and located(config.model)
    return weights_digest(name, fetch=False)[:16] if name and Path(name).is_dir() else None


def located(model: str) -> str:
    """A Hub name, or a folder's full path, so that an adapter finds its base from anywhere."""
    name = model.removeprefix("hf/")
    if not Path(name).expanduser().is_dir() and not _HUB_NAME.fullmatch(name):
        raise InputError(
            f"model '{model}': is not a folder or a Hub repository; correct it, or train that model first"
        )
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name
