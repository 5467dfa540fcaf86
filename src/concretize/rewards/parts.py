"""TRL's side of a reward: completions in, and rewards with their logged parts out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from concretize.core.errors import InputError

Completion = str | Sequence[Mapping[str, Any]]
LogMetric = Callable[[str, float], None]
# A completion's `score` and what it is made of. None is "not known", never zero.
Parts = dict[str, float | None]


def texts(completions: Sequence[Completion], **columns: Sequence[Any] | None) -> list[str]:
    """The text of each completion, once every one of `columns` is seen to have a value for each."""
    for name, column in {"completions": completions, **columns}.items():
        if isinstance(column, str) or (column is not None and len(column) != len(completions)):
            raise InputError(f"'{name}': give a list with one entry for each completion")
    return [_text(completion) for completion in completions]


def _text(completion: Completion | Mapping[str, Any] | None) -> str:
    if isinstance(completion, str) or not completion:
        return str(completion or "")
    messages = [completion] if isinstance(completion, Mapping) else completion
    said = [message for message in messages if message.get("role", "assistant") == "assistant"]
    content = (said[-1].get("content") if said else None) or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def paid(scored: Sequence[Parts], log_metric: LogMetric | None) -> list[float | None]:
    if log_metric is not None:
        for parts in scored:
            for name, value in parts.items():
                if value is not None:
                    log_metric(f"reward/{name}", value)
    return [parts["score"] for parts in scored]
