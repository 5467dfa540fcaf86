"""`concretize explain` as a function."""

import gc
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from concretize.analysis.traces import COMPARED, TOKENS
from concretize.analysis.twins import easy_twins, to_show
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError, Unfinished
from concretize.core.files import PathLike, locked
from concretize.core.records import METHODS, Pair, write_records
from concretize.core.runs import JOURNAL, LOCK, Manifest, ModelUse, earlier_manifest, write_manifest
from concretize.data.pairs import read_pairs
from concretize.models.journal import Journal
from concretize.models.local import weights
from concretize.models.names import parse
from concretize.models.settings import Model, as_model
from concretize.puzzles.prompts import Prompts
from concretize.runs.grid import read_methods

if TYPE_CHECKING:
    from concretize.analysis.tracer import Job, Tracer

    _Work = list[tuple[Tracer, list[Job]]]

_DTYPES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16", "fp64": "float64", "auto": "auto"}


def explain(
    pairs: PathLike | Iterable[Pair],
    model: str | Model,
    *,
    output: PathLike,
    methods: str | Sequence[str] = ("formal", "natural"),
    dtype: str | None = None,
    device_map: str | None = None,
    prompts: PathLike | None = None,
    show: str | Sequence[str] = (),
    compare: bool = True,
) -> Report:
    """Write each prompt token's influence on the gold answer, and its perplexity, and report on them.

    Args:
        pairs: A file of pairs, or `Pair`s.
        model: `hf/REPO_OR_FOLDER`, a whole model or a LoRA adapter.
        output: The run folder, which gets tokens.jsonl and the report. Calling again continues it.
        methods: Of `formal`, `natural`, `abstract` and `z3`.
        dtype: `float32`, `bfloat16`, `float16` or `auto`. By default float32 on a CPU, else the model's own.
        device_map: Where the weights go, such as `auto`, `cpu` or `cuda:1`.
        prompts: A folder of files, such as `natural.txt`, that replace built-in prompts.
        show: The ids of the templates or pairs that the page shows token by token. By default three.
        compare: Also explain an adapter's base model, and the easy telling that a build set aside for each
            hard one. These rows go in compared.jsonl.

    Raises:
        InputError: For bad input, such as a prompt that does not fit the model's context.
        ModelError: When the model cannot be loaded.
        Unfinished: After Ctrl-C, or when GPU memory runs out. Its `result` is the report so far.
    """
    run, texts, chosen = Path(output), Prompts.load(prompts), read_methods(methods, METHODS)
    models, precision = _models(as_model(model, temperature=0), compare), _dtype(dtype)
    asked, twins = _pairs(pairs, compare)
    shown = to_show([*asked, *twins], [show] if isinstance(show, str) else show)

    from concretize.analysis.tracer import Job, Tracer

    jobs, more = ([Job(p, m, texts.solve(p, m)) for p in some for m in chosen] for some in (asked, twins))
    more = [job for job in more if job.method != "formal"]
    with locked(run / LOCK, run), closing(Journal(run / JOURNAL)) as journal:
        _refuse_other_model(run, models[0])
        tracer, *bases = (Tracer(one, journal, dtype=precision, device_map=device_map) for one in models)
        stop = _trace([tracer, *bases], jobs + more)
        work = [(tracer, jobs), (tracer, more), *((base, jobs + more) for base in bases)]
        details = {"dtype": precision, "shown": shown, "weights": {t.name: t.weights for t, _ in work}}
        _save(
            run,
            work,
            Manifest(kind="explain", methods=list(chosen), prompts=texts.digests(), details=details),
        )
        report = write_report(run)
    if stop:
        raise Unfinished(stop, report)
    return report


def _models(model: Model, compare: bool) -> list[Model]:
    """The model, and its base if it is an adapter."""
    address = parse(model.name)
    if address.kind != "hf":
        raise InputError(
            "explain needs the model's weights, for their gradients; pass --model hf/REPO_OR_FOLDER"
        )
    base = weights.base_of(weights.locate(address.name, model.revision)[0])
    return [model, Model(name=f"hf/{base}")] if base and compare else [model]


def _dtype(given: str | None) -> str | None:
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
        return pairs, easy_twins(pairs, read_pairs(source, with_easy=True))
    return pairs, []


def _refuse_other_model(run: Path, model: Model) -> None:
    earlier = earlier_manifest(run, "explain")
    if earlier and earlier.models and earlier.models[0].name != model.name:
        raise InputError(
            f"{run}: explains {earlier.models[0].name}; choose another folder with -o, and give both to "
            "'concretize report' to compare them"
        )


def _trace(tracers: "Sequence[Tracer]", jobs: "Sequence[Job]") -> str | None:
    """Why the work stopped early, if it did."""
    try:
        for tracer in tracers:
            tracer.run(jobs)
            gc.collect()  # one model's weights leave before the next one's arrive
    except KeyboardInterrupt:
        return "interrupted; the same command continues"
    except Unfinished as reason:
        return str(reason)
    return None


def _save(run: Path, work: "_Work", manifest: Manifest) -> None:
    """The first part of `work` is what was asked for, and the rest is for comparison."""
    (tracer, jobs), *others = work
    done = write_records(run / TOKENS, tracer.traces(jobs))
    if any(jobs for _, jobs in others):
        done += write_records(run / COMPARED, (row for one, jobs in others for row in one.traces(jobs)))
    else:
        (run / COMPARED).unlink(missing_ok=True)
    models = {one.name: ModelUse(name=one.name, revision=one.revision) for one, _ in work}
    pending = sum(len(jobs) for _, jobs in work) - done
    write_manifest(run, manifest.model_copy(update={"models": list(models.values()), "pending": pending}))
