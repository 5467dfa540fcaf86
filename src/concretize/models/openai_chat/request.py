"""Writes requests as one model's server takes them, and learns from what it refuses."""

import re
from dataclasses import replace
from typing import Any

from concretize.models.address import Address
from concretize.models.calls import Call, Reply, estimate_tokens
from concretize.models.openai_chat.response import ErrorResponse

Body = dict[str, Any]

CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_DROPPABLE = ("seed", "top_p", "temperature", "reasoning_effort", "stream", "stream_options")
_SMALLEST_CAP = 16
_SMALLEST_CONTEXT = 1000

_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|unknown (?:name|field|param|arg)|unrecognized|unexpected"
    r"|not (?:permitted|allowed)|cannot both|deprecated|may only be|when thinking",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r"(?:context (?:length|size|window|limit)|max_model_len)\D{0,30}(\d+)", re.IGNORECASE)
_CEILING = re.compile(
    r"(?:at most|model limit of|less than or equal to|<=|\[1,|maximum(?: allowed)?(?: value)? (?:is|of))\D{0,3}(\d+)",
    re.IGNORECASE,
)
_TOO_HIGH = r"too (?:large|big|high)|exceed|must be <=|supported range"
_CAP_NAME = r"(?i:max\w* ?tokens)"
_PROMPT = re.compile(
    r"(?<!at least )\b(\d+) (?:in the messages|input tokens|tokens from the input|of text input)"
)
# An alias such as gemini-flash-latest has no version, and stands for the newest.
_GEMINI = re.compile(r"\bgemini-(?:(\d{1,2})(?:\.(\d{1,2}))?\b|[a-z-]+-latest)")
_CLAUDE = re.compile(r"(?:^|[ /.])claude-")


def cap_of(body: Body) -> int | None:
    return next((body[name] for name in CAP_FIELDS if type(body.get(name)) is int), None)


def refused_field(error: ErrorResponse, body: Body) -> str | None:
    """The field of `body` that the server says it does not take."""
    if not _UNSUPPORTED.search(" ".join([error.message, *error.labels])):
        return None
    if body.get("stream") and re.search(r"(?i)\bstreaming\b", error.message):
        return "stream"
    fields = [name for name in body if name not in ("model", "messages")]
    if error.param in fields:
        return error.param
    patterns = {name: re.escape(name).replace("_", "_?") for name in fields}  # `top_p` or `topP`
    places = {name: re.search(rf"(?i)\b{pattern}\b", error.message) for name, pattern in patterns.items()}
    named = [(found.start(), name) for name, found in places.items() if found]
    if "cannot both" in error.message and places.get("top_p"):
        return "top_p"
    return min(named)[1] if named else None


def _ignored(address: Address, reply: Reply) -> set[str]:
    """The settings that this model, in the mode that `reply` shows, accepts and does not apply."""
    thought = reply.reasoning or reply.reasoning_tokens
    ignored = set(address.provider.ignored_when_thinking if thought else ())
    name = f"{reply.served.get('model', '')} {address.name}".lower()
    if (gemini := _GEMINI.search(name)) and (
        not gemini[1] or (int(gemini[1]), int(gemini[2] or 0)) >= (3, 6)
    ):
        ignored |= {"temperature", "top_p"}
    if _CLAUDE.search(name):
        ignored.add("seed")
        # Anthropic's own OpenAI-style endpoint ignores the effort. Gateways that apply it report reasoning.
        if not address.provider.sdk and not reply.reasoning and reply.reasoning_tokens is None:
            ignored.add("reasoning_effort")
    return ignored


class RequestBuilder:
    """Remembers what the server has refused, and leaves that out of later requests."""

    def __init__(self, address: Address, *, batched: bool = False) -> None:
        self._address = address
        self._batched = batched
        self._cap_field = address.provider.cap_field
        self._unsent = set(address.provider.unsent)
        self._ceiling: int | None = None

    def body(self, call: Call, cap: int) -> Body:
        settings = {**call.settings, self._cap_field: min(cap, self._ceiling or cap)}
        if call.stream and "stream" not in self._unsent:
            settings = {"stream": True, "stream_options": {"include_usage": True}, **settings}
        sent = {name: value for name, value in settings.items() if name not in self._unsent}
        return {"model": self._address.name, "messages": call.messages, **sent}

    def described(self, reply: Reply, call: Call, body: Body) -> Reply:
        """`reply`, with the settings that were dropped and the cap, if that was lowered."""
        ignored = {*reply.dropped, *_ignored(self._address, reply)}
        dropped = {name for name in call.settings if name not in body or name in ignored}
        cap = cap_of(body) or call.cap
        # llama.cpp takes any cap, and simply stops where its context ends.
        fills_a_context = reply.prompt_tokens + reply.completion_tokens >= _SMALLEST_CONTEXT
        if reply.finish_reason == "length" and fills_a_context and reply.completion_tokens < 0.9 * cap:
            cap = reply.completion_tokens
        return replace(reply, dropped=tuple(sorted(dropped)), lowered_cap=cap if cap < call.cap else None)

    def learn(self, error: ErrorResponse, body: Body) -> bool:
        """Leave a refused setting out of later requests, and say whether there was one."""
        field = refused_field(error, body) if error.status in (400, 422) else None
        if field in CAP_FIELDS and not (_CONTEXT.search(error.message) or _CEILING.search(error.message)):
            self._cap_field = next(name for name in CAP_FIELDS if name != field)
            return True
        # A value that the model lacks is the user's slip, and no reason to run at another effort.
        if field == "reasoning_effort" and re.search(r"\bvalues?\b", error.message):
            return False
        if field in _DROPPABLE:
            self._unsent.add(field)
        # A reasoning model names one refused setting at a time, and a round of a batch takes hours.
        if field == "temperature" and self._batched:
            self._unsent.add("top_p")
        return field in _DROPPABLE

    def lower_cap(self, error: ErrorResponse, call: Call, body: Body) -> int | None:
        """A cap that may fit, where the error is that the one in `body` does not.

        It depends on the call alone, and never on which calls came before.
        """
        cap, message = cap_of(body) or call.cap, re.sub(r"(?<=\d),(?=\d{3})", "", error.message)
        if error.tokens_over_limit:
            return room if (room := cap - error.tokens_over_limit) >= _SMALLEST_CAP else None
        about_cap = error.param in CAP_FIELDS or re.search(rf"\b{cap}\b|{_CAP_NAME}", message)
        if error.status not in (400, 422) or not about_cap or "exceed_context_size_error" in error.labels:
            return None
        if context := _CONTEXT.search(message):
            prompt = _PROMPT.search(message)
            room = int(context[1]) - (int(prompt[1]) if prompt else estimate_tokens(call.size))
            if not prompt and room < _SMALLEST_CAP:
                room = int(context[1]) // 2  # the estimate may be too high
            lower = room if room < cap else cap * 3 // 4
        elif (ceiling := _CEILING.search(message)) and 0 < int(ceiling[1]) < cap:
            lower = self._ceiling = int(ceiling[1])
        elif re.search(rf"{_TOO_HIGH}|\b{cap} ?>", message) and re.search(_CAP_NAME, message):
            lower = cap // 2
        else:
            return None
        return lower if lower >= _SMALLEST_CAP else None
