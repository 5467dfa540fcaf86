"""Runs `explain` for one model. Each prompt's numbers are journalled at once, so a stopped run continues."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import torch
from rich.console import Console
from rich.progress import track

from concretize.analysis.explain.influence import attribute, check_differentiable, context_length
from concretize.analysis.explain.prompt_tokens import TokenizedPrompt, closing, tokenize_prompt
from concretize.analysis.explain.regions import locate
from concretize.analysis.explain.traces import Trace
from concretize.core.errors import InputError, Unfinished
from concretize.core.records import Pair
from concretize.core.seeds import digest
from concretize.models.calls import Call, Reply, well_formed
from concretize.models.journal import Journal
from concretize.models.local import loader, weights
from concretize.models.progress import LOG_EVERY, say
from concretize.models.settings import Model
from concretize.puzzles.methods import METHODS


@dataclass(frozen=True)
class Job:
    pair: Pair
    method: str
    prompt: str

    @property
    def gold_answer(self) -> str:
        return METHODS[self.method].ideal_reply(self.pair)

    def __str__(self) -> str:
        return f"the {self.method} prompt of {self.pair.id!r}"


def _with_progress(jobs: Sequence[Job], name: str) -> Iterator[Job]:
    """A bar on a terminal, and a line now and then in a log."""
    console, said = Console(stderr=True), time.monotonic()
    live = console.is_interactive or console.is_jupyter
    for done, job in enumerate(track(jobs, "Prompts", console=console, transient=True) if live else jobs):
        if not live and time.monotonic() - said > LOG_EVERY:
            say(f"{done:,}/{len(jobs):,} prompts done for {name}")
            said = time.monotonic()
        yield job


class Tracer:
    """Computes one model's traces. Its weights are loaded only for prompts that are not in the journal."""

    def __init__(self, model: Model, journal: Journal, *, dtype: str | None, device_map: str | None) -> None:
        self.name, self.revision = model.name, model.revision
        self.weights = weights.fingerprint(model.address.name, model.revision)
        self._journal, self._dtype, self._device_map = journal, dtype, device_map

    def _missing(self, jobs: Sequence[Job]) -> list[Job]:
        """One job for each prompt that is still to do. The tellings of a template share their code's."""
        calls = {call.key: job for job in jobs if self._journal.find(call := self._call(job)) is None}
        return list(calls.values())

    def run(self, jobs: Sequence[Job]) -> None:
        if not (missing := self._missing(jobs)):
            return
        model, tokenizer = loader.load(
            self.name, dtype=self._dtype, device_map=self._device_map, revision=self.revision
        )
        check_differentiable(model, self.name)
        closed_by, context = closing(tokenizer), context_length(model)
        for job in missing:  # a prompt that cannot be explained is found before hours go into the others
            self._check(job, self._tokenized(job, tokenizer, closed_by), context)
        for job in _with_progress(missing, self.name):
            self._add(job, model, self._tokenized(job, tokenizer, closed_by))

    def traces(self, jobs: Sequence[Job]) -> Iterator[Trace]:
        for job in jobs:
            if reply := self._journal.find(self._call(job)):
                found, pair = json.loads(reply.text), job.pair
                regions, seams = locate(found["tokens"], pair, job.method)
                told = pair.difficulty if METHODS[job.method].shows_story else None
                yield Trace(
                    id=pair.id,
                    method=job.method,
                    model=self.name,
                    template_id=pair.cluster,
                    telling=None if told is None else "hard" if told.hard else "easy",
                    regions=regions,
                    seams=seams,
                    **found,
                )

    def _call(self, job: Job) -> Call:
        key = digest("explain", self.weights, self._dtype, job.prompt, job.gold_answer)
        return Call(key, messages=[], sampling={}, cap=0, seed=0)

    def _tokenized(self, job: Job, tokenizer: Any, closed_by: str) -> TokenizedPrompt:
        return tokenize_prompt(tokenizer, well_formed(job.prompt), job.gold_answer, closed_by)

    def _check(self, job: Job, tokenized: TokenizedPrompt, context: int | None) -> None:
        length = len(tokenized.prompt_ids) + len(tokenized.answer_ids)
        if context is not None and length > context:
            raise InputError(
                f"{job} has {length:,} tokens with its answer, and the context of {self.name} holds "
                f"{context:,}; leave the pair out, or use a model with a longer context"
            )
        try:
            locate(tokenized.tokens, job.pair, job.method)
        except LookupError:
            raise InputError(
                f"{job} is changed on its way into {self.name}; remove broken characters from the pair, or "
                "correct the model's chat template"
            ) from None

    def _add(self, job: Job, model: Any, tokenized: TokenizedPrompt) -> None:
        try:
            found = asdict(attribute(model, tokenized.prompt_ids, tokenized.answer_ids))
        except FloatingPointError as error:
            raise InputError(f"{job}: {error} in {self.name}; try --dtype float32") from None
        except torch.OutOfMemoryError:
            raise Unfinished(f"{job} ran out of GPU memory; free some, or pass --device-map auto") from None
        del found["scale"]
        self._journal.add(self._call(job), self.name, Reply(json.dumps(asdict(tokenized) | found)))
