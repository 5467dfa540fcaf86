"""The `verifiers` environment `concretize-env`. It is a package of its own because `verifiers` loads no submodule.

Each task is one turn of plain chat, so `NullHarness` is exported too: without it the model would get a shell.
"""

import asyncio
from collections.abc import Iterator
from typing import Literal

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarness

from concretize.core.errors import InputError
from concretize.export.task_rows import reward, task_row
from concretize.integrations.pair_source import chosen_pairs
from concretize.puzzles.methods import NATURAL, Z3, method_named
from concretize.puzzles.prompts import Prompts

__all__ = ["ConcretizeTaskset", "NullHarness"]

_NAME = "concretize-env"


class PairData(vf.TaskData):  # type: ignore[misc]
    method: str
    pair: str


class PairTask(vf.Task[PairData]):  # type: ignore[misc]
    @vf.reward(weight=1.0)  # type: ignore[untyped-decorator]
    async def correct(self, trace: vf.Trace) -> float:
        row = {"method": self.data.method, "pair": self.data.pair}
        finish_reason = "length" if trace.is_truncated else "stop"
        return await asyncio.to_thread(reward, row, trace.last_reply, finish_reason)


class ConcretizeConfig(vf.TasksetConfig):  # type: ignore[misc]
    reward: Literal["answer", "abstraction"] | None = None
    """`answer` (the default) pays for solving the story, and `abstraction` for writing it as Z3 code."""
    method: str | None = None
    """In place of `reward`: any method of `concretize eval`. All that it asks for must be right."""
    pairs: str | None = None
    """A file of pairs. Without one, the narrator tells new ones."""
    n: int | None = None
    """How many pairs. By default 100, or all of the file's."""
    family: str | None = None
    size: str | None = None
    seed: int | None = None
    wording: str | None = None
    min_dead_ends: int | None = None
    half: str | None = None
    prompts: str | None = None
    """A folder of prompts that replace the built-in ones."""


class ConcretizeTaskset(vf.Taskset[PairTask, ConcretizeConfig]):  # type: ignore[misc]
    def load(self) -> Iterator[PairTask]:
        config = self.config
        if config.reward and config.method:
            raise InputError(f"{_NAME}: 'reward' and 'method' do not go together; drop one")
        usual = Z3 if config.reward == "abstraction" else NATURAL
        method, prompts = method_named(config.method or usual.name), Prompts.load(config.prompts)
        options = config.model_dump(include={"family", "size", "seed", "half", "min_dead_ends"})
        for pair in chosen_pairs(_NAME, config.pairs, config.n, wordings=config.wording, **options):
            row = task_row(pair, method.name, prompts)
            del row["answer"]
            yield PairTask(PairData(**row), config.task)
