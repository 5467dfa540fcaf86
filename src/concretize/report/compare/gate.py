"""The check behind `--fail-if-worse`, on the rows of `comparisons` in a summary."""

from typing import Any, Literal

from concretize.report.compare.differences import COMPARED


def falls(row: dict[str, Any], limit: float, end: Literal["low", "high"] = "high") -> list[str]:
    """The methods that are shown to have fallen by more than `limit` or, with `low`, that may have."""
    return [method for method in COMPARED if row[method] and row[method][end] < -limit]


def is_worse(row: dict[str, Any], limit: float) -> bool:
    """A set that is too hard for every model does not fail the check, so `dead` counts on the widest rows only."""
    return bool(falls(row, limit) or (row["overall"] and row["dead"]))
