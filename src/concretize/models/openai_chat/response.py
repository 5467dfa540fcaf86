"""Reads a chat completion, or the error that came in its place, in the shapes that servers really send."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

from concretize.models.calls import Call, Reply, counted_reply, one_line, well_formed

# The server gave up, so the text is not what the model would have said.
BROKEN_OFF = frozenset({"abort", "aborted", "cancelled", "error", "insufficient_system_resource", "timeout"})
_SERVED = {"model": "model", "fingerprint": "system_fingerprint", "provider": "provider"}
_RATE_LIMIT = re.compile(r"\bLimit:? (\d[\d,]{0,15}),? Requested:? (\d[\d,]{0,15})")
_RETRY_DELAY = re.compile(r'"retryDelay": "(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class ErrorResponse:
    """A server's error. `labels` are its `type`, `code`, `status` and `reason`, in lower case.

    The message may echo a key, so it is redacted before it is shown. `billed` is any usage that came with it.
    """

    status: int
    message: str
    labels: frozenset[str] = frozenset()
    param: str | None = None
    wait: float | None = None
    billed: Reply | None = None

    @property
    def tokens_over_limit(self) -> int:
        """By how much the request alone is over a limit on tokens a minute, so that no wait can help."""
        found = _RATE_LIMIT.search(self.message) if self.status in (413, 429) else None
        limit, requested = (int(count.replace(",", "")) for count in found.groups()) if found else (0, 0)
        least = int(self.status == 429 and self.message.startswith("Request too large"))
        return max(requested - limit if limit else 0, least)

    @property
    def is_throttled(self) -> bool:
        """Whether the error is a rate limit.

        OpenRouter answers 402 while the calls in flight have reserved the account's credit.
        """
        if self.status == 402:
            return self.wait is not None or "in_flight_budget_exhausted" in self.labels
        waits = self.status in (429, 529) or (self.status == 503 and self.wait is not None)
        return waits and not self.tokens_over_limit

    @property
    def is_refusal(self) -> bool:
        """Whether the status blames the request, and not the moment."""
        return (
            400 <= self.status < 500
            and self.status not in (408, 409, 424, 425, 499)
            and not self.is_throttled
        )


def first_object(value: Any) -> dict[str, Any]:
    """`value` or its first item, if that is a JSON object. Otherwise an empty one."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def _text(content: Any, kind: str = "text") -> str:
    """A string, or the parts of one `kind` in a list of parts."""
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict) and part.get("type", "text") == kind]
        return "".join(_text(part.get(kind)) for part in parts)
    return content if isinstance(content, str) and kind == "text" else ""


def _number(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < 1e12 else None


def message_parts(message: dict[str, Any]) -> tuple[str, str]:
    """The text and the reasoning of a message, or of a chunk's delta."""
    reasoning = _text(message.get("reasoning")) or _text(message.get("reasoning_content"))
    text = _text(message.get("content")) or _text(message.get("refusal"))
    return text, reasoning or _text(message.get("content"), "thinking")


def _cost(usage: dict[str, Any]) -> float | None:
    """What the call cost, if the server says.

    With the user's own provider key, OpenRouter's `cost` is only its fee.
    """
    cost = _number(usage.get("cost"))
    if usage.get("is_byok") is not True:
        return cost
    upstream = _number(first_object(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def _reply(whole: dict[str, Any], call: Call) -> Reply:
    choice, usage = first_object(whole.get("choices")), first_object(whole.get("usage"))
    prompt, completion, total = (
        int(_number(usage.get(f"{name}_tokens")) or 0) for name in ("prompt", "completion", "total")
    )
    if prompt:
        completion = max(completion, total - prompt)  # Gemini counts thinking in the total alone
    text, reasoning = message_parts(first_object(choice.get("message")))
    thinking = _number(first_object(usage.get("completion_tokens_details")).get("reasoning_tokens"))
    return replace(
        counted_reply(call, text, reasoning, _text(choice.get("finish_reason")), prompt, completion),
        cost=_cost(usage),
        reasoning_tokens=None if thinking is None else int(thinking),
        served={
            name: one_line(value) for name, field in _SERVED.items() if (value := _text(whole.get(field)))
        },
    )


def _retry_after(headers: Mapping[str, str], body: Any) -> float | None:
    delay = _RETRY_DELAY.search(json.dumps(body))
    stated = [
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (delay and delay[1], 1),
    ]
    for text, unit in stated:
        try:
            seconds = float(text or "") * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(text or "").timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    return None


def read_error(
    status: int, body: Any, headers: Mapping[str, str], billed: Reply | None = None
) -> ErrorResponse:
    """Reads an error's body.

    The error may be nested, flat (SGLang), in a list (Gemini), in a choice (OpenRouter) or plain text.
    """
    whole = first_object(body)
    inner = whole.get("error") or first_object(whole.get("choices")).get("error") or whole
    error = first_object(inner) or {"message": inner}
    message = error.get("message") or error.get("detail") or body or "an empty body"
    if status == 200 and error.get("code") in (401, 402, 429):
        status = error["code"]
    labels = [*map(error.get, ("type", "code", "status")), first_object(error.get("metadata")).get("reason")]
    return ErrorResponse(
        status,
        well_formed(message if isinstance(message, str) else json.dumps(message))[:20_000],
        frozenset(str(label).lower() for label in labels if label),
        _text(error.get("param")) or None,
        _retry_after(headers, body),
        billed,
    )


def read(status: int, body: Any, headers: Mapping[str, str], call: Call) -> Reply | ErrorResponse:
    """The reply or the error in an HTTP response. `body` is parsed JSON, or the text that would not parse."""
    whole = first_object(body)
    choice, reply = first_object(whole.get("choices")), _reply(whole, call)
    has_words = reply.text or reply.reasoning
    billed = reply if first_object(whole.get("usage")) or has_words else None
    if status != 200 or not choice or whole.get("error") or choice.get("error"):
        return read_error(status, body, headers, billed)
    if reply.finish_reason in BROKEN_OFF:
        return ErrorResponse(status, f"the reply ended with '{reply.finish_reason}'", billed=billed)
    # A reply that ran out, or was filtered, while thinking has no message on some servers.
    has_message = first_object(choice.get("message")) and (has_words or choice.get("finish_reason"))
    if reply.finish_reason == "stop" and not has_message:
        return ErrorResponse(status, "the reply has no message", billed=billed)
    return reply


def or_cut_off(outcome: Reply | ErrorResponse, call: Call) -> Reply | ErrorResponse:
    """Turns one error into a cut-off reply.

    OpenAI sends an error in place of a reply whose reasoning used up a small cap.
    """
    if isinstance(outcome, ErrorResponse) and "model output limit was reached" in outcome.message:
        return counted_reply(call, "", None, "length", None, None)
    return outcome
