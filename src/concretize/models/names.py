"""Reads a model's name, and knows what sets each provider apart."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from concretize.core.errors import InputError


@dataclass(frozen=True)
class Provider:
    """`unsent` settings are left out of requests. `ignored` ones are accepted, but have no effect."""

    url: str = ""
    key_env: str | None = None
    cap_field: str = "max_tokens"
    unsent: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    may_report_cost: bool = False
    free: bool = False
    cuts_prompts: bool = False


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", cap_field="max_completion_tokens"),
    "deepseek": Provider(
        "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", unsent=("seed",), ignored=("temperature",)
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", unsent=("seed",)
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", may_report_cost=True),
    "ollama": Provider("http://localhost:11434/v1", free=True, cuts_prompts=True),
    "server": Provider(may_report_cost=True),
    "batch": Provider(cap_field="max_completion_tokens"),
    "hf": Provider(free=True),
}

_FORMS = (
    "openai/NAME, deepseek/NAME, gemini/NAME, openrouter/NAME, ollama/NAME, server/NAME@URL, "
    "hf/REPO_OR_FOLDER or batch/NAME@FOLDER"
)
_CREDENTIALS = re.compile(r"(?<=://)([^/]*)@")


@dataclass(frozen=True)
class Address:
    """`name` is the provider's own name for the model. `place` is a server's URL or a batch's folder."""

    kind: str
    name: str
    place: str = ""

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.kind]


def without_credentials(text: str) -> tuple[str, str | None]:
    """Take `user:password@` out of the URL in `text`, and give it as an Authorization header's value."""
    found = _CREDENTIALS.search(text)
    if found is None:
        return text, None
    pair = unquote(found[1] if ":" in found[1] else f"{found[1]}:")
    return text[: found.start()] + text[found.end() :], f"Basic {base64.b64encode(pair.encode()).decode()}"


def checked_url(url: str, where: str) -> str:
    """`url` without a last slash. A bad one is not shown, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or any(mark in url for mark in " @"):
        raise InputError(f"{where}: the URL cannot be read; write it as http://HOST:PORT/v1")
    if "?" in url or "#" in url:
        raise InputError(f"{where}: the URL must end in its path; send a key with --key-env or --header")
    return url.rstrip("/").removesuffix("/chat/completions")


def parse(model: str) -> Address:
    kind, _, rest = model.partition("/")
    shown = re.sub(r"(?s)([@?]).*", r"\1...", model)  # what follows may hold a secret
    if kind not in PROVIDERS or not rest.strip():
        raise InputError(f"model {shown!r}: write it as {_FORMS}")
    if kind == "server":
        found = re.fullmatch(r"(.+?)@(https?://.*)", rest)
        if found is None:
            raise InputError(f"model {shown!r}: write it as server/NAME@http://HOST:PORT/v1")
        return Address(kind, found[1], checked_url(found[2], f"model {shown!r}"))
    if kind == "batch":
        found = re.fullmatch(r"(.+?)@(.+)", rest)
        if found is None or "://" in rest:
            raise InputError(f"model {shown!r}: write it as batch/NAME@FOLDER")
        return Address(kind, found[1], found[2])
    if "://" in rest:
        raise InputError(f"model {shown!r}: only server/NAME@URL takes a URL; use that, with --key-env")
    return Address(kind, rest)
