"""`concretize run` as a function: build, evaluate and report, under one journal and one budget."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import aclosing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, cast, overload

from concretize.api.build import calls_left, finish, rejected_row, sample_prompt
from concretize.api.evaluate import EvalOptions, Models, conclude, evaluation_of, plan_of
from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report
from concretize.api.sets import UNFILTERED, is_sample, recipes_of
from concretize.core.errors import InputError
from concretize.core.files import PathLike, locked, write_json, write_jsonl
from concretize.core.records import Pair
from concretize.core.runs import JOURNAL, LOCK, earlier_manifest
from concretize.core.seeds import digest
from concretize.models.caller import Caller
from concretize.models.sync import run_blocking
from concretize.pipeline import evaluate as pipeline
from concretize.pipeline.build import Build
from concretize.pipeline.evaluate import Evaluation
from concretize.runs.results import Results
from concretize.runs.shards import read_shard

_log = logging.getLogger(__name__)


@overload
def run(models: Models, *, output: PathLike, dry_run: Literal[True], **options: Any) -> Plan: ...
@overload
def run(models: Models, *, output: PathLike, dry_run: Literal[False] = False, **options: Any) -> Report: ...
def run(models: Models, *, output: PathLike, dry_run: bool = False, **options: Any) -> Report | Plan:
    """Build pairs, evaluate `models` on them, and write the report, all in the folder `output`.

    It takes the options of `build` and of `evaluate`, and raises what they raise. With no family, size or
    templates it builds one set of each family. `n` counts the pairs of each set.

    Args:
        preset: `paper`, for the five sets of the paper's Table 1 with 500 pairs each.
        sets: For each set, the options of `build` in which it differs from the others.
        unfiltered: The pairs in the unfiltered sample that stands beside each hard set. By default up to 100.
    """
    folder = Path(output)
    asked = cast(
        EvalOptions, {key: options.pop(key) for key in EvalOptions.__annotations__ if key in options}
    )
    evaluation, shard = evaluation_of(models, asked), read_shard(asked.get("shard"))
    caller = Caller(folder / JOURNAL, asked.get("limits"), dry_run=dry_run)
    caller.check(*evaluation.models)
    jobs = {
        name: Build(caller, recipe, evaluation.prompts, shard, None if dry_run else folder / _record(name))
        for name, recipe in recipes_of(options).items()
    }
    sets = {name: {"recipe": job.identity(), "n": job.funnel.wanted} for name, job in jobs.items()}
    with nullcontext() if dry_run else locked(folder / LOCK, folder):
        may_displace = _refuse_other_sets(folder, sets, shard)
        if dry_run and any(job.recipe.models for job in jobs.values()):
            return run_blocking(_plan(caller, jobs, evaluation))
        made, results = run_blocking(_work(caller, jobs, evaluation, folder, may_displace))
        if dry_run:
            return plan_of(made.pairs, evaluation, caller.deferred)
        funnels = _save_funnels(folder, jobs, made)
        if results is None:
            finish(caller, list(jobs.values()), None)
            raise InputError(f"no pair was kept, so there is nothing to evaluate{_why(jobs)}")
        details = {"sets": sets, "funnels": funnels}
        return conclude(folder, caller, made.pairs, evaluation, results, shard=shard, details=details)


def _record(name: str) -> str:
    return f"search-{digest(name)[:8]}.jsonl"


def _why(jobs: Mapping[str, Build]) -> str:
    return next(
        (f": {job.funnel.bottleneck()}" for job in jobs.values() if job.funnel.tried), "; use fewer shards"
    )


def _refuse_other_sets(folder: Path, sets: Mapping[str, Any], shard: tuple[int, int] | None) -> bool:
    """Before a build is paid for. True if the folder's build left a story open, by a failed call or a cut-off
    reply, which may now be kept and push out the last pair.
    """
    earlier = earlier_manifest(folder, "eval")
    if earlier is None or "sets" not in earlier.details:
        return False
    for name, before in earlier.details["sets"].items():
        now = sets.get(name)
        if not now or now["recipe"] != before["recipe"] or now["n"] < before["n"] or shard != earlier.shard:
            raise InputError(
                f"{folder}: was made from other pairs (the set {name!r}); choose another folder with -o"
            )
    funnels = earlier.details["funnels"].values()
    return any(f["unfinished"] or any("cut off" in lost["reason"] for lost in f["rejected"]) for f in funnels)


@dataclass
class _Made:
    pairs: list[Pair] = field(default_factory=list)
    rejected: list[dict[str, Any]] = field(default_factory=list)


async def _collect(name: str, job: Build, first: asyncio.Future[Pair]) -> _Made:
    made = _Made()
    async with aclosing(job.outcomes()) as outcomes:
        async for outcome in outcomes:
            if outcome.kept:
                pair = Pair.model_validate(outcome.row)
                if not first.done():
                    first.set_result(pair)
                # The same story may be in the hard set too.
                apart = {"id": f"{pair.id}-{UNFILTERED}", "set": f"{pair.set_name} {UNFILTERED}"}
                made.pairs.append(pair.model_copy(update=apart) if is_sample(name) else pair)
            elif outcome.left != "deferred" and not is_sample(name):
                made.rejected.append(rejected_row(outcome))
    return made


async def _try_models(caller: Caller, evaluation: Evaluation, first: asyncio.Future[Pair]) -> None:
    """Makes each served model's first call as soon as there is a pair, so that a bad key stops the build too."""
    served = [model for model in evaluation.grid.models if not model.name.startswith(("batch/", "hf/"))]
    pair = await first
    calls = (pipeline.ask(caller, evaluation, pair, model, evaluation.grid.methods[0], 0) for model in served)
    caller.expect(len(served))
    await asyncio.gather(*calls, return_exceptions=True)


async def _work(
    caller: Caller, jobs: Mapping[str, Build], evaluation: Evaluation, folder: Path, may_displace: bool
) -> tuple[_Made, Results | None]:
    async with caller:
        first: asyncio.Future[Pair] = asyncio.Future()
        trial = asyncio.create_task(_try_models(caller, evaluation, first))
        if not any(job.recipe.models for job in jobs.values()):
            trial.cancel()
        to_evaluate = sum(job.funnel.wanted for job in jobs.values()) * evaluation.grid.calls_each
        with caller.forecasting(lambda: to_evaluate):
            parts = await asyncio.gather(*(_collect(name, job, first) for name, job in jobs.items()))
        first.cancel()
        await asyncio.wait([trial])
        made = _Made(
            _distinct([part.pairs for part in parts]), [row for part in parts for row in part.rejected]
        )
        for name, job in jobs.items():
            if job.recipe.models and job.funnel.tried:
                _log.warning("%s\n%s", name, job.funnel.text())
        short = any(
            job.gave_up or (caller.deferred and job.funnel.kept < job.funnel.wanted) for job in jobs.values()
        )
        if short or not made.pairs:
            return made, None
        pipeline.refuse_other_pairs(folder, made.pairs, may_go=may_displace)
        return made, await pipeline.evaluate(caller, made.pairs, evaluation)


def _distinct(sets: Sequence[list[Pair]]) -> list[Pair]:
    """Where two sets tell one template, the later one's id also names its set."""
    pairs: dict[str, Pair] = {}
    for pair in (pair for one in sets for pair in one):
        id = f"{pair.id}-{pair.set_name}" if pair.id in pairs else pair.id
        pairs[id] = pair.model_copy(update={"id": id})
    return list(pairs.values())


def _save_funnels(folder: Path, jobs: Mapping[str, Build], made: _Made) -> dict[str, Any]:
    funnels = {name: job.funnel.row() for name, job in jobs.items() if job.recipe.models and job.funnel.tried}
    if funnels:
        write_json(folder / "pairs.funnel.json", {"sets": funnels})
        write_jsonl(folder / "pairs.rejected.jsonl", made.rejected)
    return funnels


async def _plan(caller: Caller, jobs: Mapping[str, Build], evaluation: Evaluation) -> Plan:
    """The pairs are not all known yet, so no call of the evaluation is taken to be in the journal."""
    calls = 0
    notes: list[str] = []
    async with caller:
        for name, job in jobs.items():
            # An unfiltered sample is made of calls that its hard set makes anyway.
            count, more = (0, []) if is_sample(name) else await calls_left(job)
            calls, notes = calls + count, notes + more
    pairs = sum(job.funnel.wanted for job in jobs.values())
    evaluating = pairs * evaluation.grid.calls_each
    notes = [
        f"  {calls:,} or more to build, and up to {evaluating:,} to evaluate {pairs:,} pairs",
        *dict.fromkeys(notes),
    ]
    sets = {name: -(-job.funnel.wanted // job.recipe.tellings) for name, job in jobs.items()}
    return plan_for(sample_prompt(next(iter(jobs.values()))), calls + evaluating, sets, notes, exact=False)
