"""A Python function as a model, such as in-process vLLM or a trainer's sampler.

The function takes a list of messages. It is also given each of `temperature`, `top_p`, `max_tokens`, `seed`,
`reasoning_effort` and the extra fields that it has a keyword for. It returns the reply's text, or a dict of
the fields of `_Returned`.
"""

import asyncio
import inspect
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictStr

from concretize.core.errors import InputError, ModelError
from concretize.core.validation import validated
from concretize.models.calls import Call, Reply, TransientError, counted_reply, one_line
from concretize.models.settings import Limits, ModelFunction

_log = logging.getLogger(__name__)


class _Returned(BaseModel):
    """A function's reply. A chat message, with its `role` and `content`, is one too."""

    model_config = ConfigDict(extra="forbid")

    text: StrictStr = Field(validation_alias=AliasChoices("text", "content"))
    role: Literal["assistant"] = Field(default="assistant", exclude=True)
    reasoning: str | None = None
    finish_reason: str | None = None
    prompt_tokens: int | None = Field(default=None, ge=0, lt=10**12)
    completion_tokens: int | None = Field(default=None, ge=0, lt=10**12)


def _keywords(function: ModelFunction, settings: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return settings
    return {name: value for name, value in settings.items() if name in parameters}


class FunctionBackend:
    """Calls the user's function.

    A sync function gets one call at a time unless `concurrency` was set, since few samplers are thread-safe.
    """

    def __init__(self, name: str, function: ModelFunction, limits: Limits) -> None:
        self._name = name
        self._function = function
        threads = limits.concurrency if "concurrency" in limits.model_fields_set else 1
        self._threads = ThreadPoolExecutor(threads, "concretize-function")
        self._has_answered = self._has_raised = False

    async def complete(self, call: Call) -> Reply:
        settings = {**call.settings, "max_tokens": call.cap}
        given = _keywords(self._function, settings)
        work = partial(self._function, [dict(message) for message in call.messages], **given)
        try:
            returned = await asyncio.get_running_loop().run_in_executor(self._threads, work)
            if inspect.isawaitable(returned):
                returned = await returned
        except Exception as error:  # the user's code may raise anything
            raise self._transient(error) from None
        self._has_answered = True
        return replace(self._reply(returned, call), dropped=tuple(sorted(settings.keys() - given.keys())))

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _transient(self, error: Exception) -> TransientError:
        if not self._has_raised:
            _log.warning("%s raised an exception, and the call will be retried", self._name, exc_info=error)
        self._has_raised = True
        said = one_line(f"the function raised {type(error).__name__}: {error}")
        return TransientError(said, fatal=None if self._has_answered else f"{self._name}: {said}; fix it")

    def _reply(self, returned: Any, call: Call) -> Reply:
        if not isinstance(returned, str | dict):
            raise ModelError(
                f"{self._name}: returned {type(returned).__name__}; return the reply's text, or a dict with 'text'"
            )
        try:
            fields = returned if isinstance(returned, dict) else {"text": returned}
            found = validated(_Returned, fields, f"the reply of {self._name}")
        except InputError as error:
            raise ModelError(str(error)) from None
        return counted_reply(call, **found.model_dump())
