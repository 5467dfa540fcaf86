"""`concretize diagnose` as a function."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from concretize.analysis.diagnosis.design import Abstract, DiagnosisDetails
from concretize.analysis.diagnosis.experiment import Experiment
from concretize.analysis.diagnosis.size_probe import PROBES
from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError
from concretize.core.files import PathLike, locked, read_jsonl
from concretize.core.records import Pair, write_records
from concretize.core.runs import JOURNAL, LOCK, MANIFEST, PAIRS, RESULTS, earlier_manifest, write_manifest
from concretize.core.seeds import digest
from concretize.core.validation import validated
from concretize.logic.generate import Spec, take
from concretize.models.caller import Caller
from concretize.models.settings import Limits, Model, as_model
from concretize.models.sync import run_blocking
from concretize.pipeline.evaluate import refuse_other_pairs
from concretize.pipeline.recipe import DEFAULT_N, Recipe
from concretize.puzzles.narrator import WORDINGS, Style
from concretize.puzzles.prompts import Prompts
from concretize.runs.grid import Grid
from concretize.runs.results import Results
from concretize.runs.shards import read_shard

MAX_TEMPLATES = 10_000


class DiagnoseOptions(TypedDict, total=False):
    family: str | None
    size: str | None
    n: int
    seed: int
    wordings: str | Sequence[str]
    margin: float
    abstract: Abstract | None
    samples: int
    prompts: PathLike | None
    shard: str | None
    limits: Limits | None
    minimal: bool
    generator: str
    int_min: int | None
    int_max: int | None
    mod_min: int | None
    mod_max: int | None
    min_constraints: int | None
    max_constraints: int | None


@overload
def diagnose(
    model: str | Model, *, output: PathLike, dry_run: Literal[True], **options: Unpack[DiagnoseOptions]
) -> Plan: ...
@overload
def diagnose(
    model: str | Model,
    *,
    output: PathLike,
    dry_run: Literal[False] = False,
    **options: Unpack[DiagnoseOptions],
) -> Report: ...
def diagnose(
    model: str | Model, *, output: PathLike, dry_run: bool = False, **options: Unpack[DiagnoseOptions]
) -> Report | Plan:
    """Tell the same templates plainly and under each wording, and rank the wordings by their effect.

    The ranking is the report's `summary["effects"]`, the most harmful first.

    Args:
        model: A name or a `Model`. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it, and may raise `n`.
        dry_run: Return a `Plan`, and call and write nothing.
        family, size, seed: Which templates, as in `generate`, whose other options apply too. With no size,
            one is found that the model mostly solves in formal form.
        n: Templates, each of which is told once for each wording and once plainly. By default 100.
        wordings: Those to test. By default all.
        margin: The largest loss of accuracy that counts as harmless. By default 0.1, which is 10 points.
        abstract: The wordings to ask again by `abstract`: `harmful` (the default), `all` or `none`.
        samples: Replies for each telling. By default 1.
        prompts: A folder of files, such as `natural.txt`, that replace built-in prompts.
        shard: `I/N`, to do one part of the templates; `write_report` merges the parts. It needs a `size`, and
            `abstract` is then `all` by default, since no part knows which wordings are harmful.
        limits: Concurrency, retries and budgets.

    Raises:
        InputError: For a bad option, or a folder that holds another diagnosis.
        ModelError: When no call to the model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    run = Path(output)
    experiment = _experiment(as_model(model, temperature=0), run, dry_run, options)
    details = _details(experiment, options)
    with nullcontext() if dry_run else locked(run / LOCK, run):
        details = _continued(run, experiment, details)
        if dry_run:
            return run_blocking(_plan(run, experiment, details))
        results = run_blocking(_carry_out(run, experiment, details))
        report = write_report(run) if results else None
    experiment.caller.finish(report)
    assert report is not None
    return report


def _experiment(model: Model, run: Path, dry_run: bool, options: DiagnoseOptions) -> Experiment:
    given: dict[str, Any] = dict(options)
    if unknown := sorted(given.keys() - DiagnoseOptions.__annotations__.keys()):
        raise InputError(f"'{unknown[0]}' is not an option of diagnose; a model's settings go in a Model")
    spec = Spec(**{field.name: given[field.name] for field in fields(Spec) if field.name in given})
    n, seed = options.get("n", DEFAULT_N), options.get("seed", 0)
    if type(n) is not int or not 1 <= n <= MAX_TEMPLATES:
        raise InputError(f"-n {n!r}: give a whole number from 1 to {MAX_TEMPLATES:,}")
    next(take(spec, seed, n))
    shard = read_shard(options.get("shard"))
    if shard and (not options.get("size") or shard.of > n or options.get("abstract") == "harmful"):
        raise InputError("--shard: give --size, no more shards than -n, and --abstract all or none if any")
    grid = Grid((model,), ("natural",), options.get("samples", 1))
    caller = Caller(run / JOURNAL, options.get("limits"), dry_run=dry_run)
    caller.check(model)
    return Experiment(caller, model, spec, n, seed, grid.samples, Prompts.load(options.get("prompts")), shard)


def _details(experiment: Experiment, options: DiagnoseOptions) -> DiagnosisDetails:
    spec = experiment.spec
    generating = [getattr(spec, field.name) for field in fields(Spec) if field.init and field.name != "size"]
    named = validated(Recipe, {"wordings": options.get("wordings") or WORDINGS}, "the options").wordings
    margin = options.get("margin", 0.1)
    if not (isinstance(margin, int | float) and 0 < margin <= 0.5):
        raise InputError(
            f"--margin {margin!r}: give a share above 0 and up to 0.5, such as 0.1 for 10 points"
        )
    given = {
        "family": spec.family,
        "size": spec.size if options.get("size") else None,
        "stream": digest(experiment.seed, generating)[:16],
        "wordings": Style(named).wordings,
        "margin": margin,
        "abstract": options.get("abstract") or ("all" if experiment.shard else "harmful"),
    }
    return validated(DiagnosisDetails, given, "the options")


def _continued(run: Path, experiment: Experiment, details: DiagnosisDetails) -> DiagnosisDetails:
    """A run keeps its model, and the size that was found for it."""
    earlier = earlier_manifest(run, "diagnose")
    if earlier is None:
        if (run / PAIRS).exists():
            raise InputError(f"{run}: holds a {PAIRS} that no diagnosis wrote; choose another folder with -o")
        return details
    others = [use.name for use in earlier.models if use.name != experiment.model.name]
    if (
        others
        and (run / RESULTS).exists()
        and any(row.get("status") != "error" for _, row in read_jsonl(run / RESULTS))
    ):
        raise InputError(f"{run}: holds a diagnosis of {others[0]}; give each model its own folder with -o")
    before = validated(DiagnosisDetails, earlier.details, str(run / MANIFEST))
    if before.family != details.family:
        raise InputError(f"{run}: holds a diagnosis on {before.family}; choose another folder with -o")
    if details.size in (None, before.size):
        return details.model_copy(update={"size": before.size, "search": before.search})
    return details


async def _carry_out(run: Path, experiment: Experiment, details: DiagnosisDetails) -> bool:
    """Whether there is anything to report."""
    async with experiment.caller:
        if details.size is None:
            details = await experiment.sized(details)
        if details.size is None:
            return False
        pairs = experiment.pairs(details)
        refuse_other_pairs(run, pairs)
        results, pending = await experiment.run(pairs, details)
    if results:
        _save(run, experiment, details, pairs, results, pending)
    return bool(results)


def _save(
    run: Path,
    experiment: Experiment,
    details: DiagnosisDetails,
    pairs: list[Pair],
    results: Results,
    pending: int,
) -> None:
    grid = Grid((experiment.model,), tuple(experiment.methods), experiment.samples)
    recorded = {"details": details.model_dump(mode="json"), "pending": pending, "shard": experiment.shard}
    manifest = grid.manifest(experiment.caller, "diagnose", experiment.prompts.digests(), **recorded)
    write_manifest(run, manifest)
    write_records(run / PAIRS, pairs)
    results.save(run, manifest, None)
    # `save` counts as pending every method of every pair, and most of those are never asked.
    write_manifest(run, manifest)


async def _plan(run: Path, experiment: Experiment, details: DiagnosisDetails) -> Plan:
    size, notes = details.size or experiment.spec.size, []
    pairs = experiment.pairs(details.model_copy(update={"size": size}))
    refuse_other_pairs(run, pairs)
    async with experiment.caller:
        await experiment.run(pairs, details)
    if details.size is None:
        notes.append(f"  and up to {PROBES} for each other size tried; the size found may not be {size}")
    if details.abstract == "harmful" and "abstract" not in experiment.methods:
        each = experiment.n * experiment.samples
        notes.append(
            f"  and {each:,} by abstract for each harmful wording, with {each:,} more if there is any"
        )
    notes.append(
        "The correction for several wordings makes the smallest effect up to a third larger than this:"
    )
    sets = {f"{details.family} {size}": experiment.n}
    return plan_for(experiment.prompts.solve(pairs[0], "natural"), experiment.caller.deferred, sets, notes)
