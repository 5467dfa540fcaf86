"""Reads a chat completion, or the error that came in its place, in the shapes that servers really send."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from concretize.core.reasoning_tags import after_thinking
from concretize.models.calls import Call, Reply, estimate_tokens, well_formed

# The server gave up, so the text is not what the model would have said.
BROKEN_OFF = frozenset({"abort", "aborted", "cancelled", "error", "insufficient_system_resource", "timeout"})
_AT_THE_CAP = frozenset({"length", "max_tokens", "max_output_tokens", "model_length"})
_RETRY_DELAY = re.compile(r'"retryDelay": "(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class ErrorResponse:
    """A server's error. `labels` are its `type`, `code` and `status`, in lower case.

    The message may echo a key, so it is redacted before it is shown. `billed` is any usage that came with it.
    """

    status: int
    message: str
    labels: frozenset[str] = frozenset()
    param: str | None = None
    wait: float | None = None
    billed: Reply | None = None

    @property
    def is_refusal(self) -> bool:
        """Whether the status blames the request, and not the moment."""
        return 400 <= self.status < 500 and self.status not in (408, 409, 424, 425, 429, 499)


def _table(value: Any) -> dict[str, Any]:
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def _text(content: Any, kind: str = "text") -> str:
    """A string, or the parts of one `kind` in a list of parts."""
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict) and part.get("type", "text") == kind]
        return "".join(_text(part.get(kind)) for part in parts)
    return well_formed(content) if isinstance(content, str) and kind == "text" else ""


def _number(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < 1e12 else None


def _counted(text: str, reasoning: str, finish: str, usage: dict[str, Any], call: Call) -> Reply:
    prompt, completion = _number(usage.get("prompt_tokens")), _number(usage.get("completion_tokens"))
    if prompt and (total := _number(usage.get("total_tokens"))):
        completion = max(completion or 0, total - prompt)  # Gemini counts thinking in the total alone
    if not completion and finish == "length":
        completion = call.cap
    elif not completion and (text or reasoning):
        completion = min(call.cap, estimate_tokens(len((text + reasoning).encode())))
    prompt = prompt or estimate_tokens(call.size)
    return Reply(
        text, reasoning or None, finish, int(prompt), int(completion or 0), _number(usage.get("cost"))
    )


def _finish_reason(choice: dict[str, Any], text: str, usage: dict[str, Any], call: Call) -> str:
    """A reply that used its whole cap and never got past its reasoning was cut off, even if it says `stop`."""
    finish = _text(choice.get("finish_reason")).lower()[:64]
    used_up = (_number(usage.get("completion_tokens")) or 0) >= call.cap
    unanswered = used_up and finish == "stop" and not (after_thinking(text) or "").strip()
    if finish in _AT_THE_CAP or (used_up and not finish) or unanswered:
        return "length"
    return finish or "stop"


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
    """The error may be nested, flat (SGLang), in a list (Gemini), in a choice (OpenRouter) or plain text."""
    whole = _table(body)
    inner = whole.get("error") or _table(whole.get("choices")).get("error") or whole
    error = _table(inner) or {"message": inner}
    message = error.get("message") or error.get("detail") or body or "an empty body"
    if status == 200 and error.get("code") in (401, 402, 429):
        status = error["code"]
    return ErrorResponse(
        status,
        well_formed(message if isinstance(message, str) else json.dumps(message))[:20_000],
        frozenset(str(error[name]).lower() for name in ("type", "code", "status") if error.get(name)),
        _text(error.get("param")) or None,
        _retry_after(headers, body),
        billed,
    )


def read(status: int, body: Any, headers: Mapping[str, str], call: Call) -> Reply | ErrorResponse:
    """`body` is parsed JSON, or the text that would not parse."""
    whole = _table(body)
    choice, usage = _table(whole.get("choices")), _table(whole.get("usage"))
    message = _table(choice.get("message"))
    text = _text(message.get("content")) or _text(message.get("refusal"))
    reasoning = _text(message.get("reasoning")) or _text(message.get("reasoning_content"))
    reasoning = reasoning or _text(message.get("content"), "thinking")
    reply = _counted(text, reasoning, _finish_reason(choice, text, usage, call), usage, call)
    billed = reply if usage or text or reasoning else None
    if status != 200 or not choice or whole.get("error") or choice.get("error"):
        return read_error(status, body, headers, billed)
    if reply.finish_reason in BROKEN_OFF:
        return ErrorResponse(status, f"the reply ended with '{reply.finish_reason}'", billed=billed)
    # A reply that ran out, or was filtered, while thinking has no message on some servers.
    if reply.finish_reason == "stop" and not (message and (text or reasoning or choice.get("finish_reason"))):
        return ErrorResponse(status, "the reply has no message", billed=billed)
    return reply
