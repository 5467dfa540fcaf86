"""Watches what a vendor's SDK really sends and receives.

pydantic-ai leaves out the settings that a model does not take, some of them without a warning. Reading the
request on its way out is the one sure way to know which applied.
"""

import json
from collections.abc import AsyncIterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2

from concretize.models.calls import TooLong
from concretize.models.remote.endpoint import Endpoint
from concretize.models.remote.transport import CONNECT_TIMEOUT, LARGEST_BODY, proxy_for, tls_context

_EFFORT_FIELDS = {
    "effort",
    "reasoningeffort",
    "reasoningconfig",
    "thinking",
    "thinkinglevel",
    "thinkingbudget",
}


def _plain(name: str) -> str:
    """A field's name in one spelling. Vendors spell one field as `top_p` or `topP`."""
    return name.removeprefix("google_").replace("_", "").lower()


def _field_names(body: Any) -> set[str]:
    if not isinstance(body, dict):
        return set()
    return {name for key, value in body.items() for name in (_plain(key), *_field_names(value))}


@dataclass
class Exchange:
    """The request of one attempt. `fields` has its names, at any depth, and is empty until it is sent."""

    fields: set[str] = field(default_factory=set)

    def has(self, setting: str) -> bool:
        names = _EFFORT_FIELDS if setting == "reasoning_effort" else {_plain(setting)}
        return not names.isdisjoint(self.fields)


current_exchange: ContextVar[Exchange] = ContextVar("exchange")


def note_request(endpoint: Endpoint, body: bytes | str, headers: Mapping[str, Any]) -> None:
    """Records the fields of a request that is leaving.

    Also has the short-lived cloud tokens in `headers` redacted, since an error may quote them.
    """
    current_exchange.get().fields = _field_names(json.loads(body))
    for name, value in headers.items():
        text = value.decode() if isinstance(value, bytes) else value
        if name.lower() == "x-amz-security-token" or text.startswith("Bearer "):
            endpoint.hide(text)


class _Limited(httpx2.AsyncByteStream):
    """A response body that raises `TooLong` past the limit.

    An event stream is limited event by event, and the client limits the text that the events add up to.
    """

    def __init__(self, stream: Any, *, events: bool) -> None:
        self._stream = stream
        self._events = events

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for block in self._stream:
            size = len(block) + (0 if self._events and b"\n" in block else size)
            if size > LARGEST_BODY:
                raise TooLong
            yield block

    async def aclose(self) -> None:
        await self._stream.aclose()


def http_client(endpoint: Endpoint, timeout: float) -> httpx2.AsyncClient:
    """An HTTP client for an SDK, which follows no redirect and holds to the limit on a reply's size."""

    async def sending(request: httpx2.Request) -> None:
        note_request(endpoint, request.content, request.headers)

    async def receiving(response: httpx2.Response) -> None:
        events = "event-stream" in response.headers.get("content-type", "")
        response.stream = _Limited(response.stream, events=events)

    return httpx2.AsyncClient(
        proxy=proxy_for(endpoint.url or "https://googleapis.com"),
        trust_env=False,
        verify=tls_context(),
        timeout=httpx2.Timeout(timeout, connect=CONNECT_TIMEOUT),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        event_hooks={"request": [sending], "response": [receiving]},
    )
