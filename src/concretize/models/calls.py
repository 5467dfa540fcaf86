"""A call to a model, its reply, its errors, and the interface of a backend."""

import re
from dataclasses import dataclass, field
from typing import Any, Protocol

from concretize.core.reasoning_tags import after_thinking

Messages = list[dict[str, str]]

# Characters in one reply, reasoning included. Escaped as JSON, that still fits on a line of a results file.
LONGEST_REPLY = 8_000_000
# A call that fails after this many seconds had probably reached the model.
SLOW_FAILURE = 1.0

_AT_THE_CAP = frozenset({"length", "max_tokens", "max_output_tokens", "model_length"})
_LONGEST_MESSAGE = 300
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Call:
    """One request to a model.

    `key` is the journal's. `sampling` holds the request's settings, apart from the cap and the seed.
    """

    key: str
    messages: Messages
    sampling: dict[str, Any]
    cap: int
    seed: int
    stream: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        """What to send, apart from the cap. A null is left out. An extra `seed` is mixed into the call's own."""
        seed = self.seed if self.sampling.get("seed", 0) is not None else None
        return {name: value for name, value in {**self.sampling, "seed": seed}.items() if value is not None}

    @property
    def size(self) -> int:
        """The prompt's length in bytes."""
        return sum(len(message["content"].encode()) for message in self.messages)


@dataclass(frozen=True)
class Reply:
    """A model's reply. `text` is the content as it came, and `reasoning` what the server returned apart from it.

    Attributes:
        reasoning_tokens: Those of the `completion_tokens` that went into reasoning, if they were reported.
        dropped: The settings that did not reach the model.
        lowered_cap: The cap that applied, where the model had no room for the one asked for.
        estimated: The server did not count the `completion_tokens`.
        served: The `model`, `fingerprint` and `provider` that the server named.
    """

    text: str
    reasoning: str | None = None
    finish_reason: str = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    dropped: tuple[str, ...] = ()
    lowered_cap: int | None = None
    estimated: bool = False
    reasoning_tokens: int | None = None
    served: dict[str, str] = field(default_factory=dict)

    @property
    def is_too_long(self) -> bool:
        return len(self.text) + len(self.reasoning or "") > LONGEST_REPLY

    @property
    def note(self) -> str | None:
        """Why the reply has no answer, where the server's setup is the likely cause."""
        if self.finish_reason != "stop" or self.text.strip() or not self.reasoning:
            return None
        return (
            "the server returned the whole reply as reasoning; check its reasoning parser "
            "(--reasoning-parser in vLLM and SGLang)"
        )


class NoReply(Exception):
    """A call has no reply this time. The same command asks it again."""


class CallFailed(NoReply):
    """This one call failed, after any retries. It is recorded as an error and never as a wrong answer.

    It is `lasting` when the call itself was refused, and not when a transient error outlasted the retries.
    """

    def __init__(self, message: str, *, lasting: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting


class CallDeferred(NoReply):
    """The call was not asked: a batch is waiting, this is a dry run, or the run has stopped."""


@dataclass(eq=False)
class AttemptError(Exception):
    """One attempt gave no reply.

    `billed` is the usage that the server reported all the same. With `may_be_billed`, the model may have done
    the work and no usage came back, so the attempt is counted at its worst case.
    """

    message: str
    billed: Reply | None = None
    may_be_billed: bool = False

    def __str__(self) -> str:
        return self.message


class Refused(AttemptError):
    """The call is not retried, since it would fail again."""


class PromptRefused(Refused):
    """The prompt itself was refused, which says nothing about other calls."""


class TooLong(Refused):
    def __init__(self, billed: Reply | None = None) -> None:
        message = f"the reply is longer than the limit of {LONGEST_REPLY:,} characters"
        super().__init__(message, billed, may_be_billed=billed is None)


@dataclass(eq=False)
class TransientError(AttemptError):
    """An error that may be gone on the next try.

    `wait` is the pause that the server asked for. `fatal` is the message to stop with if the error outlasts
    the retries and no other call gets through.
    """

    throttled: bool = False
    wait: float | None = None
    fatal: str | None = None


class Backend(Protocol):
    async def complete(self, call: Call) -> Reply:
        """Make one attempt. Raises `TransientError`, `Refused`, or `ModelError` when no call can succeed."""

    async def close(self) -> None: ...


def well_formed(text: str) -> str:
    """Replace lone surrogates, which are halves of a character and cannot be sent, stored or tokenized."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def estimate_tokens(size: int) -> int:
    """Tokens in `size` bytes, for a server that does not count. It errs on the high side for prose."""
    return size // 3 + 1


def counted_reply(
    call: Call,
    text: str,
    reasoning: str | None,
    finish_reason: str | None,
    prompt_tokens: int | None,
    completion_tokens: int | None,
) -> Reply:
    """A reply from what a model returned. Missing token counts are estimated.

    A reply that used its whole cap and never got past its reasoning was cut off, even if it says `stop`.
    """
    text, reasoning = well_formed(text), well_formed(reasoning or "")
    finish = well_formed(finish_reason or "").lower()[:64]
    if finish in _AT_THE_CAP or (
        (completion_tokens or 0) >= call.cap
        and (not finish or (finish == "stop" and not (after_thinking(text) or "").strip()))
    ):
        finish = "length"
    estimate = min(call.cap, estimate_tokens(len((text + reasoning).encode()))) if text or reasoning else 0
    completion = completion_tokens or (call.cap if finish == "length" else estimate)
    prompt = prompt_tokens or estimate_tokens(call.size)
    estimated = completion != (completion_tokens or 0)
    return Reply(text, reasoning or None, finish or "stop", prompt, completion, estimated=estimated)


def one_line(message: str) -> str:
    """Another program's message, kept short and without a terminal's control codes."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in message).split())
    return line if len(line) <= _LONGEST_MESSAGE else f"{line[:_LONGEST_MESSAGE]}..."
