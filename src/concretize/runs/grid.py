"""Asks a grid of models, methods and samples about some items."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar, cast

from concretize.core.errors import InputError
from concretize.core.options import listed
from concretize.core.records import Answered
from concretize.core.runs import Manifest
from concretize.models.caller import Caller
from concretize.models.calls import CallDeferred, CallFailed, Reply
from concretize.models.concurrency import in_order
from concretize.models.labels import labelled
from concretize.models.settings import Model, ModelLike, as_model
from concretize.runs.results import Results

T = TypeVar("T")
Models = ModelLike | Sequence[ModelLike]


def models_to_measure(models: Models) -> tuple[Model, ...]:
    """One model or several, each at temperature 0 unless it has its own."""
    several = isinstance(models, Iterable) and not isinstance(models, str | Model)
    return tuple(as_model(model, temperature=0) for model in cast(Any, models if several else [models]))


def result_fields(reply: Reply, grade: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a result: those of the call itself, and those of its `grade`."""
    return {
        "reply": reply.text,
        "reasoning": reply.reasoning or None,
        "finish_reason": reply.finish_reason,
        "prompt_tokens": reply.prompt_tokens,
        "completion_tokens": reply.completion_tokens,
        "reasoning_tokens": reply.reasoning_tokens,
        "tokens_estimated": reply.estimated or None,
        "cost": reply.cost,
        **grade,
        "note": reply.note or grade.get("note"),
    }


def read_methods(given: str | Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """The methods named in a list, or in a text that joins them with commas."""
    names = listed(given)
    if not names or not set(names) <= set(known):
        raise InputError(f"--methods {','.join(names)!r}: choose from {', '.join(known)}, joined by commas")
    return names


def in_turn(groups: Sequence[str]) -> list[int]:
    """The index of the first item of every group, then of the second of each, and so on.

    A run that takes its items in this order and stops early has some of each group.
    """
    counters = {name: count() for name in groups}
    ranks = [next(counters[name]) for name in groups]
    return sorted(range(len(groups)), key=ranks.__getitem__)


@dataclass(frozen=True)
class Grid:
    """Every item is put to each model, by each method, `samples` times.

    Models that share a name are labelled by the settings in which they differ.
    """

    models: tuple[Model, ...]
    methods: tuple[str, ...]
    samples: int = 1

    def __post_init__(self) -> None:
        if not self.models:
            raise InputError("no model was named; give --model, such as --model openai/gpt-6-luna")
        object.__setattr__(self, "models", labelled(self.models))

    @property
    def calls_each(self) -> int:
        return len(self.models) * len(self.methods) * self.samples

    def manifest(self, caller: Caller, kind: str, prompts: Mapping[str, str], **fields: Any) -> Manifest:
        fields.setdefault("pending", caller.deferred)
        return Manifest(
            kind=kind,
            models=[caller.use(model) for model in self.models],
            methods=list(self.methods),
            samples=self.samples,
            prompts={method: prompts[method] for method in self.methods if method in prompts},
            **fields,
        )

    async def ask_all(
        self,
        caller: Caller,
        items: Sequence[tuple[str, T]],
        answer: Callable[[T, Model, str, int], Awaitable[dict[str, Any]]],
        results: Results,
        about: Callable[[T], dict[str, Any]] = lambda _: {},
    ) -> None:
        """Make every call for `items`, which come with their ids, and add a row for each to `results`.

        `answer` makes one call and returns its row's fields. `about` returns the fields that an item's rows have
        even when the call fails.
        """

        async def work(call: tuple[str, T, Model, str, int]) -> None:
            id, item, model, method, sample = call
            try:
                fields = await answer(item, model, method, sample)
            except CallFailed as error:
                fields = {"status": "error", "reply": "", "note": str(error)}
            except CallDeferred:
                return
            fields = {name: value for name, value in (about(item) | fields).items() if value is not None}
            results.add(Answered(id=id, model=model.key, method=method, sample=sample, **fields))

        calls = (
            (id, item, model, method, sample)
            for id, item in items
            for sample in range(self.samples)
            for method in self.methods
            for model in self.models
        )
        caller.expect(len(items) * self.calls_each)
        async with aclosing(in_order(calls, work, 2 * caller.limits.concurrency * len(self.models))) as done:
            async for _ in done:
                pass
