"""Plain, unstreamed chat completions from an OpenAI-compatible server.

The openai SDK carries the requests. Its retries, its redirects, its parsing and the headers that it takes
from the environment are all bypassed, since each of them assumes that the server is OpenAI's.
"""

import asyncio
import json
import socket
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx2
import openai

from concretize.core.errors import ModelError
from concretize.core.version import VERSION
from concretize.models.calls import Call, Passing, Reply, Unfit
from concretize.models.names import parse
from concretize.models.remote import faults, responses
from concretize.models.remote.access import Access
from concretize.models.remote.dialect import Body, Dialect
from concretize.models.settings import Limits, Model

_CONNECT_TIMEOUT = 30
_MOST_ADJUSTMENTS = 40
# A pool looks over all its connections for each request, so many small pools cost less than a large one.
_POOL = 8
_KEPT_HEADERS = ("host", "content-length", "content-type", "accept", "accept-encoding")


def _allow_more_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10240 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _keepalive() -> list[tuple[int, int, int]]:
    """A long reply leaves its connection silent for minutes, and routers drop such connections."""
    idle = getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", None)
    return [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), *([(socket.IPPROTO_TCP, idle, 60)] if idle else [])]


def _parsed(response: httpx2.Response) -> Any:
    text = response.content.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text.strip()


def _prompt_was_cut(call: Call, reply: Reply) -> bool:
    """Ollama gives no sign but the count: too few tokens for the text, or just enough to fill a context."""
    tokens = reply.prompt_tokens
    fills_a_context = any((tokens + short).bit_count() == 1 for short in (0, 1))
    return tokens >= 1000 and call.size > (3 if fills_a_context else 6) * tokens


class Server:
    def __init__(self, model: Model, limits: Limits) -> None:
        self._address = parse(model.name)
        self._access = Access(model)
        self._dialect = Dialect(self._address)
        self._timeout = limits.timeout
        self._has_answered = False
        self._tls = httpx2.create_ssl_context()
        self._clients: list[openai.AsyncOpenAI] = []
        self._idle: list[openai.AsyncOpenAI] = []
        _allow_more_sockets()

    async def complete(self, call: Call) -> Reply:
        """A request that is refused for a setting costs nothing, so it is adjusted and sent again at once."""
        cap = call.cap
        for _ in range(_MOST_ADJUSTMENTS):
            body = self._dialect.body(call, cap)
            response = await self._post(body)
            outcome = responses.read(response.status_code, _parsed(response), response.headers, call)
            if isinstance(outcome, Reply):
                return self._accepted(outcome, call, body)
            if lower := self._dialect.lower_cap(outcome, call, body):
                cap = lower
            elif not self._dialect.learn(outcome, body):
                break
        assert isinstance(outcome, responses.Complaint)
        raise faults.classify(outcome, body, self._access, has_answered=self._has_answered)

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    def _accepted(self, reply: Reply, call: Call, body: Body) -> Reply:
        self._has_answered = True
        if self._address.provider.cuts_prompts and _prompt_was_cut(call, reply):
            raise Unfit(
                f"the server cut the prompt to {reply.prompt_tokens:,} tokens; "
                "restart it with a larger OLLAMA_CONTEXT_LENGTH"
            )
        return self._dialect.described(reply, call, body)

    async def _post(self, body: Body) -> httpx2.Response:
        client = self._borrow()
        try:
            async with asyncio.timeout(self._timeout):
                return await client.post("/chat/completions", cast_to=httpx2.Response, body=body)
        except openai.APIStatusError as error:
            return error.response
        except TimeoutError:
            raise Passing(f"no reply within the --timeout of {self._timeout:g} s") from None
        except (openai.APIError, httpx2.HTTPError) as error:
            raise self._lost(error.__cause__ if isinstance(error, openai.APIError) else error) from None
        finally:
            self._idle.append(client)

    def _lost(self, cause: BaseException | None) -> Exception:
        said = self._access.redact(str(cause) or type(cause).__name__)
        if not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Passing(f"the connection broke: {said}")
        fatal = (
            f"{self._access.model}: cannot connect to {self._access.url} ({said}); "
            "start the server or correct the URL, and run the same command again"
        )
        return Passing(f"cannot connect: {said}", fatal=fatal) if self._has_answered else ModelError(fatal)

    def _borrow(self) -> openai.AsyncOpenAI:
        if not self._idle:
            timeout = httpx2.Timeout(None, connect=_CONNECT_TIMEOUT)
            client = openai.AsyncOpenAI(
                api_key="unused",
                base_url=self._access.url,
                max_retries=0,
                timeout=timeout,
                http_client=self._http(),
            )
            self._clients.append(client)
            self._idle += [client] * _POOL
        return self._idle.pop()

    def _http(self) -> httpx2.AsyncClient:
        """The environment's proxies apply, except to this machine."""
        local = urlsplit(self._access.url).hostname in ("localhost", "127.0.0.1", "::1")
        direct = local or not getproxies().keys() & {"http", "https", "all"}
        transport = (
            httpx2.AsyncHTTPTransport(verify=self._tls, socket_options=_keepalive()) if direct else None
        )
        try:
            return httpx2.AsyncClient(
                verify=self._tls,
                transport=transport,
                follow_redirects=False,
                event_hooks={"request": [self._set_headers]},
            )
        except (ImportError, ValueError):
            raise ModelError(
                f"{self._access.model}: the proxy in the environment cannot be used; "
                "correct or unset it (a SOCKS proxy needs the socksio package)"
            ) from None

    async def _set_headers(self, request: httpx2.Request) -> None:
        kept = {name: request.headers[name] for name in _KEPT_HEADERS if name in request.headers}
        request.headers = httpx2.Headers(
            {**kept, "user-agent": f"concretize/{VERSION}", **self._access.headers}
        )
