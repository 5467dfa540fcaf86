"""The user's settings: `Model` for one model, and `Limits` for a whole run."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_serializer,
    model_validator,
)

from concretize.core.errors import InputError
from concretize.core.options import Option
from concretize.core.validation import validated
from concretize.models.address import FUNCTION, Address, parse, without_credentials

# Takes a list of messages and returns the reply. See `function.py` for its keywords and other return values.
ModelFunction = Callable[..., Any]


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class Model(_Settings):
    """A model's name and how to call it. A setting left at None takes the default of the model's role.

    With `function`, the model is that Python function, sync or async, and `name` is any name for it. It takes
    a list of messages and returns the reply's text. With `stream` at None, replies are streamed once a call has
    been cut. `dtype` and `device` apply to `hf/`.

    Headers are left out of dumps. Credentials in a URL become a header, so `name` is always safe to save.
    """

    name: str = Field(min_length=1)
    temperature: Annotated[
        float | None,
        Option("Default: 0 to evaluate and back-translate, 1 to translate and roll out.", sampling=True),
    ] = Field(default=None, ge=0)
    top_p: Annotated[float | None, Option("Nucleus sampling. Default: 1.", sampling=True)] = Field(
        default=None, gt=0, le=1
    )
    max_tokens: Annotated[
        int | None, Option("Token cap for one reply, reasoning included. Default: 32768.")
    ] = Field(default=None, ge=1, lt=2**63)
    reasoning_effort: Annotated[
        str | None, Option("Such as low, medium or high.", sampling=True, repeatable=True)
    ] = None
    key_env: Annotated[str | None, Option("The environment variable that holds the key.")] = None
    headers: Annotated[
        dict[str, str],
        Option("An HTTP header. Repeatable.", flag="--header", metavar="NAME=VALUE", repeatable=True),
    ] = Field(default_factory=dict, repr=False, exclude=True)
    extra: Annotated[
        dict[str, JsonValue],
        Option("A request field. Repeatable.", metavar="NAME=JSON", repeatable=True, sampling=True),
    ] = Field(default_factory=dict)
    revision: Annotated[
        str | None,
        Option("Tells apart weights that are served under one name.", sampling=True, repeatable=True),
    ] = None
    trained_from: Annotated[
        str | None, Option("The model that this one was trained from.", metavar="BASE", sampling=True)
    ] = None
    price_in: Annotated[float | None, Option("Price of a million prompt tokens.")] = Field(
        default=None, ge=0, le=1e9
    )
    price_out: Annotated[float | None, Option("Price of a million reply tokens.")] = Field(
        default=None, ge=0, le=1e9
    )
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    device: str | None = None
    label: Annotated[
        str | None,
        Option(
            "Names the model's row in results. Give one for each --model.", sampling=True, repeatable=True
        ),
    ] = Field(default=None, max_length=200)
    system: Annotated[
        str | None, Option("A system prompt, sent before each question.", sampling=True, repeatable=True)
    ] = None
    stream: Annotated[
        bool | None,
        Option("Receive replies as they are written, so that a gateway does not cut a long call."),
    ] = None
    function: ModelFunction | None = Field(default=None, repr=False, exclude=True)

    @property
    def address(self) -> Address:
        return Address(FUNCTION, self.name) if self.function is not None else parse(self.name)

    @property
    def key(self) -> str:
        """The `model` field of this model's results."""
        return self.label or self.name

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

    @field_validator("label")
    @classmethod
    def _one_line(cls, label: str | None) -> str | None:
        if label is not None and not (label.strip() and label.isprintable()):
            raise ValueError("give one line of text")
        return label

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: Callable[["Model"], dict[str, Any]]) -> dict[str, Any]:
        """Leaves out the newer fields that are unset.

        A resumed run compares its settings with the saved ones, which may be older than these fields.
        """
        unused = {name for name in ("label", "system", "stream") if getattr(self, name) is None}
        return {name: value for name, value in dump(self).items() if name not in unused}


class Limits(_Settings):
    """Concurrency, retries and budgets. Budgets count earlier attempts on the same output."""

    concurrency: Annotated[int, Option("Calls in flight for each model.")] = Field(default=16, ge=1, le=4096)
    max_tokens_total: Annotated[int | None, Option("Stop before spending more tokens than this.")] = Field(
        default=None, ge=0
    )
    max_cost: Annotated[float | None, Option("Stop before spending more money than this.")] = Field(
        default=None, ge=0
    )
    retries: Annotated[int, Option("Retries after a transient error.")] = Field(default=5, ge=0)
    timeout: Annotated[float, Option("Seconds to wait for one reply.")] = Field(default=3600, gt=0)


ModelLike = str | Model | ModelFunction


def as_model(model: ModelLike, *, temperature: float) -> Model:
    """A name, a named function or a `Model`, at its role's `temperature` unless it has its own."""
    if callable(model):
        name = getattr(model, "__name__", "")
        if not name.isidentifier():
            raise InputError("a function needs a name to be a model; pass Model(name=..., function=...)")
        model = Model(name=name, function=model)
    elif not isinstance(model, Model):
        model = validated(Model, {"name": model}, "the model")
    return model if model.temperature is not None else model.model_copy(update={"temperature": temperature})
