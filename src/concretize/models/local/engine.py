"""Turns calls into rows for one loaded model, and its rows back into replies."""

from typing import Any

from jinja2 import TemplateError
from pydantic import BaseModel, Field

from concretize.core.errors import ModelError
from concretize.core.validation import validated
from concretize.models.calls import Call, PromptRefused, Reply, well_formed
from concretize.models.local.decoder import Decoder, Row
from concretize.models.local.loader import load, prompt_ids
from concretize.models.local.next_token import Sampling
from concretize.models.settings import Model


class _EngineSettings(BaseModel):
    """The request fields that apply to a local model. Any other is recorded as dropped."""

    temperature: float = Field(default=1, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)
    top_k: int = Field(default=0, ge=-1)
    min_p: float = Field(default=0, ge=0, le=1)
    chat_template_kwargs: dict[str, Any] = Field(default_factory=dict)


def _stop_tokens(model: Any, tokenizer: Any) -> set[int]:
    """These are the only part of the model's generation config that is used."""
    own = model.generation_config.eos_token_id
    return {*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id} - {None}


class Engine:
    def __init__(self, settings: Model) -> None:
        self._name = settings.name
        model, self._tokenizer = load(
            settings.name, dtype=settings.dtype, device_map=settings.device, revision=settings.revision
        )
        # In half precision, merging would round a small update away.
        if hasattr(model, "merge_and_unload") and model.dtype.itemsize >= 4:
            model = model.merge_and_unload()
        self._context: int | None = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        self.decoder = Decoder(model, _stop_tokens(model, self._tokenizer))

    def start(self, call: Call) -> Row:
        given = {name: value for name, value in call.sampling.items() if value is not None}
        settings = validated(_EngineSettings, given, self._name)
        effort = {name: given[name] for name in given.keys() & {"reasoning_effort"}}
        try:
            prompt = prompt_ids(self._tokenizer, call.messages, **{**effort, **settings.chat_template_kwargs})
        except (TemplateError, TypeError) as error:
            raise ModelError(
                f"{self._name}: its chat template failed ({error}); check the template and its options"
            ) from None
        room = self._context - len(prompt) if self._context else call.cap
        if room < 1:
            raise PromptRefused(
                f"the prompt has {len(prompt):,} tokens, and the model's context only {self._context:,}"
            )
        sampling = Sampling(settings.temperature, settings.top_p, settings.top_k, settings.min_p)
        self.decoder.waiting.append(row := Row(prompt, min(call.cap, room), sampling, call.seed))
        return row

    def reply(self, call: Call, row: Row) -> Reply:
        """Special tokens stay in the text, since some models mark their reasoning with them."""
        if row.ending not in ("stop", "length"):
            raise PromptRefused("the device has too little memory for this call alone; lower --max-tokens")
        text = self._tokenizer.decode(row.reply[:-1] if row.ending == "stop" else row.reply)
        applied = {*_EngineSettings.model_fields, "seed"}
        if "reasoning_effort" in str(self._tokenizer.chat_template):
            applied.add("reasoning_effort")
        dropped = sorted(
            name for name, value in call.sampling.items() if value is not None and name not in applied
        )
        return Reply(
            well_formed(text),
            finish_reason=row.ending,
            prompt_tokens=len(row.prompt),
            completion_tokens=len(row.reply),
            dropped=tuple(dropped),
            lowered_cap=row.cap if row.cap < call.cap else None,
        )
