"""Runs `explain` in a run folder: the model on the pairs asked for, then the rows to compare those with."""

import gc
from collections.abc import Sequence
from contextlib import closing

from concretize.analysis.explain.tracer import Job, Tracer
from concretize.analysis.explain.traces import COMPARED, TOKENS
from concretize.core.errors import Unfinished
from concretize.core.records import write_records
from concretize.core.runs import JOURNAL, Manifest, ModelUse
from concretize.models.journal import Journal
from concretize.models.settings import Model
from concretize.runs.folder import RunFolder


def run_explain(
    folder: RunFolder,
    manifest: Manifest,
    models: Sequence[Model],
    asked: Sequence[Job],
    easy: Sequence[Job],
    device_map: str | None,
) -> str | None:
    """Trace and save. Returns why the work stopped early, if it did.

    The rows of the first model on `asked` go in tokens.jsonl, and all others in compared.jsonl.
    """
    everything = [*asked, *easy]
    with closing(Journal(folder / JOURNAL)) as journal:
        dtype = manifest.details["dtype"]
        tracers = [Tracer(model, journal, dtype=dtype, device_map=device_map) for model in models]
        stop = _trace(tracers, everything)
        done = write_records(folder / TOKENS, tracers[0].traces(asked))
        compared = [(tracers[0], easy), *((base, everything) for base in tracers[1:])]
        if any(jobs for _, jobs in compared):
            done += write_records(
                folder / COMPARED, (row for one, jobs in compared for row in one.traces(jobs))
            )
        else:
            (folder / COMPARED).unlink(missing_ok=True)
    found = {
        "models": [ModelUse(name=one.name, revision=one.revision) for one in tracers],
        "pending": len(everything) * len(tracers) - done,
        "details": manifest.details | {"weights": {one.name: one.weights for one in tracers}},
    }
    folder.save(manifest.model_copy(update=found))
    return stop


def _trace(tracers: Sequence[Tracer], jobs: Sequence[Job]) -> str | None:
    try:
        for tracer in tracers:
            tracer.run(jobs)
            gc.collect()  # frees one model's weights before the next one's are loaded
    except KeyboardInterrupt:
        return "interrupted; the same command continues"
    except Unfinished as reason:
        return str(reason)
    return None
