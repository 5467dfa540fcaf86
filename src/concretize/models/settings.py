"""The user's settings: `Model` for one model, and `Limits` for a whole run."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from concretize.core.validation import validated
from concretize.models.address import Address, parse, without_credentials


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class Model(_Settings):
    """A model's name and how to call it. A setting left at None takes the default of the model's role.

    `key_env` names the environment variable that holds the key. `extra` adds fields to each request. Prices
    are for a million tokens. `revision` tells apart two sets of weights served under one name, and
    `trained_from` names the model that this one was trained from. `dtype` and `device` apply to `hf/`.

    Headers are left out of dumps. Credentials in a URL become a header, so `name` is always safe to save.
    """

    name: str
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str | None = None
    key_env: str | None = None
    headers: dict[str, str] = Field(default_factory=dict, repr=False, exclude=True)
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    revision: str | None = None
    trained_from: str | None = None
    price_in: float | None = Field(default=None, ge=0)
    price_out: float | None = Field(default=None, ge=0)
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    device: str | None = None

    @property
    def address(self) -> Address:
        return parse(self.name)

    @model_validator(mode="before")
    @classmethod
    def _move_credentials(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("name"), str):
            return given
        name, authorization = without_credentials(given["name"])
        headers = given.get("headers", {})
        if authorization is None or not isinstance(headers, dict):
            return given
        return {**given, "name": name, "headers": {"Authorization": authorization, **headers}}


class Limits(_Settings):
    """Concurrency, retries and budgets. Budgets count earlier attempts on the same output."""

    concurrency: int = Field(default=16, ge=1, le=4096)
    max_tokens_total: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    retries: int = Field(default=5, ge=0)
    timeout: float = Field(default=3600, gt=0)


def as_model(model: str | Model, *, temperature: float) -> Model:
    """A name or a `Model`, at its role's `temperature` unless it has its own."""
    if isinstance(model, str):
        model = validated(Model, {"name": model}, "the model")
    return model if model.temperature is not None else model.model_copy(update={"temperature": temperature})
