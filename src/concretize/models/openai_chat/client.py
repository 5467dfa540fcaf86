"""Posts chat completions to an OpenAI-compatible server."""

from concretize.models.calls import Call, Reply
from concretize.models.openai_chat import response, stream
from concretize.models.openai_chat.request import Body
from concretize.models.remote.endpoint import Endpoint
from concretize.models.remote.transport import Transport


class HttpClient:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._transport = Transport(endpoint, timeout)

    async def send(self, body: Body, call: Call) -> Reply | response.ErrorResponse:
        status, content, headers = await self._transport.post("/chat/completions", body, stream.join)
        return response.read(status, content, headers, call)

    async def close(self) -> None:
        await self._transport.close()
