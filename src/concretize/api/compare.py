"""`concretize compare` as a function."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from concretize.api.report import Report, distinct_runs, output_path, publish
from concretize.core.errors import InputError, Unfinished
from concretize.core.files import PathLike
from concretize.core.runs import read_manifest
from concretize.report.compare import part
from concretize.report.compare.gate import is_worse
from concretize.report.compare.verdicts import MARGIN


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    """A report whose `summary["comparisons"]` has each model minus the baseline."""

    def worse_than(self, limit: float) -> list[dict[str, Any]]:
        """The rows of `summary["comparisons"]` that fail `--fail-if-worse` at `limit` (a fraction).

        A row fails if `formal` or `natural` is shown to have fallen by more than the limit, or if a model is
        `dead`: at chance, or with no answer in most replies.

        Raises:
            Unfinished: When no row fails but calls are missing, so that it never passes for lack of them.
        """
        if not 0 <= limit <= 1:
            raise InputError(f"limit {limit!r}: give a fraction from 0 to 1")
        failed = [row for row in self.summary["comparisons"] if is_worse(row, limit)]
        if not failed and not self.summary["complete"]:
            raise Unfinished(
                "no model is shown to be worse so far, but calls are missing; see the warnings", self
            )
        return failed


def compare(
    runs: PathLike | Iterable[PathLike],
    *,
    output: PathLike | None = None,
    baseline: str | None = None,
    margin: float = MARGIN,
) -> Comparison:
    """Compare each model with a baseline, on the pairs that both answered. No model is called.

    Args:
        runs: One or more run folders of `evaluate` or `run`, with at least two models between them.
        output: A folder, or a `.html` file for the page alone. By default `comparison` in the first run.
        baseline: A model's label or name, or its run's folder. By default the first model of the first run.
        margin: The change in accuracy, as a fraction, within which two models are called the same.
    """
    if not 0 < margin <= 1:
        raise InputError(f"margin {margin!r}: give a fraction above 0 and at most 1")
    folders = distinct_runs(runs)
    for folder in folders:
        if (kind := read_manifest(folder).kind) != "eval":
            raise InputError(f"{folder}: holds a run of {kind!r}; compare takes runs of eval or run")
    target = folders[0] / "comparison" if output is None else output_path(output)
    return publish(Comparison, {"compare": part(folders, baseline, margin)}, folders, target)
