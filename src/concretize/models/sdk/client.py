"""Translates a request in OpenAI's chat format for pydantic-ai, and its response or error back.

So these providers share the chat backend's handling of refused settings, caps, errors and secrets.
"""

import asyncio
import logging
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, cast, get_args

import httpx2
from botocore.exceptions import ConnectionError as BotoConnectionError
from pydantic_ai import ModelHTTPError, ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.settings import ModelSettings, ThinkingEffort

from concretize.core.errors import ModelError
from concretize.models.calls import LONGEST_REPLY, Call, Reply, TooLong, TransientError
from concretize.models.openai_chat.request import CAP_FIELDS, Body, cap_of
from concretize.models.openai_chat.response import ErrorResponse, first_object, read, read_error
from concretize.models.remote.endpoint import Endpoint, Unreachable
from concretize.models.remote.transport import timed_out
from concretize.models.sdk.vendors import Connection
from concretize.models.sdk.wire import Exchange, current_exchange
from concretize.models.settings import Limits

_SAME_NAME = ("temperature", "top_p", "seed")
_NOT_EXTRA = {"model", "messages", "stream", "stream_options", "reasoning_effort", *CAP_FIELDS, *_SAME_NAME}
_NO_CONNECTION = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, BotoConnectionError)

_log = logging.getLogger(__name__)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _completion(response: ModelResponse) -> dict[str, Any]:
    """`response` as a chat completion. A count of 0 reasoning tokens stands for none reported."""
    usage, details = response.usage, response.provider_details or {}
    finish = response.finish_reason or details.get("finish_reason")
    # pydantic-ai says `stop` for some streams that gave no reason. The vendor's own is in the details.
    if finish in (None, "stop") and not details.get("finish_reason"):
        raise TransientError("the stream ended before the reply did", may_be_billed=True)
    message = {"content": response.text, "reasoning": response.thinking}
    return {
        "model": response.model_name,
        "system_fingerprint": details.get("system_fingerprint"),
        "choices": [{"message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": usage.output_reasoning_tokens or None},
        },
    }


def _error_response(error: ModelHTTPError) -> ErrorResponse:
    body = error.body
    if aws := first_object(first_object(body).get("Error")):
        body = {"message": aws.get("Message"), "code": aws.get("Code")}
    return read_error(
        error.status_code, body if isinstance(body, dict | list) else str(body), error.headers or {}
    )


class SdkClient:
    def __init__(
        self, endpoint: Endpoint, limits: Limits, connect: Callable[[Endpoint, Limits], Connection]
    ) -> None:
        # The run records the settings that were left out.
        warnings.filterwarnings("ignore", "(?s).*(will be ignored|ignores? (it|them))", module="pydantic_ai")
        self._endpoint = endpoint
        self._timeout = limits.timeout
        try:
            with warnings.catch_warnings(record=True) as raised:
                self._connection = connect(endpoint, limits)
        except ModelError:
            raise
        except Exception as error:  # the SDKs' errors have no common base
            raise self._setup_error(error) from None
        for warning in raised:  # such as that the model is retired
            _log.warning("%s: %s", endpoint.model, warning.message)

    async def send(self, body: Body, call: Call) -> Reply | ErrorResponse:
        settings = self._settings(body)
        current_exchange.set(exchange := Exchange())
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._request(body, settings)
        except TimeoutError:
            raise timed_out(self._timeout) from None
        except Exception as error:
            if isinstance(error, ModelHTTPError) and exchange.fields:
                return _error_response(error)
            raise self._failure(error, exchange) from None
        outcome = read(200, _completion(response), {}, call)
        if isinstance(outcome, ErrorResponse):
            return outcome
        if self._connection.unmarked_cut_offs and outcome.completion_tokens == cap_of(body):
            outcome = replace(outcome, finish_reason="length")
        return replace(outcome, dropped=tuple(name for name in call.settings if not exchange.has(name)))

    async def close(self) -> None:
        await self._connection.close()

    def _settings(self, body: Body) -> ModelSettings:
        connection = self._connection
        settings = {
            "max_tokens": cap_of(body),
            "extra_headers": self._endpoint.headers,
            **connection.settings,
        }
        settings |= {name: body[name] for name in _SAME_NAME if name in body}
        if effort := body.get("reasoning_effort"):
            levels = {"none": False, **{level: level for level in get_args(ThinkingEffort)}}
            if connection.effort == "thinking" and effort not in levels:
                raise ModelError(f"{self._endpoint.model}: give a --reasoning-effort of {', '.join(levels)}")
            settings[connection.effort] = levels[effort] if connection.effort == "thinking" else effort
        if extras := {name: value for name, value in body.items() if name not in _NOT_EXTRA}:
            settings |= {connection.extras: extras} if connection.extras else extras
        return cast(ModelSettings, settings)

    async def _request(self, body: Body, settings: ModelSettings) -> ModelResponse:
        kinds = {"system": SystemPromptPart, "user": UserPromptPart}
        messages = [
            ModelRequest([kinds[message["role"]](message["content"]) for message in body["messages"]])
        ]
        if not body.get("stream") and settings["max_tokens"] <= self._connection.streams_above:
            return await model_request(self._connection.model, messages, model_settings=settings)
        size = 0
        async with model_request_stream(self._connection.model, messages, model_settings=settings) as stream:
            async for event in stream:
                size += len(getattr(getattr(event, "delta", None), "content_delta", None) or "")
                if size > LONGEST_REPLY:
                    raise TooLong
        return stream.get()

    def _failure(self, error: Exception, exchange: Exchange) -> Exception:
        if not exchange.fields:
            return self._setup_error(error)
        causes = list(_causes(error))
        if any(isinstance(cause, TooLong) for cause in causes):
            return TooLong()
        if any(isinstance(cause, _NO_CONNECTION) for cause in causes):
            return Unreachable(type(causes[-1]).__name__)
        return TransientError(self._described(error), may_be_billed=True)

    def _setup_error(self, error: Exception) -> ModelError:
        return ModelError(f"{self._endpoint.model}: {self._described(error)}; {self._endpoint.key_fix}")

    def _described(self, error: Exception) -> str:
        return self._endpoint.redact(f"{type(error).__name__}: {error}")
