"""What an exported lm-evaluation-harness task calls. Exported folders name both functions, so keep them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from concretize.core.files import read_jsonl
from concretize.export.task_rows import status


def load(path: Path) -> Any:
    from datasets import Dataset, DatasetDict

    return DatasetDict(test=Dataset.from_list([row for _, row in read_jsonl(path)]))


def process_results(doc: Mapping[str, Any], results: Sequence[str]) -> dict[str, float]:
    """The harness passes on no finish reason, so `no_answer` joins cut-off replies and format errors."""
    found = status(doc, results[0])
    return {"acc": float(found == "correct"), "no_answer": float(found in ("truncated", "format_error"))}
