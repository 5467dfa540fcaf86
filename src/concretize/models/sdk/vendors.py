"""Opens each vendor's SDK as a pydantic-ai model, with the SDK's own retries turned off."""

import math
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio.to_thread
from pydantic_ai.models import Model as SdkModel

from concretize.core.errors import ModelError
from concretize.models.remote.endpoint import Endpoint
from concretize.models.remote.transport import CONNECT_TIMEOUT
from concretize.models.sdk.wire import http_client, note_request
from concretize.models.settings import Limits

# An SDK insists on a key. This one is replaced by the user's own Authorization header.
_NO_KEY = "unused"
# Anthropic wants a call streamed if it may take over 10 minutes, which its SDK puts at about this many tokens.
_CLAUDE_UNSTREAMED_CAP = 21_000


@dataclass(frozen=True)
class Connection:
    """A vendor's open SDK, and how to pass settings to it.

    `settings` go with every request. The other fields name pydantic-ai's settings for this vendor. With `extras` at
    None, each extra field is a setting of its own. A call whose cap is over `streams_above` is always streamed.
    With `unmarked_cut_offs`, a server may call a reply complete when it stopped at the cap.
    """

    model: SdkModel
    close: Callable[[], Awaitable[None]]
    settings: dict[str, Any] = field(default_factory=dict)
    effort: str = "thinking"
    extras: str | None = "extra_body"
    streams_above: float = math.inf
    unmarked_cut_offs: bool = False


def anthropic(endpoint: Endpoint, limits: Limits) -> Connection:
    """The Messages API.

    Later versions of the API refuse `temperature` for every model, so requests name an earlier one.
    """
    from anthropic import AsyncAnthropic

    key = {"x-api-key": endpoint.key} if endpoint.key else {}
    client = AsyncAnthropic(
        api_key=endpoint.key or _NO_KEY,
        default_headers={"anthropic-version": "2023-06-01", **key},
        base_url=endpoint.url.removesuffix("/v1"),
        max_retries=0,
        http_client=http_client(endpoint, limits.timeout),
    )
    return _claude(endpoint, client)


def _claude(endpoint: Endpoint, client: Any) -> Connection:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    model = AnthropicModel(endpoint.address.name, provider=AnthropicProvider(anthropic_client=client))
    return Connection(model, client.close, streams_above=_CLAUDE_UNSTREAMED_CAP)


def _openai_options(endpoint: Endpoint, limits: Limits) -> dict[str, Any]:
    """Options for OpenAI's SDK, without its own headers.

    The SDK would add headers from OpenAI's variables, whichever host it calls.
    """
    from openai import Omit

    custom = [
        line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    ]
    return {
        "api_key": endpoint.key or _NO_KEY,
        "max_retries": 0,
        "http_client": http_client(endpoint, limits.timeout),
        "default_headers": {
            name: Omit() for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name
        },
    }


def openai_responses(endpoint: Endpoint, limits: Limits) -> Connection:
    """The Responses API. llama.cpp's version of it marks every reply `completed`."""
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(base_url=endpoint.url, **_openai_options(endpoint, limits))
    model = OpenAIResponsesModel(endpoint.address.name, provider=OpenAIProvider(openai_client=client))
    return Connection(
        model, client.close, {"openai_store": False}, "openai_reasoning_effort", unmarked_cut_offs=True
    )


def azure(endpoint: Endpoint, limits: Limits) -> Connection:
    """Azure's v1 API, or its dated one if `OPENAI_API_VERSION` is set."""
    from openai import AsyncAzureOpenAI, AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.azure import AzureProvider

    resource = endpoint.url.removesuffix("/v1").removesuffix("/openai")
    options = _openai_options(endpoint, limits)
    client: Any
    if not endpoint.url.endswith("/v1") and (version := os.environ.get("OPENAI_API_VERSION")):
        client = AsyncAzureOpenAI(azure_endpoint=resource, api_version=version, **options)
    else:
        client = AsyncOpenAI(base_url=f"{resource}/openai/v1", **options)
    model = OpenAIChatModel(endpoint.address.name, provider=AzureProvider(openai_client=client))
    return Connection(model, client.close, effort="openai_reasoning_effort")


def bedrock(endpoint: Endpoint, limits: Limits) -> Connection:
    """The Converse API, with a Bedrock API key or else the usual AWS credentials."""
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    config = Config(
        retries={"total_max_attempts": 1},
        connect_timeout=CONNECT_TIMEOUT,
        read_timeout=limits.timeout,
        max_pool_connections=limits.concurrency,
        tcp_keepalive=True,
        signature_version=UNSIGNED if "authorization" in endpoint.bearer_headers else None,
    )
    session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
    if not session.region_name:
        raise ModelError(f"{endpoint.model}: there is no region; set AWS_REGION")
    client = session.client("bedrock-runtime", endpoint_url=endpoint.url or None, config=config)
    client.meta.events.register(
        "before-send", lambda request, **_: note_request(endpoint, request.body, request.headers)
    )
    # boto3 blocks, so each call in flight takes a thread.
    anyio.to_thread.current_default_thread_limiter().total_tokens += limits.concurrency
    model = BedrockConverseModel(endpoint.address.name, provider=BedrockProvider(bedrock_client=client))
    return Connection(
        model,
        partial(anyio.to_thread.run_sync, client.close),
        {"extra_headers": endpoint.bearer_headers},
        extras="bedrock_additional_model_requests_fields",
    )


def vertex(endpoint: Endpoint, limits: Limits) -> Connection:
    """Gemini or Claude, with an access token in a header, an API key, or else Google's default credentials."""
    from google.genai.types import HttpRetryOptions
    from google.oauth2.credentials import Credentials
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    http, name = http_client(endpoint, limits.timeout), endpoint.address.name
    token = endpoint.headers.get("authorization", "").removeprefix("Bearer ") or None
    project, location = (
        os.environ.get("GOOGLE_CLOUD_PROJECT"),
        os.environ.get("GOOGLE_CLOUD_LOCATION") or "global",
    )
    if name.startswith("claude"):
        from anthropic import NOT_GIVEN, AsyncAnthropicVertex

        client = AsyncAnthropicVertex(
            region=location,
            project_id=project or NOT_GIVEN,
            access_token=token,
            base_url=f"{endpoint.url.removesuffix('/v1')}/v1" if endpoint.url else None,
            max_retries=0,
            http_client=http,
        )
        return _claude(endpoint, client)
    login: dict[str, Any] = {
        "project": project,
        "location": location,
        "credentials": token and Credentials(token),
    }
    if endpoint.key and not os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        login = {"api_key": endpoint.key}
    provider = GoogleCloudProvider(
        **login, base_url=endpoint.url or None, http_client=http, retry_options=HttpRetryOptions(attempts=1)
    )
    return Connection(GoogleModel(name, provider=provider), http.aclose, extras=None)
