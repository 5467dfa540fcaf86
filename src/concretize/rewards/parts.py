"""What the rewards share: reading TRL's completions, and logging the parts of a reward."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from concretize.core.errors import InputError
from concretize.core.reasoning_tags import after_thinking, opens_reasoning

Completion = str | Sequence[Mapping[str, Any]]
LogMetric = Callable[[str, float], None]
# A completion's `score` and what it is made of. None is "not known", never zero.
Parts = dict[str, float | None]


def completion_texts(
    completions: Sequence[Completion], prompts: Sequence[Any] | None = None, **columns: Sequence[Any] | None
) -> list[str]:
    """The text of each completion. Raises `InputError` unless each column has a value for each completion.

    Where a prompt is a string that ends inside a reasoning block, a completion that never closes it is empty.
    """
    for name, given in {"completions": completions, **columns}.items():
        if isinstance(given, str | Mapping) or (given is not None and len(given) != len(completions)):
            raise InputError(f"'{name}': give a list with one entry for each completion")
    texts = list(map(_text, completions))
    for index, prompt in zip(range(len(texts)), column(prompts, texts), strict=False):
        if isinstance(prompt, str) and opens_reasoning(prompt):
            texts[index] = after_thinking(texts[index], opened=True) or ""
    return texts


def column(given: Sequence[Any] | None, texts: Sequence[str], default: Any = None) -> Sequence[Any]:
    """An optional column, or `default` for each text. It may be an array, which has no truth value."""
    return [default] * len(texts) if given is None else given


def _text(completion: Completion | Mapping[str, Any] | None) -> str:
    if isinstance(completion, str) or not completion:
        return str(completion or "")
    messages = [completion] if isinstance(completion, Mapping) else completion
    said = [message for message in messages if message.get("role", "assistant") == "assistant"]
    content = (said[-1].get("content") if said else None) or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def logged_scores(scored: Sequence[Parts], log_metric: LogMetric | None) -> list[float | None]:
    """Logs every known part as `reward/PART`, and returns the scores."""
    if log_metric is not None:
        for parts in scored:
            for name, value in parts.items():
                if value is not None:
                    log_metric(f"reward/{name}", value)
    return [parts["score"] for parts in scored]
