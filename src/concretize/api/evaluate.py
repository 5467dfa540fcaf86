"""`concretize eval` as a function."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError
from concretize.core.files import PathLike, locked
from concretize.core.records import METHODS, Pair
from concretize.core.runs import JOURNAL, LOCK, earlier_manifest
from concretize.data.pairs import read_pairs
from concretize.models.caller import Caller
from concretize.models.settings import Limits, Model, as_model
from concretize.models.sync import run_blocking
from concretize.pipeline import evaluate as pipeline
from concretize.pipeline.evaluate import Evaluation
from concretize.puzzles.prompts import Prompts
from concretize.report.text import counted
from concretize.runs.grid import Grid, read_methods
from concretize.runs.results import Results
from concretize.runs.shards import Shard, read_shard

Pairs = PathLike | Iterable[Pair]
Models = str | Model | Sequence[str | Model]


class EvalOptions(TypedDict, total=False):
    methods: str | Sequence[str]
    samples: int
    judge: str | Model | None
    prompts: PathLike | None
    shard: str | None
    limits: Limits | None


@overload
def evaluate(
    pairs: Pairs, models: Models, *, output: PathLike, dry_run: Literal[True], **options: Unpack[EvalOptions]
) -> Plan: ...
@overload
def evaluate(
    pairs: Pairs,
    models: Models,
    *,
    output: PathLike,
    dry_run: Literal[False] = False,
    **options: Unpack[EvalOptions],
) -> Report: ...
def evaluate(
    pairs: Pairs, models: Models, *, output: PathLike, dry_run: bool = False, **options: Unpack[EvalOptions]
) -> Report | Plan:
    """Put each pair to each model by each method, grade the replies, and write the report.

    Args:
        pairs: A file of pairs, or `Pair`s.
        models: One or more names or `Model`s. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it, and may add models, methods or pairs.
        dry_run: Return a `Plan`, and call and write nothing.
        methods: Of `formal`, `natural`, `abstract` and `z3`. By default all four.
        samples: Replies for each pair and method. By default 1.
        judge: A model that labels why `formal` and `natural` answers were wrong.
        prompts: A folder of files, such as `natural.txt`, that replace built-in prompts.
        shard: `I/N`, to do one part of the pairs. `write_report` merges the parts.
        limits: Concurrency, retries and budgets.

    Raises:
        InputError: For bad input, or a folder that was made from other pairs.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    if unknown := sorted(options.keys() - EvalOptions.__annotations__.keys()):
        raise InputError(f"'{unknown[0]}' is not an option of evaluate; a model's settings go in a Model")
    run, evaluation, shard = Path(output), evaluation_of(models, options), read_shard(options.get("shard"))
    chosen = _share(read_pairs(pairs), shard)
    caller = Caller(run / JOURNAL, options.get("limits"), dry_run=dry_run)
    caller.check(*evaluation.models)

    async def work() -> Results:
        async with caller:
            return await pipeline.evaluate(caller, chosen, evaluation)

    with nullcontext() if dry_run else locked(run / LOCK, run):
        earlier_manifest(run, "eval")
        pipeline.refuse_other_pairs(run, chosen)
        results = run_blocking(work())
        if dry_run:
            return plan_of(chosen, evaluation, caller.deferred)
        return conclude(run, caller, chosen, evaluation, results, shard=shard)


def evaluation_of(models: Models, options: EvalOptions) -> Evaluation:
    listed = [models] if isinstance(models, str | os.PathLike | Model) else models
    grid = Grid(
        tuple(as_model(model, temperature=0) for model in listed),
        read_methods(options.get("methods", METHODS), METHODS),
        options.get("samples", 1),
    )
    judge = options.get("judge")
    return Evaluation(
        grid, Prompts.load(options.get("prompts")), as_model(judge, temperature=0) if judge else None
    )


def _share(pairs: list[Pair], shard: Shard | None) -> list[Pair]:
    if shard is None:
        return pairs
    if shard.of > len(pairs):
        raise InputError(
            f"--shard: there are only {len(pairs)} pairs for {shard.of} shards; use fewer shards"
        )
    return list(shard.share(pairs))


def plan_of(pairs: Sequence[Pair], evaluation: Evaluation, calls: int) -> Plan:
    grid = evaluation.grid
    sizes = {
        "pair": len(pairs),
        "model": len(grid.models),
        "method": len(grid.methods),
        "sample": grid.samples,
    }
    factors = " x ".join(counted(size, noun) for noun, size in sizes.items())
    notes = [f"  of {len(pairs) * grid.calls_each:,} ({factors}); the rest are in the journal or are repeats"]
    if calls >= len(pairs) * grid.calls_each:
        notes = [f"  {factors}"]
    if evaluation.judge:
        notes.append("  and one call to the judge for each wrong answer on formal or natural")
    sets = Counter(name for name, _ in dict.fromkeys((pair.set_name, pair.cluster) for pair in pairs))
    method = next((method for method in grid.methods if method != "formal"), "formal")
    return plan_for(evaluation.prompts.solve(pairs[0], method), calls, sets, notes)


def conclude(
    run: Path, caller: Caller, pairs: Sequence[Pair], evaluation: Evaluation, results: Results, **fields: Any
) -> Report:
    """Save and report what there is, then raise if that is not all. `fields` go in the manifest."""
    if not results:
        caller.finish()
    now = evaluation.grid.manifest(caller, "eval", evaluation.prompts.digests(), **fields)
    pipeline.save(run, pairs, results, now, earlier_manifest(run, "eval"))
    report = write_report(run)
    caller.finish(report)
    return report
