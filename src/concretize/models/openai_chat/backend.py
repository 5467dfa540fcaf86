"""Plain, unstreamed chat completions from an OpenAI-compatible server."""

from dataclasses import replace

from concretize.core.errors import ModelError
from concretize.models.calls import Call, PromptRefused, Reply, TransientError
from concretize.models.openai_chat import errors, response
from concretize.models.openai_chat.request import Body, RequestBuilder
from concretize.models.remote.endpoint import Endpoint
from concretize.models.remote.transport import HttpResponse, Transport, Unreachable
from concretize.models.settings import Limits, Model

_MOST_ADJUSTMENTS = 40


def _prompt_was_cut(call: Call, reply: Reply) -> bool:
    """Ollama gives no sign but the count: too few tokens for the text, or just enough to fill a context."""
    tokens = reply.prompt_tokens
    fills_a_context = any((tokens + short).bit_count() == 1 for short in (0, 1))
    return tokens >= 1000 and call.size > (3 if fills_a_context else 6) * tokens


class ChatBackend:
    def __init__(self, model: Model, limits: Limits) -> None:
        self._address = model.address
        self._endpoint = Endpoint(model)
        self._builder = RequestBuilder(self._address)
        self._transport = Transport(self._endpoint, limits.timeout)
        self._has_answered = False

    async def complete(self, call: Call) -> Reply:
        """A request that is refused for a setting costs nothing, so it is adjusted and sent again at once."""
        cap = call.cap
        for _ in range(_MOST_ADJUSTMENTS):
            body = self._builder.body(call, cap)
            outcome = response.read(*await self._post(body), call)
            if isinstance(outcome, Reply):
                return self._accepted(outcome, call, body)
            error = outcome
            if lower := self._builder.lower_cap(error, call, body):
                cap = lower
            elif not self._builder.learn(error, body):
                break
        raise errors.classify(error, body, self._endpoint, has_answered=self._has_answered)

    async def close(self) -> None:
        await self._transport.close()

    def _accepted(self, reply: Reply, call: Call, body: Body) -> Reply:
        self._has_answered = True
        if self._address.provider.cuts_prompts and _prompt_was_cut(call, reply):
            raise PromptRefused(
                f"the server cut the prompt to {reply.prompt_tokens:,} tokens; "
                "restart it with a larger OLLAMA_CONTEXT_LENGTH"
            )
        # Some gateways put their error, with the key in it, where the model's words belong.
        hide = self._endpoint.without_keys
        reply = replace(reply, text=hide(reply.text), reasoning=reply.reasoning and hide(reply.reasoning))
        return self._builder.described(reply, call, body)

    async def _post(self, body: Body) -> HttpResponse:
        try:
            return await self._transport.post("/chat/completions", body)
        except Unreachable as cause:
            fatal = (
                f"{self._endpoint.model}: cannot connect to {self._endpoint.url} ({cause}); "
                "start the server or correct the URL, and run the same command again"
            )
            if self._has_answered:
                raise TransientError(f"cannot connect ({cause})", fatal=fatal) from None
            raise ModelError(fatal) from None
