"""`concretize run` as a function: build, evaluate and report, under one journal and one budget."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal, Unpack, overload

from concretize.api.build import finish, rejected_row, warn_about
from concretize.api.evaluate import conclude, evaluation_of, plan_of
from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report
from concretize.api.sets import UNFILTERED, is_sample, recipes_of
from concretize.core.errors import InputError
from concretize.core.files import PathLike, write_json, write_jsonl
from concretize.core.options import checked, documents
from concretize.core.records import Pair
from concretize.core.seeds import digest
from concretize.data.pairs import PackedPairs
from concretize.models.caller import Caller
from concretize.pipeline import evaluate as pipeline
from concretize.pipeline.build import Build
from concretize.pipeline.dry_run import calls_left, sample_pairs, sample_prompt
from concretize.pipeline.evaluate import Evaluation
from concretize.pipeline.options import RunOptions
from concretize.puzzles.prompts import user
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Models
from concretize.runs.results import Results
from concretize.runs.shards import read_shard

_FUNNELS = "pairs.funnel.json"
_log = logging.getLogger(__name__)


@overload
def run(
    models: Models, *, output: PathLike, dry_run: Literal[True], **options: Unpack[RunOptions]
) -> Plan: ...
@overload
def run(
    models: Models, *, output: PathLike, dry_run: Literal[False] = False, **options: Unpack[RunOptions]
) -> Report: ...
@documents(RunOptions)
def run(
    models: Models, *, output: PathLike, dry_run: bool = False, **options: Unpack[RunOptions]
) -> Report | Plan:
    """Build pairs, evaluate `models` on them, and write the report. It raises what `build` and `evaluate` raise.

    With no preset, sets, family, size or templates it builds one set of each of the paper's families.

    Args:
        models: One or more names, `Model`s or functions. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it.
        dry_run: Return a `Plan`, and call and write nothing.
        {options}
    """
    given, options = options, checked(RunOptions, options, "run")
    evaluation, shard = evaluation_of(models, options), read_shard(options["shard"])
    recipes = recipes_of(options, {name for name, value in given.items() if value is not None})
    warn_about(recipes.values())
    builders = [model for recipe in recipes.values() for model in recipe.models]
    folder = RunFolder(output, "eval", (*evaluation.models, *builders), options["limits"], dry_run=dry_run)
    jobs = {
        name: Build(
            folder.caller, recipe, evaluation.prompts, shard, None if dry_run else folder / _search_log(name)
        )
        for name, recipe in recipes.items()
    }
    evaluation.check(pair for job in jobs.values() for pair in sample_pairs(job))
    sets = {name: {"recipe": job.identity(), "n": job.funnel.wanted} for name, job in jobs.items()}
    with folder:
        may_replace_pairs = _refuse_other_sets(folder, sets, shard)
        if builders and (folder / _FUNNELS).exists() and not folder.journalled():
            raise folder.journal_missing("pairs that models helped to build")
        if dry_run and builders:
            return folder.call(lambda: _plan(folder.caller, jobs, evaluation))
        made, results = folder.call(lambda: _work(folder, jobs, evaluation, may_replace_pairs))
        if dry_run:
            return plan_of(made.pairs, evaluation, folder.caller)
        funnels = _save_funnels(folder, jobs, made)
        if results is None:
            finish(folder.caller, list(jobs.values()), None)
            raise InputError(f"no pair was kept, so there is nothing to evaluate{_why_none_kept(jobs)}")
        details = {"sets": sets, "funnels": funnels}
        return conclude(folder, made.pairs, evaluation, results, shard=shard, details=details)


def _search_log(name: str) -> str:
    return f"search-{digest(name)[:8]}.jsonl"


def _why_none_kept(jobs: Mapping[str, Build]) -> str:
    return next(
        (f": {job.funnel.bottleneck()}" for job in jobs.values() if job.funnel.tried), "; use fewer shards"
    )


def _refuse_other_sets(folder: RunFolder, sets: Mapping[str, Any], shard: tuple[int, int] | None) -> bool:
    """Refuse a folder that was built from other options, before any call is paid for.

    Returns whether the earlier build lost a story to a failed call or a cut-off reply. Such a story may be kept
    this time, and take the place of the last saved pair.
    """
    earlier = folder.earlier
    if earlier is None or "sets" not in earlier.details:
        return False
    for name, before in earlier.details["sets"].items():
        now = sets.get(name)
        if not now or now["recipe"] != before["recipe"] or now["n"] < before["n"] or shard != earlier.shard:
            raise folder.refusal(f"was made from other pairs (the set {name!r})")
    funnels = earlier.details["funnels"].values()
    return any(f["unfinished"] or any("cut off" in lost["reason"] for lost in f["rejected"]) for f in funnels)


@dataclass
class _BuiltSets:
    pairs: PackedPairs = field(default_factory=PackedPairs)
    rejected: list[dict[str, Any]] = field(default_factory=list)


async def _collect(name: str, job: Build, first: asyncio.Future[Pair]) -> _BuiltSets:
    made = _BuiltSets()
    async with aclosing(job.outcomes()) as outcomes:
        async for outcome in outcomes:
            if outcome.kept:
                pair = Pair.model_validate(outcome.row)
                if not first.done():
                    first.set_result(pair)
                # An unfiltered story may be in the hard set too, so it gets an id of its own.
                apart = {"id": f"{pair.id}-{UNFILTERED}", "set": f"{pair.set_name} {UNFILTERED}"}
                made.pairs.append(pair.model_copy(update=apart) if is_sample(name) else pair)
            elif outcome.left != "deferred" and not is_sample(name):
                made.rejected.append(rejected_row(outcome))
    return made


async def _try_models(caller: Caller, evaluation: Evaluation, first: asyncio.Future[Pair]) -> None:
    """Make each served model's first call as soon as there is a pair, so that a bad key stops the build too."""
    served = [model for model in evaluation.grid.models if model.address.provider.remote]
    pair = await first
    calls = (pipeline.ask(caller, evaluation, pair, model, evaluation.grid.methods[0], 0) for model in served)
    caller.expect(len(served))
    await asyncio.gather(*calls, return_exceptions=True)


async def _work(
    folder: RunFolder, jobs: Mapping[str, Build], evaluation: Evaluation, may_replace_pairs: bool
) -> tuple[_BuiltSets, Results | None]:
    caller = folder.caller
    first: asyncio.Future[Pair] = asyncio.Future()
    trial = asyncio.create_task(_try_models(caller, evaluation, first))
    if not any(job.recipe.models for job in jobs.values()):
        trial.cancel()
    to_evaluate = sum(job.funnel.wanted for job in jobs.values()) * evaluation.grid.calls_each
    with caller.forecasting(lambda: to_evaluate):
        parts = await asyncio.gather(*(_collect(name, job, first) for name, job in jobs.items()))
    first.cancel()
    await asyncio.wait([trial])
    made = _BuiltSets(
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
    folder.check_pairs(made.pairs, allow_missing=may_replace_pairs)
    return made, await pipeline.evaluate(caller, made.pairs, evaluation)


def _distinct(sets: Sequence[PackedPairs]) -> PackedPairs:
    """The pairs of all sets. One whose id is already taken gets its set's name added to the id."""
    pairs, ids = PackedPairs(), set()
    for pair in (pair for one in sets for pair in one):
        ids.add(id := f"{pair.id}-{pair.set_name}" if pair.id in ids else pair.id)
        pairs.append(pair.model_copy(update={"id": id}))
    return pairs


def _save_funnels(folder: RunFolder, jobs: Mapping[str, Build], made: _BuiltSets) -> dict[str, Any]:
    funnels = {name: job.funnel.row() for name, job in jobs.items() if job.recipe.models and job.funnel.tried}
    if funnels:
        write_json(folder / _FUNNELS, {"sets": funnels})
        write_jsonl(folder / "pairs.rejected.jsonl", made.rejected)
    return funnels


async def _plan(caller: Caller, jobs: Mapping[str, Build], evaluation: Evaluation) -> Plan:
    """The dry run of a build with models. Its pairs are not known yet, so every call to evaluate them counts."""
    calls, grid = 0, evaluation.grid
    notes: list[str] = []
    for name, job in jobs.items():
        # An unfiltered sample is made of calls that its hard set makes anyway.
        count, more = (0, []) if is_sample(name) else await calls_left(job)
        calls, notes = calls + count, notes + more
        if pair := next(sample_pairs(job), None):
            for model, method in product(grid.models, grid.methods):
                prompt = evaluation.prompts.solve(pair, method)
                caller.plan(model, user(prompt), job.funnel.wanted * grid.samples)
    pairs = sum(job.funnel.wanted for job in jobs.values())
    evaluating = pairs * grid.calls_each
    notes = [
        f"  {calls:,} or more to build, and up to {evaluating:,} to evaluate {pairs:,} pairs",
        *dict.fromkeys(notes),
    ]
    sets = {name: -(-job.funnel.wanted // job.recipe.tellings) for name, job in jobs.items()}
    return plan_for(
        sample_prompt(next(iter(jobs.values()))),
        calls + evaluating,
        sets,
        notes,
        exact=False,
        cost=caller.cost_estimate(),
    )
