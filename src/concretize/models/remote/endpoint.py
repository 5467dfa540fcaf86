"""A model's URL, key and headers, read from its settings and the environment, and redacted from messages."""

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, urlsplit

from concretize.core.errors import ModelError
from concretize.models.address import Address, checked_url, without_credentials
from concretize.models.calls import one_line
from concretize.models.providers import PROVIDERS, Provider
from concretize.models.settings import Model

_LONG_SECRET = 16


class Unreachable(Exception):
    """No connection could be made."""


def _shown(variable: str) -> str:
    """A variable's name for a message, unless it looks like a key that was pasted in its place."""
    return variable if re.fullmatch(r"[A-Z][A-Z0-9_]*", variable) else "the variable that --key-env names"


def _default_url(provider: Provider) -> str:
    """The provider's URL. A provider's own variable holds a host, with or without a scheme and a port."""
    host = os.environ.get(provider.host_env or "", "").strip().rstrip("/")
    if not host:
        return provider.url
    if "://" not in host:
        host = (
            f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:{urlsplit(provider.url).port}"
        )
    return f"{host.removesuffix('/v1')}/v1"


def _spellings(value: str) -> Iterator[str]:
    """The forms in which a server may echo a header's value."""
    scheme, _, rest = value.partition(" ")
    secrets = [value, rest] if scheme.lower() in ("basic", "bearer", "token") else [value]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            secrets += base64.b64decode(rest).decode().split(":", 1)
    for secret in filter(None, secrets):
        yield from (secret, json.dumps(secret)[1:-1], quote(secret, safe=""))


class Endpoint:
    """Where a model is called, and with which credentials.

    `key` and `headers` hold everything that identifies the user. Nothing else from the environment is sent. For a
    cloud provider, `url` and `key` may be empty, and then its SDK finds them.
    """

    def __init__(self, model: Model) -> None:
        self.address = address = model.address
        self.model = model.name
        provider = address.provider
        self.headers = {
            name: os.environ[env] for name, env in provider.header_envs.items() if os.environ.get(env)
        }
        self.url = address.place or self._provider_url(address)
        own = {name.lower(): value.strip() for name, value in model.headers.items()}
        variable = model.key_env or (None if "authorization" in own else provider.key_env)
        if provider.cloud and not model.key_env and not os.environ.get(variable or ""):
            variable = None
        self.key = self._key(variable, address) if variable else None
        self.key_fix = (
            f"check the key in {_shown(variable)}"
            if variable
            else "give a key with --key-env, or check --header"
        )
        if provider.cloud and not variable:
            self.key_fix = f"check the {provider.cloud} credentials and their access to this model"
        if self.key:
            self.headers.pop("authorization", None)
        self.headers |= own
        self._secrets: list[str] = []
        for name, value in self.bearer_headers.items():
            if not (
                re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
                and value.isascii()
                and value.isprintable()
            ):
                raise ModelError(
                    f"{self.model}: the key or a header holds a character that HTTP forbids; retype it"
                )
            self.hide(value)
        self.hide(self.key or "")

    @property
    def bearer_headers(self) -> dict[str, str]:
        """`headers`, with the key as a bearer token."""
        return ({"authorization": f"Bearer {self.key}"} if self.key else {}) | self.headers

    def hide(self, secret: str) -> None:
        if secret not in self._secrets:
            self._secrets = sorted({*self._secrets, *_spellings(secret)}, key=len, reverse=True)

    def without_keys(self, text: str) -> str:
        """A reply's `text`, changed only where it quotes a secret too long to be there by chance."""
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]") if len(secret) > _LONG_SECRET else text
        return text

    def redact(self, message: str) -> str:
        """`message` on one short line, without secrets or their masked or shortened forms."""
        for secret in self._secrets:
            pattern = re.escape(secret) if len(secret) > 5 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            message = re.sub(pattern, "[hidden]", message)
        starts = {secret[:10] for secret in self._secrets if len(secret) > _LONG_SECRET and " " not in secret}
        masked = (word for word in message.split() if "***" in word or any(start in word for start in starts))
        for word in set(masked):
            message = message.replace(word, "[hidden]")
        return one_line(message)

    def _provider_url(self, address: Address) -> str:
        provider, own = address.provider, f"{address.kind.upper().replace('-', '_')}_BASE_URL"
        variable = own if os.environ.get(own, "").strip() else provider.url_env or own
        url, authorization = without_credentials(
            os.environ.get(variable, "").strip() or _default_url(provider)
        )
        if not url and provider.cloud:
            return ""
        if not url:
            raise ModelError(f"{self.model}: there is no URL; set {variable} to it")
        if authorization:
            self.headers["authorization"] = authorization
        return checked_url(url, variable)

    def _key(self, variable: str, address: Address) -> str:
        # A vendor's key is also for its OpenAI-style endpoint, which any chat provider may be pointed at.
        rivals = {kind: other for kind, other in PROVIDERS.items() if address.provider.sdk or not other.sdk}
        owner = next((kind for kind, other in rivals.items() if other.key_env == variable), None)
        if owner and address.provider.key_env != variable and not address.place:
            raise ModelError(
                f"{self.model}: {variable} is the key for {owner}/ alone; "
                "name a variable for one role with --set ROLE.key_env=NAME"
            )
        if not (key := os.environ.get(variable, "").strip()):
            raise ModelError(f"{self.model}: there is no key; set {_shown(variable)} to it")
        return key
