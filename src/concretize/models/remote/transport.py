"""Posts JSON to a server and gives back whatever came.

This is aiohttp and not the openai SDK. The SDK's retries, redirects, parsing and headers from the environment
all assume that the server is OpenAI's, and its CPU time for each call holds back hundreds of calls in flight
(see benchmarks/throughput.py).
"""

import asyncio
import json
import socket
import ssl
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi

from concretize.core.errors import ModelError
from concretize.core.version import VERSION
from concretize.models.calls import LONGEST_REPLY, TooLong, TransientError
from concretize.models.remote.endpoint import Endpoint, Unreachable

CONNECT_TIMEOUT = 30
# Just under the 5 s after which uvicorn, and so vLLM, closes an idle connection.
_IDLE_TIMEOUT = 4
# Bytes in one body or event: the longest reply with every character escaped, and some room.
LARGEST_BODY = 7 * LONGEST_REPLY


class HttpResponse(NamedTuple):
    """A server's response. `body` is parsed JSON, or the text that would not parse."""

    status: int
    body: Any
    headers: Mapping[str, str]


def _allow_more_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10240 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """A socket with TCP keep-alive.

    A long reply leaves its connection silent for minutes, and routers drop such connections.
    """
    connection = socket.socket(*address[:3])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if idle := getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", None):
        with suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, idle, 60)
    return connection


def tls_context() -> ssl.SSLContext:
    """The system's certificates, and certifi's for the Pythons that come with none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def proxy_for(url: str) -> str | None:
    """The environment's proxy, which never applies to this machine."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
        return None
    if not proxy.startswith(("http://", "https://")) and "://" in proxy:
        raise ModelError(
            f"only HTTP proxies can be used; set {parts.scheme.upper()}_PROXY to one, or unset it"
        )
    return proxy if "://" in proxy else f"http://{proxy}"


def _parsed(content: bytes | bytearray) -> Any:
    text = content.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text.strip()


async def _body(response: aiohttp.ClientResponse) -> Any:
    content = bytearray()
    async for block in response.content.iter_any():
        content += block
        if len(content) > LARGEST_BODY:
            raise TooLong
    return _parsed(content)


@contextmanager
def _watching_for_cuts() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError) as error:
        raise TransientError(f"the connection broke ({type(error).__name__})", may_be_billed=True) from None


async def _lines(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    line = bytearray()
    async for block in response.content.iter_any():
        *ends, rest = block.split(b"\n")
        for end in ends:
            yield bytes(line + end)
            line.clear()
        line += rest
        if len(line) > LARGEST_BODY:
            raise TooLong
    yield bytes(line)


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[Any]:
    """The data of each server-sent event. Chat servers put each on one line."""
    with _watching_for_cuts():
        async for line in _lines(response):
            data = _parsed(line[5:]) if line.startswith(b"data:") else None
            if data == "[DONE]":
                return
            if data and isinstance(data, str):
                raise TransientError("a chunk of the stream is not JSON", may_be_billed=True)
            if data:
                yield data


def timed_out(timeout: float) -> TransientError:
    return TransientError(f"no reply within the --timeout of {timeout:g} s", may_be_billed=True)


class Transport:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._proxy = proxy_for(endpoint.url)
        self._headers = {
            "user-agent": f"concretize/{VERSION}",
            "accept": "application/json, text/event-stream",
            **endpoint.bearer_headers,
        }
        tls = tls_context() if endpoint.url.startswith("https") else True
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=tls, keepalive_timeout=_IDLE_TIMEOUT, socket_factory=_kept_alive
            ),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=1 << 16,
        )
        _allow_more_sockets()

    async def post(
        self, path: str, body: Mapping[str, Any], join: Callable[[AsyncIterator[Any]], Awaitable[Any]]
    ) -> HttpResponse:
        """Posts `body`, and reads the whole response.

        `join` makes a body of a stream's events. The HTTP client's own messages may quote a proxy's password.
        """
        options: dict[str, Any] = {"headers": self._headers, "proxy": self._proxy, "allow_redirects": False}
        with _watching_for_cuts():
            try:
                async with (
                    asyncio.timeout(self._timeout),
                    self._session.post(self._endpoint.url + path, json=body, **options) as response,
                ):
                    streamed = response.status == 200 and response.content_type == "text/event-stream"
                    content = await (join(_events(response)) if streamed else _body(response))
                    return HttpResponse(response.status, content, response.headers)
            except aiohttp.ClientConnectorError as error:
                raise Unreachable(self._endpoint.redact(str(error.os_error))) from None
            except (
                aiohttp.ConnectionTimeoutError,
                aiohttp.ClientHttpProxyError,
                aiohttp.InvalidURL,
            ) as error:
                raise Unreachable(type(error).__name__) from None
            except TimeoutError:
                raise timed_out(self._timeout) from None

    async def close(self) -> None:
        await self._session.close()
