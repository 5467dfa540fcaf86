"""Turns a model's settings into calls and journal keys, and records which settings really applied."""

import json
from functools import cached_property
from typing import Any

from concretize.core.errors import InputError
from concretize.core.runs import ModelUse
from concretize.core.seeds import digest
from concretize.models.calls import Call, Messages, Reply, well_formed
from concretize.models.local import weights
from concretize.models.settings import Model

DEFAULT_CAP = 32768
# In `ModelUse.sampling`, the lowest cap that applied. It depends on the prompts, and is not the user's choice.
LOWERED_CAP = "max_tokens_lowered_to"

_RESERVED = {
    "model": "it comes from the model's name",
    "messages": "use --prompts or --system",
    "max_tokens": "use --max-tokens",
    "max_completion_tokens": "use --max-tokens",
    "n": "each sample is a call of its own",
    "stream": "use --stream",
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


def chosen_settings(model: Model) -> dict[str, Any]:
    """The settings that shape a model's replies, with their defaults filled in."""
    system = {"system": model.system} if model.system else {}
    return {**_sampling(model), **system, "max_tokens": model.max_tokens or DEFAULT_CAP}


class Profile:
    """One `Model` within a run, with its defaults filled in."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.address = model.address
        self.sampling = _sampling(model)
        self.cap = model.max_tokens or DEFAULT_CAP
        self._is_local = self.address.provider.local_weights
        if self._is_local:
            weights.check(self.address.name)
        self._fingerprint: str | None = None
        self._dropped: set[str] = set()
        self._lowest_cap = self.cap
        self._served: dict[str, set[str]] = {}

    def identify(self, *, download: bool) -> None:
        """Fingerprint local weights, once. Raises `ModelError` if they cannot be found."""
        if self._is_local and self._fingerprint is None:
            self._fingerprint = ""
            self._fingerprint = weights.fingerprint(self.address.name, self.model.revision, fetch=download)

    @property
    def identity(self) -> tuple[str | None, ...]:
        """The model's part of a journal key."""
        address, revision = self.address, self.model.revision
        dtype = self.model.dtype if self._is_local else None
        return (
            address.kind,
            address.name,
            address.pinned_place(revision),
            revision,
            self._fingerprint,
            dtype,
        )

    def call(self, stage: str, messages: Messages, sample: int) -> Call:
        """The call for these messages.

        The seed leaves the model out, so that the same weights give the same replies on another port.
        """
        system = [{"role": "system", "content": self.model.system}] if self.model.system else []
        messages = [
            {**message, "content": well_formed(message["content"])} for message in (*system, *messages)
        ]
        question = digest(stage, messages, self.sampling, sample)
        key = digest(question, self.identity)[:40]
        return Call(key, messages, self.sampling, self.cap, seed=int(question[:8], 16) >> 1)

    def record(self, reply: Reply) -> None:
        self._dropped.update(reply.dropped)
        self._lowest_cap = min(self._lowest_cap, reply.lowered_cap or self.cap)
        for name, value in reply.served.items():
            self._served.setdefault(name, set()).add(value)

    @cached_property
    def _earlier_adapters(self) -> list[str] | None:
        """Found once, since their weights are hashed."""
        return weights.earlier_adapters(self.address.name) or None

    def use(self) -> ModelUse:
        sampling = {
            name: value
            for name, value in chosen_settings(self.model).items()
            if value is not None and name not in self._dropped
        }
        dropped = sorted(self._dropped)
        if self.model.function:  # it has its own defaults, so only a choice of the user's is missed
            dropped = [
                name for name in dropped if getattr(self.model, name, None) or name in self.model.extra
            ]
        lowered = {LOWERED_CAP: self._lowest_cap} if self._lowest_cap < self.cap else {}
        base = weights.origin(self.address.name, self.model.revision) if self._is_local else None
        return ModelUse(
            name=self.model.name,
            sampling=sampling | lowered,
            dropped=dropped,
            revision=self.model.revision or self._fingerprint or None,
            trained_from=self.model.trained_from or base,
            continues=self._earlier_adapters if base and not self.model.trained_from else None,
            training=(weights.training_of(self.address.name) if self._is_local else None) or None,
            label=self.model.label,
            served={name: sorted(values) for name, values in sorted(self._served.items())} or None,
        )
