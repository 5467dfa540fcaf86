"""`concretize build` as a function."""

import glob
import logging
from collections.abc import Iterable
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TextIO, Unpack, overload

from concretize.api.plan import Plan, plan_for
from concretize.core.errors import InputError
from concretize.core.files import (
    PathLike,
    json_line,
    locked,
    remove_scratch,
    write_json,
    write_jsonl,
    writing,
)
from concretize.core.options import checked, documents, only
from concretize.core.runs import JOURNAL
from concretize.data.pairs import beside
from concretize.models.caller import Caller
from concretize.models.journal import models_with_replies
from concretize.models.sync import run_blocking
from concretize.pipeline.build import Build
from concretize.pipeline.dry_run import calls_left, sample_prompt
from concretize.pipeline.narrator_build import write_narrated
from concretize.pipeline.options import BuildOptions, RecipeOptions
from concretize.pipeline.recipe import Recipe
from concretize.pipeline.stages import StoryOutcome
from concretize.puzzles.prompts import Prompts
from concretize.report.text import counted
from concretize.runs.shards import read_shard

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    """What `build` returns. `path` holds `kept` pairs. `funnel` counts the stories that came through each stage."""

    path: Path
    kept: int
    funnel: dict[str, Any] = field(repr=False)
    terminal: str = field(repr=False)


@overload
def build(*, output: PathLike, dry_run: Literal[True], **options: Unpack[BuildOptions]) -> Plan: ...
@overload
def build(*, output: PathLike, dry_run: Literal[False] = False, **options: Unpack[BuildOptions]) -> Built: ...
@documents(BuildOptions)
def build(*, output: PathLike, dry_run: bool = False, **options: Unpack[BuildOptions]) -> Built | Plan:
    """Tell templates as puzzles, and keep those that are faithful and, with a solver, hard.

    A model is a name or a `Model`.

    Args:
        output: The file of pairs. The journal, the rejected puzzles and the funnel go beside it.
        dry_run: Return a `Plan`, and call and write nothing.
        {options}

    Raises:
        InputError: For bad input, or when nothing is being kept.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` describes the pairs written so far.
    """
    path, options = Path(output), checked(BuildOptions, options, "build")
    prompts, shard = Prompts.load(options["prompts"]), read_shard(options["shard"])
    recipe = Recipe(only(RecipeOptions, options))
    _check_output(path, recipe, dry_run)
    warn_about([recipe])
    caller = Caller(beside(path, JOURNAL), options["limits"], dry_run=dry_run or not recipe.models)
    job = Build(caller, recipe, prompts, shard, None if dry_run else beside(path, "search.jsonl"))
    if dry_run:
        return run_blocking(_plan(caller, job))
    if not recipe.models and not beside(path, JOURNAL).exists():
        return _narrate(path, job)
    with locked(path.with_name(f".{path.name}.lock"), path):
        remove_scratch(path.parent, glob.escape(f".{beside(path, '').name}") + "*")
        if not recipe.models:
            built = _narrate(path, job)
            for name in ("rejected.jsonl", "funnel.json"):  # of an earlier build, whose journal stays
                beside(path, name).unlink(missing_ok=True)
            return built
        built = _build_with_models(path, caller, job)
    if job.gave_up:
        _log.warning("%s", built.terminal)
    finish(caller, [job], built)
    return built


def warn_about(recipes: Iterable[Recipe]) -> None:
    for text in dict.fromkeys(text for recipe in recipes for text in recipe.warnings()):
        _log.warning("%s", text)


def _narrate(path: Path, job: Build) -> Built:
    count = run_blocking(write_narrated(path, job))
    return Built(path, count, {"kept": count}, f"Wrote {counted(count, 'pair')} to {path}")


def _check_output(path: Path, recipe: Recipe, dry_run: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file name, such as pairs.jsonl")
    if any(
        source and path.resolve() == Path(source).resolve()
        for source in (recipe.templates, recipe.options["backgrounds"])
    ):
        raise InputError(f"{path}: is also an input, and would be overwritten; choose another -o")
    journal, funnel = beside(path, JOURNAL), beside(path, "funnel.json")
    if recipe.models and funnel.exists() and not models_with_replies(journal, read_only=dry_run):
        raise InputError(
            f"{path}: was built with a model, but {journal.name} with its replies is gone, so every call would be "
            f"paid for again; copy that file too, choose another -o, or delete {funnel.name}"
        )


def rejected_row(outcome: StoryOutcome) -> dict[str, Any]:
    return outcome.row | {"stage": outcome.stage or "failed", "reason": outcome.reason}


def _build_with_models(path: Path, caller: Caller, job: Build) -> Built:
    """Run the build and write its files. An earlier output stays if the build stops early with no pair."""
    rejected_path = beside(path, "rejected.jsonl")

    async def work(files: ExitStack) -> None:
        opened: dict[Path, TextIO] = {}
        async with caller, aclosing(job.outcomes()) as outcomes:
            async for outcome in outcomes:
                if outcome.left != "deferred":
                    target, row = (
                        (path, outcome.row) if outcome.kept else (rejected_path, rejected_row(outcome))
                    )
                    if target not in opened:
                        opened[target] = files.enter_context(writing(target))
                    opened[target].write(json_line(row))
        ended = not job.funnel.unfinished and not job.gave_up
        for target in {rejected_path, path} - opened.keys() if ended or path in opened else ():
            write_jsonl(target, [])

    with ExitStack() as files:
        run_blocking(work(files))
    funnel = job.funnel
    if funnel.tried:
        write_json(beside(path, "funnel.json"), funnel.row())
    lines = [funnel.text()] * bool(funnel.tried)
    lines += [f"Wrote {counted(funnel.kept, 'pair')} to {path}"] * bool(funnel.kept)
    lines += [f"Rejected puzzles and their reasons: {rejected_path}"] * bool(funnel.reasons)
    if funnel.tried and not funnel.kept and not funnel.unfinished and not job.gave_up:
        lines.append(f"Nothing was kept: {funnel.bottleneck()}")
    return Built(path, funnel.kept, funnel.row(), "\n".join(lines))


def finish(caller: Caller, jobs: list[Build], result: Any) -> None:
    """Raise if a build stopped short. Calls that `lookahead` left open do not count."""
    if any(job.funnel.unfinished or job.funnel.kept < job.funnel.wanted for job in jobs):
        caller.finish(result)
    for job in jobs:
        job.raise_if_gave_up()


async def _plan(caller: Caller, job: Build) -> Plan:
    async with caller:
        calls, notes = await calls_left(job)
    sets = {job.recipe.options["name"] or "pairs": -(-job.funnel.wanted // job.recipe.tellings)}
    return plan_for(
        sample_prompt(job), calls, sets, notes, exact=not job.recipe.models, cost=caller.cost_estimate()
    )
