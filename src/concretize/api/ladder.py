"""`concretize ladder` as a function."""

from typing import Literal, Unpack, overload

from concretize.analysis.ladder.climb import SIDES, Climb, LadderDetails, pair_streams
from concretize.analysis.ladder.options import LadderOptions
from concretize.analysis.one_model import refuse_other_model
from concretize.api.plan import Plan, plan_for
from concretize.api.report import Report, write_report
from concretize.core.files import PathLike
from concretize.core.options import checked, documents, listed, only
from concretize.core.runs import MANIFEST, PAIRS
from concretize.core.template_options import GeneratorOptions
from concretize.core.validation import validated
from concretize.models.settings import ModelLike, as_model
from concretize.pipeline.evaluate import Evaluation
from concretize.pipeline.options import NarratorOptions
from concretize.pipeline.recipe import Recipe
from concretize.puzzles.methods import NATURAL
from concretize.puzzles.prompts import Prompts, user
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Grid


@overload
def ladder(
    model: ModelLike, *, output: PathLike, dry_run: Literal[True], **options: Unpack[LadderOptions]
) -> Plan: ...
@overload
def ladder(
    model: ModelLike, *, output: PathLike, dry_run: Literal[False] = False, **options: Unpack[LadderOptions]
) -> Report: ...
@documents(LadderOptions)
def ladder(
    model: ModelLike, *, output: PathLike, dry_run: bool = False, **options: Unpack[LadderOptions]
) -> Report | Plan:
    """Climb a family's sizes, and find the one at which the model falls to 50%, as code and as a story.

    The two sizes are the report's `summary["edges"]`.

    Args:
        model: A name or a `Model`. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it, and may raise `calls` or add `sizes`.
        dry_run: Return a `Plan`, and call and write nothing.
        {options}

    Raises:
        InputError: For a bad option, or a folder that holds another run.
        ModelError: When no call to the model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    options = checked(LadderOptions, options, "ladder")
    subject = as_model(model, temperature=0)
    evaluation = Evaluation(Grid((subject,), SIDES), Prompts.load(options["prompts"]))
    folder = RunFolder(output, "ladder", [subject], options["limits"], dry_run=dry_run)
    recipe = Recipe(only(NarratorOptions, options), "ladder")
    style, generating = recipe.style(recipe.wordings), only(GeneratorOptions, options)
    streams = pair_streams(options["family"], listed(options["sizes"]), generating, style, options["seed"])
    details = LadderDetails(
        family=options["family"],
        sizes={stream.size: stream.variables for stream in streams},
        wordings=list(style.wordings),
        budget=options["calls"],
    )
    with folder:
        refuse_other_model(folder, subject)
        if folder.earlier:
            details.asked = validated(LadderDetails, folder.earlier.details, str(folder / MANIFEST)).asked
        elif (folder / PAIRS).exists():
            raise folder.refusal(f"holds a {PAIRS} that no ladder wrote")
        climb = Climb(folder.caller, evaluation, streams, details)
        folder.check_pairs(climb.pairs(*SIDES))
        folder.call(climb.run)
        if dry_run:
            return _plan(climb)
        if not climb.results:
            folder.finish(None)
        prompts, recorded = evaluation.prompts.digests(), details.model_dump(mode="json")
        manifest = evaluation.grid.manifest(folder.caller, "ladder", prompts, details=recorded)
        folder.save(manifest, climb.results, climb.pairs(*SIDES), accumulate=False)
        return folder.finish(write_report(folder.path))


def _plan(climb: Climb) -> Plan:
    """The calls that depend on replies are costed at the middle size."""
    caller, middle = climb.caller, climb.streams[len(climb.streams) // 2]
    prompt = climb.evaluation.prompts.solve(middle.first(1)[0], NATURAL.name)
    later = max(0, climb.details.budget - climb.calls) if caller.deferred else 0
    caller.plan(climb.evaluation.grid.models[0], user(prompt), later)
    notes = [
        f"  on {climb.details.family} {', '.join(climb.details.sizes)}; it stops early once the edges are settled",
        f"  prompts are costed at {middle.size}, and grow with the size",
    ]
    return plan_for(prompt, caller.deferred + later, {}, notes, at_most=True, cost=caller.cost_estimate())
