"""A call to a model, its reply, its errors, and the interface of a backend."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

Messages = list[dict[str, str]]

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Call:
    """`key` is the journal's. `sampling` holds the request's settings, apart from the cap and the seed."""

    key: str
    messages: Messages
    sampling: dict[str, Any]
    cap: int
    seed: int

    @property
    def size(self) -> int:
        """The prompt's length in bytes."""
        return sum(len(message["content"].encode()) for message in self.messages)


@dataclass(frozen=True)
class Reply:
    """`text` is the content as it came, and `reasoning` what the server returned apart from it.

    `dropped` names the settings that did not reach the model. `lowered_cap` is the cap that applied, where
    the model had no room for the one asked for.
    """

    text: str
    reasoning: str | None = None
    finish_reason: str = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    dropped: tuple[str, ...] = ()
    lowered_cap: int | None = None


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


class Refused(Exception):
    """A backend turned a call down, and would do so again."""


class PromptRefused(Refused):
    """The prompt itself was refused, which says nothing about other calls."""


Unfit = PromptRefused


@dataclass
class TransientError(Exception):
    """An error that may be gone on the next try.

    `wait` is the pause that the server asked for, and `billed` what it charged all the same. `fatal` is the
    message to stop with if the error outlasts the retries and no other call gets through.
    """

    message: str
    throttled: bool = False
    wait: float | None = None
    billed: Reply | None = None
    fatal: str | None = None

    def __str__(self) -> str:
        return self.message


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
