"""The results of saved runs as rows for a data frame: one for each call, joined with its pair."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from concretize.core.records import Pair, Result
from concretize.core.runs import PAIRS, RESULTS, read_manifest, read_results
from concretize.report.eval.load import merge
from concretize.stats.grades import UNGRADED


def call_rows(folders: Sequence[Path], *, keep_reruns_apart: bool = False) -> Iterator[dict[str, Any]]:
    """Runs of pairs are merged as in their report. A suite has no pairs, so its rows are given as saved."""
    by_kind: dict[str, list[Path]] = {}
    for folder in folders:
        if (folder / PAIRS).exists() and (folder / RESULTS).exists():
            by_kind.setdefault(read_manifest(folder).kind, []).append(folder)
        else:
            for _, row in read_results(folder):
                yield {"run": folder.name, "correct": _is_correct(row["status"])} | row
    for runs in by_kind.values():
        merged = merge(runs, keep_reruns_apart=keep_reruns_apart)
        calls = {outcome: (subject, item) for subject, _, item, _, outcome in merged.each_call()}
        about = {item: _about(item.unpacked()) for item in merged.items}
        for outcome, row in merged.rows(calls):
            subject, item = calls[outcome]
            first = {"id": item.id, "model": subject.key, "label": subject.label, "run": outcome.run.name}
            first |= {"set": item.set, **about[item]}
            fields = (
                dict.fromkeys(Result.model_fields) | row | {"status": outcome.status, "cause": outcome.cause}
            )
            del fields["format"]
            yield first | {"correct": _is_correct(outcome.status)} | fields | first


def _is_correct(status: str) -> bool | None:
    return None if status in UNGRADED else status == "correct"


def _about(pair: Pair) -> dict[str, Any]:
    made = pair.made
    return {
        "template_id": pair.cluster,
        "family": pair.family,
        "size": pair.size,
        "dead_ends": pair.dead_ends,
        "setting": made and made.setting,
        "half": made and made.half,
        "wordings": made.wordings if made else (),
    }
