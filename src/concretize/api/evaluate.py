"""`concretize eval` as a function."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Unpack, overload

from concretize.api.plan import Plan, factors_of, plan_for
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError
from concretize.core.files import PathLike
from concretize.core.options import checked, documents
from concretize.core.records import Pair
from concretize.data.pairs import CUSTOM, PackedPairs, are_too_small_apart, iter_pairs, may_join_other_sizes
from concretize.models.caller import Caller
from concretize.models.settings import as_model
from concretize.pipeline import evaluate as pipeline
from concretize.pipeline.evaluate import Evaluation
from concretize.pipeline.options import EvalOptions
from concretize.puzzles.methods import DEFAULT_METHODS, METHODS
from concretize.puzzles.prompts import Prompts
from concretize.runs.folder import RunFolder
from concretize.runs.grid import Grid, Models, models_to_measure, read_methods
from concretize.runs.results import Results
from concretize.runs.shards import Shard, read_shard

Pairs = PathLike | Iterable[Pair]
_log = logging.getLogger(__name__)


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
@documents(EvalOptions)
def evaluate(
    pairs: Pairs, models: Models, *, output: PathLike, dry_run: bool = False, **options: Unpack[EvalOptions]
) -> Report | Plan:
    """Put each pair to each model by each method, grade the replies, and write the report.

    Args:
        pairs: A file of pairs, or `Pair`s.
        models: One or more names, `Model`s or functions. The temperature is 0 unless a `Model` sets it.
        output: The run folder. Calling again continues it, and may add models, methods or pairs.
        dry_run: Return a `Plan`, and call and write nothing.
        {options}

    Raises:
        InputError: For bad input, or a folder that was made from other pairs.
        ModelError: When no call to a model can succeed.
        Unfinished: When calls are left. Its `result` is the report so far, if there is one.
    """
    options = checked(EvalOptions, options, "evaluate")
    evaluation, shard = evaluation_of(models, options), read_shard(options["shard"])
    chosen = _share(PackedPairs(iter_pairs(pairs)), shard)
    evaluation.check(chosen)
    with RunFolder(output, "eval", evaluation.models, options["limits"], dry_run=dry_run) as folder:
        folder.check_pairs(chosen)
        results = folder.call(lambda: pipeline.evaluate(folder.caller, chosen, evaluation))
        if dry_run:
            return plan_of(chosen, evaluation, folder.caller)
        return conclude(folder, chosen, evaluation, results, shard=shard)


def evaluation_of(models: Models, options: EvalOptions) -> Evaluation:
    methods, judge = options["methods"], options["judge"]
    grid = Grid(
        models_to_measure(models),
        DEFAULT_METHODS if methods is None else read_methods(methods, METHODS),
        options["samples"],
    )
    if grid.samples > 1 and any(model.temperature == 0 for model in grid.models):
        _log.warning(
            "At temperature 0, the %d samples of a call are probably copies; give --temperature.",
            grid.samples,
        )
    return Evaluation(
        grid, Prompts.load(options["prompts"]), as_model(judge, temperature=0) if judge else None
    )


def _share(pairs: PackedPairs, shard: Shard | None) -> PackedPairs:
    if shard is None:
        return pairs
    if shard.of > len(pairs):
        raise InputError(
            f"--shard: there are only {len(pairs)} pairs for {shard.of} shards; use fewer shards"
        )
    return PackedPairs(shard.share(pairs))


def _templates_by_set(pairs: Sequence[Pair]) -> Counter[str]:
    """How many templates each set of the report will have."""
    own = Counter(pair.set_name for pair in pairs if may_join_other_sizes(pair))
    joined = own if are_too_small_apart(own.values()) else ()
    units = ((CUSTOM if pair.set_name in joined else pair.set_name, pair.cluster) for pair in pairs)
    return Counter(name for name, _ in dict.fromkeys(units))


def plan_of(pairs: Sequence[Pair], evaluation: Evaluation, caller: Caller) -> Plan:
    grid, calls = evaluation.grid, caller.deferred
    factors = factors_of(grid, len(pairs), "pair")
    notes = [f"  of {len(pairs) * grid.calls_each:,} ({factors}); the rest are in the journal or are repeats"]
    if calls >= len(pairs) * grid.calls_each:
        notes = [f"  {factors}"]
    if evaluation.judge:
        notes.append("  and one call to the judge for each wrong answer on formal or natural")
    sets = _templates_by_set(pairs)
    method = next((method for method in grid.methods if METHODS[method].shows_story), grid.methods[0])
    return plan_for(
        evaluation.prompts.solve(pairs[0], method), calls, sets, notes, cost=caller.cost_estimate()
    )


def conclude(
    folder: RunFolder, pairs: Sequence[Pair], evaluation: Evaluation, results: Results, **fields: Any
) -> Report:
    """Save the results and write the report, then raise if calls are left. `fields` go in the manifest."""
    if not results:
        folder.finish(None)
    manifest = evaluation.grid.manifest(folder.caller, "eval", evaluation.prompts.digests(), **fields)
    folder.save(manifest, results, pairs)
    return folder.finish(write_report(folder.path))
