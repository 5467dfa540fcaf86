"""The providers, one record each. A provider is the part of a model's name before the first slash.

A service that speaks OpenAI's chat format needs only a line in `PROVIDERS`. One that pydantic-ai speaks also
needs a function in `sdk/vendors.py`. Backends are imported on first use.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from concretize.core.errors import require_extra

if TYPE_CHECKING:
    from concretize.models.calls import Backend
    from concretize.models.profile import Profile
    from concretize.models.session import Route, Session


def _chat(profile: "Profile", session: "Session") -> "Backend":
    from concretize.models.openai_chat.backend import ChatBackend
    from concretize.models.openai_chat.client import HttpClient
    from concretize.models.remote.endpoint import Endpoint

    endpoint = Endpoint(profile.model)
    return ChatBackend(endpoint, HttpClient(endpoint, session.limits.timeout))


def _sdk(profile: "Profile", session: "Session") -> "Backend":
    from concretize.models.openai_chat.backend import ChatBackend
    from concretize.models.remote.endpoint import Endpoint

    require_extra("providers", profile.model.name, "pydantic_ai", "anthropic", "openai", "boto3")
    from concretize.models.sdk import client, vendors

    endpoint = Endpoint(profile.model)
    connect = getattr(vendors, profile.address.provider.sdk or "")
    return ChatBackend(endpoint, client.SdkClient(endpoint, session.limits, connect))


def _local(profile: "Profile", session: "Session") -> "Backend":
    from concretize.models.local.backend import Local

    return session.shared((profile.identity, profile.model.device), lambda: Local(profile.model))


def _function(profile: "Profile", session: "Session") -> "Backend":
    from concretize.models.function import FunctionBackend

    name, function = profile.model.name, profile.model.function
    assert function is not None
    return session.shared(id(function), lambda: FunctionBackend(name, function, session.limits))


def _live(profile: "Profile", session: "Session") -> "Route":
    from concretize.models.live import LiveRoute

    return session.shared(profile, lambda: LiveRoute(profile, session))


def _batch(profile: "Profile", session: "Session") -> "Route":
    from concretize.models.batch.route import BatchRoute

    folder = Path(profile.address.place).expanduser()
    return session.shared(folder.resolve(), lambda: BatchRoute(folder, session))


@dataclass(frozen=True)
class Provider:
    """How a provider is reached, and how it differs from the others.

    Attributes:
        url: The default base URL, which `KIND_BASE_URL` replaces.
        key_env: The environment variable that holds the key.
        backend: Opens the client that makes one attempt at a call.
        sdk: For a provider that pydantic-ai speaks, the function in `sdk/vendors.py` that opens its SDK.
        route: Opens what gets a call its reply. The default sends it to `backend`, with retries.
        place: What follows `@` in a model's name, if anything does.
        remote: Calls go to a server as they are made.
        local_weights: The name is a Hub repository or a folder, and the model runs in this process.
        url_env: The vendor's own variable for the base URL.
        cloud: The cloud whose SDK finds the URL and the credentials when none are set.
        host_env: The provider's own variable for `HOST[:PORT]`.
        header_envs: Headers to send, each with the variable that holds its value.
        cap_field: The request field for the token cap.
        unsent: Settings that are left out of requests.
        ignored_when_thinking: Settings that are accepted, and have no effect on a reply with reasoning.
        may_report_cost: Replies may state their cost, so `--max-cost` needs no prices.
        free: Calls cost nothing unless the user gives prices.
        cuts_prompts: The server shortens a long prompt without saying so.
    """

    url: str = ""
    key_env: str | None = None
    backend: Callable[["Profile", "Session"], "Backend"] = _chat
    sdk: str | None = None
    route: Callable[["Profile", "Session"], "Route"] = _live
    place: Literal["URL", "FOLDER"] | None = None
    remote: bool = True
    local_weights: bool = False
    url_env: str | None = None
    cloud: str | None = None
    host_env: str | None = None
    header_envs: Mapping[str, str] = field(default_factory=dict)
    cap_field: str = "max_tokens"
    unsent: tuple[str, ...] = ()
    ignored_when_thinking: tuple[str, ...] = ()
    may_report_cost: bool = False
    free: bool = False
    cuts_prompts: bool = False


_OPENAI = Provider(
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    url_env="OPENAI_BASE_URL",
    header_envs={"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
    cap_field="max_completion_tokens",
)

PROVIDERS = {
    "openai": _OPENAI,
    "deepseek": Provider(
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        unsent=("seed",),
        ignored_when_thinking=("temperature",),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", unsent=("seed",)
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", may_report_cost=True),
    "ollama": Provider("http://localhost:11434/v1", host_env="OLLAMA_HOST", free=True, cuts_prompts=True),
    "openai-responses": replace(_OPENAI, backend=_sdk, sdk="openai_responses"),
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_API_KEY", _sdk, "anthropic"),
    "azure": Provider("", "AZURE_OPENAI_API_KEY", _sdk, "azure", url_env="AZURE_OPENAI_ENDPOINT"),
    "bedrock": Provider(
        "",
        "AWS_BEARER_TOKEN_BEDROCK",
        _sdk,
        "bedrock",
        url_env="AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        cloud="AWS",
    ),
    "vertex": Provider(
        "", "GOOGLE_API_KEY", _sdk, "vertex", url_env="GOOGLE_VERTEX_BASE_URL", cloud="Google Cloud"
    ),
    "server": Provider(place="URL", may_report_cost=True),
    "hf": Provider(backend=_local, remote=False, local_weights=True, free=True),
    "batch": Provider(route=_batch, place="FOLDER", remote=False, cap_field="max_completion_tokens"),
    "python": Provider(backend=_function, remote=False, free=True),
}
