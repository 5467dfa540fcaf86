"""The providers, one record each. A provider is the part of a model's name before the first slash.

A service that speaks OpenAI's chat format needs only a line in `PROVIDERS`. Another protocol also needs a
`Backend`, which is imported on first use.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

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
        route: Opens what gets a call its reply. The default sends it to `backend`, with retries.
        place: What follows `@` in a model's name, if anything does.
        remote: Calls go to a server as they are made.
        local_weights: The name is a Hub repository or a folder, and the model runs in this process.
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
    route: Callable[["Profile", "Session"], "Route"] = _live
    place: Literal["URL", "FOLDER"] | None = None
    remote: bool = True
    local_weights: bool = False
    host_env: str | None = None
    header_envs: Mapping[str, str] = field(default_factory=dict)
    cap_field: str = "max_tokens"
    unsent: tuple[str, ...] = ()
    ignored_when_thinking: tuple[str, ...] = ()
    may_report_cost: bool = False
    free: bool = False
    cuts_prompts: bool = False


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        header_envs={"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
        cap_field="max_completion_tokens",
    ),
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
    "server": Provider(place="URL", may_report_cost=True),
    "hf": Provider(backend=_local, remote=False, local_weights=True, free=True),
    "batch": Provider(route=_batch, place="FOLDER", remote=False, cap_field="max_completion_tokens"),
    "python": Provider(backend=_function, remote=False, free=True),
}
