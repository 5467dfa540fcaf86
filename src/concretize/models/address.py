"""Reads a model's name: `KIND/NAME`, `server/NAME@URL` or `batch/NAME@FOLDER`."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from concretize.core.errors import InputError
from concretize.models.providers import PROVIDERS, Provider

# The provider of a `Model` that has a function. It cannot be written in a name.
FUNCTION = "python"

_CREDENTIALS = re.compile(r"(?<=://)([^/]*)@")
# For each kind of place: the pattern of NAME@PLACE, and an example of the place.
_PLACES = {
    "URL": (re.compile(r"(.+?)@(https?://.*)"), "http://HOST:PORT/v1"),
    "FOLDER": (re.compile(r"(?!.*://)(.+?)@(.+)"), "FOLDER"),
}


@dataclass(frozen=True)
class Address:
    """The parts of a model's name.

    `name` is the provider's own name for the model. `place` is a server's URL or a batch's folder.
    """

    kind: str
    name: str
    place: str = ""

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.kind]

    def pinned_place(self, revision: str | None) -> str:
        """The URL, if it is part of the model's identity. It is not when a revision tells the weights apart."""
        return self.place if self.provider.place == "URL" and not revision else ""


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


def _split(model: str) -> Address | None:
    """The parts of a name that has a place, unchecked. None for any other text."""
    kind, _, rest = model.partition("/")
    place = PROVIDERS[kind].place if kind in PROVIDERS else None
    found = _PLACES[place][0].fullmatch(rest) if place else None
    return Address(kind, found[1], found[2]) if found else None


def _form(kind: str) -> str:
    provider = PROVIDERS[kind]
    name = "REPO_OR_FOLDER" if provider.local_weights else "NAME"
    return f"{kind}/{name}@{_PLACES[provider.place][1]}" if provider.place else f"{kind}/{name}"


def parse(model: str) -> Address:
    kind, _, rest = model.partition("/")
    where = "model " + repr(re.sub(r"(?s)([@?]).*", r"\1...", model))  # what follows may hold a secret
    kinds = [known for known in PROVIDERS if known != FUNCTION]
    if kind not in kinds or not rest.strip():
        raise InputError(f"{where}: write it as one of {', '.join(map(_form, kinds))}")
    if PROVIDERS[kind].place is None:
        if "://" in rest:
            raise InputError(f"{where}: only server/NAME@URL takes a URL; use that, with --key-env")
        return Address(kind, rest)
    if (address := _split(model)) is None:
        raise InputError(f"{where}: write it as {_form(kind)}")
    if address.provider.place == "URL":
        return Address(kind, address.name, checked_url(address.place, where))
    return address


def without_place(model: str) -> str:
    """A name that is fit to share: without its server's URL or batch's folder. Other text is unchanged."""
    address = _split(model)
    return f"{address.kind}/{address.name}" if address else model


def can_move(model: str, revision: str | None) -> bool:
    """Whether the model keeps its journalled replies at another URL or folder."""
    address = _split(model)
    return address is not None and not address.pinned_place(revision)
