"""The check behind `--fail-if-gap`, on the rows of `gaps` in a summary."""

from typing import Any, Literal

End = Literal["low", "high"]


def is_above(row: dict[str, Any], limit: float, end: End) -> bool:
    """Whether that end of the gap's interval is above the limit.

    Any one row can fail the check by its low end, so that end is corrected for the number of rows. Every row
    must pass by its high end, which needs no correction.
    """
    return bool(row["corrected"]["low"] > limit if end == "low" else row["gap"]["high"] > limit)


def why_unseen(row: dict[str, Any], limit: float, end: End) -> str | None:
    """Why a gap above the limit would not show in this row, if it would not."""
    highest = {
        "corrected": row["corrected_highest"],
        "gap": (row["unsettled"] or {}).get("highest", row["gap"]),
    }
    if is_above(highest, limit, end):
        return "replies that are cut off, unreadable or missing could hide a larger gap"
    if row["mostly_unanswered"]:
        return "most replies by formal or by natural are cut off or unreadable"
    return "the model is at or near chance on formal" if row["at_chance"] else None


def without_gap(summary: dict[str, Any]) -> list[str]:
    """The models that have no gap at all, and then the sets on which the others were asked but have none."""
    measured = {(row["label"], row["set"]) for row in summary["gaps"]}
    models = {label for label, _ in measured}
    asked = dict.fromkeys((cell["label"], cell["set"]) for cell in summary["cells"] if not cell["pooled"])
    return [model["label"] for model in summary["models"] if model["label"] not in models] + [
        f"{label} on {name}" for label, name in asked if label in models and (label, name) not in measured
    ]
