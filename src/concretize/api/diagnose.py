"""`concretize diagnose` as a function."""

from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from concretize.analysis.diagnosis.design import DiagnosisDetails, tellings
from concretize.analysis.diagnosis.experiment import Experiment
from concretize.analysis.diagnosis.options import MAX_TEMPLATES, DiagnoseOptions
from concretize.analysis.diagnosis.size_probe import PROBES
from concretize.analysis.one_model import refuse_other_model
from concretize.api.build import warn_about
from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError
from concretize.core.files import PathLike
from concretize.core.options import checked, documents, only
from concretize.core.runs import MANIFEST, PAIRS
from concretize.core.seeds import digest
from concretize.core.template_options import TemplateOptions
from concretize.core.validation import validated
from concretize.logic.generate import Spec
from concretize.models.settings import Model, ModelLike, as_model
from concretize.pipeline.evaluate import Evaluation
from concretize.pipeline.options import RecipeOptions
from concretize.pipeline.recipe import Recipe
from concretize.puzzles.methods import ABSTRACT, NATURAL
from concretize.puzzles.narrator import WORDINGS, Style
from concretize.puzzles.prompts import Prompts
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Grid
from concretize.runs.shards import read_shard


@overload
def diagnose(
    model: ModelLike, *, output: PathLike, dry_run: Literal[True], **options: Unpack[DiagnoseOptions]
) -> Plan: ...
@overload
def diagnose(
    model: ModelLike,
    *,
    output: PathLike,
    dry_run: Literal[False] = False,
    **options: Unpack[DiagnoseOptions],
) -> Report: ...
@documents(DiagnoseOptions)
def diagnose(
    model: ModelLike, *, output: PathLike, dry_run: bool = False, **options: Unpack[DiagnoseOptions]
) -> Report | Plan:
    """Tell the same templates plainly and under each wording, and rank the wordings by their effect.

    The ranking is the report's `summary["effects"]`, the most harmful first.

    Args:
        model: A name or a `Model`. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it, and may raise `n`.
        dry_run: Return a `Plan`, and call and write nothing.
        {options}

    Raises:
        InputError: For a bad option, or a folder that holds another diagnosis.
        ModelError: When no call to the model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    options = checked(DiagnoseOptions, options, "diagnose")
    subject = as_model(model, temperature=0)
    folder = RunFolder(output, "diagnose", [subject], options["limits"], dry_run=dry_run)
    recipe = Recipe(only(RecipeOptions, options), "diagnose")
    spec, shard = Spec(**only(TemplateOptions, options)), read_shard(options["shard"])
    evaluation = Evaluation(Grid((subject,), (), options["samples"]), Prompts.load(options["prompts"]))
    experiment = Experiment(folder.caller, evaluation, recipe, spec, shard)
    details = _details(experiment, options)
    warn_about([recipe])
    with folder:
        details = _continued(folder, subject, details)
        if dry_run:
            return _plan(folder, experiment, details)
        if not folder.call(lambda: _ask_and_save(folder, experiment, details)):
            folder.finish(None)
        return folder.finish(write_report(folder.path))


def _details(experiment: Experiment, options: DiagnoseOptions) -> DiagnosisDetails:
    """Checks the options together. The size is None if it has to be searched for."""
    recipe, shard, own = experiment.recipe, experiment.shard, experiment.recipe.templates
    if not 0 < options["margin"] <= 0.5:
        raise InputError(
            f"--margin {options['margin']}: give a share above 0 and up to 0.5, such as 0.1 for 10 points"
        )
    if recipe.tellings > 1 and not own:
        raise InputError("--tellings is for --templates; for a family, raise -n")
    if experiment.templates * recipe.tellings > MAX_TEMPLATES:
        raise InputError(f"{own}: gives over {MAX_TEMPLATES:,} plain stories; lower -n or --tellings")
    if own and experiment.templates > (held := recipe.supply // recipe.tellings):
        raise InputError(
            f"-n {recipe.n}: {own} holds only {held:,}; leave -n out, and tell each more often with --tellings"
        )
    # A vocabulary names the variables of one size.
    sized = options["size"] or own or options["vocabulary"]
    if shard and (not sized or shard.of > experiment.templates or options["abstract"] == "harmful"):
        raise InputError("--shard: give --size, no more shards than -n, and --abstract all or none if any")
    wordings = Style(recipe.wordings or WORDINGS).wordings
    # What the narrator cannot tell is refused here, before the search for a size is paid for.
    first, *_ = tellings([next(recipe.source())], wordings, recipe.style(()), recipe.seed)
    return DiagnosisDetails(
        family=first.family,
        size=first.size if sized else None,
        stream=_stream(experiment, first.content),
        wordings=list(wordings),
        margin=options["margin"],
        abstract=options["abstract"] or ("all" if shard else "harmful"),
        source=own.stem if own else None,
        tellings=recipe.tellings,
    )


def _stream(experiment: Experiment, first_story: str) -> str:
    """An option that the first release lacked counts only if it is used, so that its shards still merge."""
    recipe, spec = experiment.recipe, experiment.spec
    options: dict[str, Any] = dict(spec.options)
    later = [options.pop("min_dead_ends")]
    if recipe.templates or recipe.style(()) != Style():
        later.append(first_story)
    return digest(recipe.seed, [spec.family.name, *options.values(), *filter(None, later)])[:16]


def _continued(folder: RunFolder, model: Model, details: DiagnosisDetails) -> DiagnosisDetails:
    """A run keeps its model, and the size that was found for it."""
    if folder.earlier is None:
        if (folder / PAIRS).exists():
            raise folder.refusal(f"holds a {PAIRS} that no diagnosis wrote")
        return details
    refuse_other_model(folder, model)
    before = validated(DiagnosisDetails, folder.earlier.details, str(folder / MANIFEST))
    if before.family != details.family:
        raise folder.refusal(f"holds a diagnosis on {before.family}")
    if details.size in (None, before.size):
        return details.model_copy(update={"size": before.size, "search": before.search})
    return details


async def _ask_and_save(folder: RunFolder, experiment: Experiment, details: DiagnosisDetails) -> bool:
    """Whether there is anything to report."""
    if details.size is None:
        details = await experiment.sized(details)
    if details.size is None:
        return False
    pairs = experiment.pairs(details)
    folder.check_pairs(pairs)
    results, pending = await experiment.run(pairs, details)
    if results:
        grid = replace(experiment.evaluation.grid, methods=tuple(experiment.methods))
        recorded = {"details": details.model_dump(mode="json"), "pending": pending, "shard": experiment.shard}
        manifest = grid.manifest(
            folder.caller, "diagnose", experiment.evaluation.prompts.digests(), **recorded
        )
        folder.save(manifest, results, pairs, accumulate=False)
    return bool(results)


def _plan(folder: RunFolder, experiment: Experiment, details: DiagnosisDetails) -> Plan:
    pairs, n, notes = experiment.pairs(details), experiment.templates * details.tellings, []
    folder.check_pairs(pairs)
    folder.call(lambda: experiment.run(pairs, details))
    if details.size is None:
        details = details.model_copy(update={"size": experiment.spec.size})
        notes.append(
            f"  and up to {PROBES} for each other size tried; the size found may not be {details.size}"
        )
    if details.abstract == "harmful" and ABSTRACT.name not in experiment.methods:
        each = n * experiment.evaluation.grid.samples
        notes.append(
            f"  and {each:,} by abstract for each harmful wording, with {each:,} more if there is any"
        )
    notes.append("  (the correction for several wordings makes the smallest gap below up to a third larger)")
    prompt, caller = experiment.evaluation.prompts.solve(pairs[0], NATURAL.name), folder.caller
    return plan_for(prompt, caller.deferred, {details.set_name: n}, notes, cost=caller.cost_estimate())
