"""`concretize explain` as a function."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from concretize.analysis.options import ExplainOptions
from concretize.analysis.tellings import easy_tellings, to_show
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError, Unfinished
from concretize.core.files import PathLike
from concretize.core.options import checked, documents
from concretize.core.records import Pair
from concretize.core.runs import Manifest
from concretize.data.pairs import read_pairs
from concretize.models.local import weights
from concretize.models.settings import Model, as_model
from concretize.puzzles.methods import METHODS
from concretize.puzzles.prompts import Prompts
from concretize.runs.folder import RunFolder
from concretize.runs.grid import read_methods

_DTYPES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16", "fp64": "float64", "auto": "auto"}


@documents(ExplainOptions)
def explain(
    pairs: PathLike | Iterable[Pair],
    model: str | Model,
    *,
    output: PathLike,
    **options: Unpack[ExplainOptions],
) -> Report:
    """Write each prompt token's influence on the gold answer, and its perplexity, and report on them.

    Args:
        pairs: A file of pairs, or `Pair`s.
        model: `hf/REPO_OR_FOLDER`, a whole model or a LoRA adapter.
        output: The run folder, which gets tokens.jsonl and the report. Calling again continues it.
        {options}

    Raises:
        InputError: For bad input, such as a prompt that does not fit the model's context.
        ModelError: When the model cannot be loaded.
        Unfinished: After Ctrl-C, or when GPU memory runs out. Its `result` is the report so far.
    """
    options = checked(ExplainOptions, {**options, "dtype": _dtype(options.get("dtype"))}, "explain")
    texts, methods = Prompts.load(options["prompts"]), read_methods(options["methods"], METHODS)
    models = _models(as_model(model, temperature=0), options["compare"])
    asked, easy = _pairs(pairs, options["compare"])
    shown = to_show(
        [*asked, *easy], [options["show"]] if isinstance(options["show"], str) else options["show"]
    )
    details = {"dtype": options["dtype"], "shown": shown}
    manifest = Manifest(kind="explain", methods=list(methods), prompts=texts.digests(), details=details)

    from concretize.analysis.explain.run import run_explain
    from concretize.analysis.explain.tracer import Job

    jobs = [Job(pair, name, texts.solve(pair, name)) for pair in asked for name in methods]
    easy_jobs = [
        Job(pair, name, texts.solve(pair, name))
        for pair in easy
        for name in methods
        if METHODS[name].shows_story
    ]
    with RunFolder(output, "explain") as folder:
        if folder.earlier and (earlier := folder.earlier.models) and earlier[0].name != models[0].name:
            raise folder.refusal(f"explains {earlier[0].name} ('concretize report' compares two folders)")
        stop = run_explain(folder, manifest, models, jobs, easy_jobs, options["device_map"])
        report = write_report(folder.path)
    if stop:
        raise Unfinished(stop, report)
    return report


def _models(model: Model, compare: bool) -> list[Model]:
    """The model, and its base if it is an adapter."""
    if not (address := model.address).provider.local_weights:
        raise InputError(
            "explain needs the model's weights, for their gradients; pass --model hf/REPO_OR_FOLDER"
        )
    base = weights.base_of(weights.locate(address.name, model.revision)[0])
    return [model, Model(name=f"hf/{base}")] if base and compare else [model]


def _dtype(given: object) -> str | None:
    """The full name of a precision that is given as `bf16`, `bfloat16` or `torch.bfloat16`."""
    if given is None:
        return None
    name = str(given).strip().lower().removeprefix("torch.")
    if name not in (*_DTYPES, *_DTYPES.values()):
        raise InputError(f"--dtype {given}: write one of {', '.join(_DTYPES.values())}")
    return _DTYPES.get(name, name)


def _pairs(source: PathLike | Iterable[Pair], compare: bool) -> tuple[list[Pair], list[Pair]]:
    pairs = read_pairs(source)
    filtered = any(pair.difficulty for pair in pairs)
    if compare and filtered and isinstance(source, str | os.PathLike) and Path(source).is_file():
        return pairs, easy_tellings(pairs, read_pairs(source, with_easy=True))
    return pairs, []
