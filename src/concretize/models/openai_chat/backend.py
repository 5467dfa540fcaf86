"""Makes one attempt at a chat completion, and adjusts the request to what the server accepts."""

import time
from dataclasses import replace
from typing import Protocol

from concretize.core.errors import ModelError
from concretize.models.calls import Call, PromptRefused, Reply, TransientError
from concretize.models.openai_chat import errors
from concretize.models.openai_chat.request import Body, RequestBuilder
from concretize.models.openai_chat.response import ErrorResponse, or_cut_off
from concretize.models.remote.endpoint import Endpoint, Unreachable

_MOST_ADJUSTMENTS = 40


class Client(Protocol):
    """Sends a request in OpenAI's chat format, as it is or translated for another protocol."""

    async def send(self, body: Body, call: Call) -> Reply | ErrorResponse:
        """The server's reply or error.

        Raises `Unreachable`, `TransientError` or `Refused` when there is no response to read.
        """

    async def close(self) -> None: ...


def _prompt_was_cut(call: Call, reply: Reply) -> bool:
    """Whether the server shortened the prompt.

    Ollama gives no sign but the count: too few tokens for the text, or just enough to fill a context.
    """
    tokens = reply.prompt_tokens
    fills_a_context = any((tokens + short).bit_count() == 1 for short in (0, 1))
    return tokens >= 1000 and call.size > (3 if fills_a_context else 6) * tokens


class ChatBackend:
    def __init__(self, endpoint: Endpoint, client: Client) -> None:
        self._endpoint = endpoint
        self._client = client
        self._builder = RequestBuilder(endpoint.address)
        self._has_answered = False

    async def complete(self, call: Call) -> Reply:
        """Makes one attempt.

        A request that is refused for a setting costs nothing, so it is adjusted and sent again at once.
        """
        cap, over_limit = call.cap, None
        for _ in range(_MOST_ADJUSTMENTS):
            body, started = self._builder.body(call, cap), time.monotonic()
            outcome = or_cut_off(await self._send(body, call), call)
            if isinstance(outcome, Reply):
                return self._accepted(outcome, call, body)
            error = outcome
            if error.tokens_over_limit == over_limit:  # a lower cap made no difference
                break
            over_limit = error.tokens_over_limit or None
            if lower := self._builder.lower_cap(error, call, body):
                cap = lower
            elif not self._builder.learn(error, body):
                break
        seconds = time.monotonic() - started
        raise errors.classify(error, body, self._endpoint, seconds, has_answered=self._has_answered)

    async def close(self) -> None:
        await self._client.close()

    def _accepted(self, reply: Reply, call: Call, body: Body) -> Reply:
        self._has_answered = True
        if self._endpoint.address.provider.cuts_prompts and _prompt_was_cut(call, reply):
            raise PromptRefused(
                f"the server cut the prompt to {reply.prompt_tokens:,} tokens; "
                "restart it with a larger OLLAMA_CONTEXT_LENGTH"
            )
        # Some gateways put their error, with the key in it, where the model's words belong.
        hide = self._endpoint.without_keys
        reply = replace(
            reply,
            text=hide(reply.text),
            reasoning=reply.reasoning and hide(reply.reasoning),
            served={name: hide(value) for name, value in reply.served.items()},
        )
        return self._builder.described(reply, call, body)

    async def _send(self, body: Body, call: Call) -> Reply | ErrorResponse:
        try:
            return await self._client.send(body, call)
        except Unreachable as cause:
            fatal = (
                f"{self._endpoint.model}: cannot connect to {self._endpoint.url or 'the provider'} ({cause}); "
                "start the server or correct the URL, and run the same command again"
            )
            if self._has_answered:
                raise TransientError("cannot connect to the server", fatal=fatal) from None
            raise ModelError(fatal) from None
