"""What a model's settings come to: the calls that they make, and how those calls really went."""

import json
from typing import Any

from concretize.core.errors import InputError
from concretize.core.runs import ModelUse
from concretize.core.seeds import digest
from concretize.models.calls import Call, Messages, Reply, well_formed
from concretize.models.local.weights import origin
from concretize.models.names import parse
from concretize.models.settings import Model

DEFAULT_CAP = 32768

_RESERVED = {
    "model": "it comes from the model's name",
    "messages": "use --prompts",
    "max_tokens": "use --max-tokens",
    "max_completion_tokens": "use --max-tokens",
    "n": "each sample is a call of its own",
    "stream": "replies are not streamed",
}


def _sampling(model: Model) -> dict[str, Any]:
    for name in model.extra.keys() & _RESERVED.keys():
        raise InputError(f"{model.name}: '{name}' cannot be an extra field ({_RESERVED[name]}); remove it")
    try:
        json.dumps(model.extra, allow_nan=False)
    except ValueError:
        raise InputError(f"{model.name}: an extra field is not a finite number; correct it") from None
    effort = {"reasoning_effort": model.reasoning_effort} if model.reasoning_effort else {}
    return {
        "temperature": float(model.temperature or 0),
        "top_p": model.top_p or 1.0,
        **effort,
        **model.extra,
    }


class Profile:
    """`weights` is the fingerprint of a local model, once it is known."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.address = parse(model.name)
        self.sampling = _sampling(model)
        self.cap = model.max_tokens or DEFAULT_CAP
        self.weights: str | None = None
        self._dropped: set[str] = set()
        self._lowest_cap = self.cap

    @property
    def identity(self) -> tuple[str | None, ...]:
        """Two servers may give one name to different weights, so a URL counts unless there is a revision."""
        kind, name, revision = self.address.kind, self.address.name, self.model.revision
        url = self.address.place if kind == "server" and not revision else ""
        dtype = self.model.dtype if kind == "hf" else None
        return (kind, name, url, revision, self.weights, dtype)

    def call(self, stage: str, messages: Messages, sample: int) -> Call:
        """The seed leaves the model out, so that the same weights give the same replies on another port."""
        messages = [{**message, "content": well_formed(message["content"])} for message in messages]
        question = digest(stage, messages, self.sampling, sample)
        key = digest(question, self.identity)[:40]
        return Call(key, messages, self.sampling, self.cap, seed=int(question[:8], 16) >> 1)

    def saw(self, reply: Reply) -> None:
        self._dropped.update(reply.dropped)
        self._lowest_cap = min(self._lowest_cap, reply.lowered_cap or self.cap)

    def use(self) -> ModelUse:
        sampling = {
            name: value
            for name, value in self.sampling.items()
            if value is not None and name not in self._dropped
        }
        lowered = {"max_tokens_lowered_to": self._lowest_cap} if self._lowest_cap < self.cap else {}
        base = origin(self.address.name, self.model.revision) if self.address.kind == "hf" else None
        return ModelUse(
            name=self.model.name,
            sampling={**sampling, "max_tokens": self.cap, **lowered},
            dropped=sorted(self._dropped),
            revision=self.model.revision or self.weights or None,
            trained_from=self.model.trained_from or base,
        )
