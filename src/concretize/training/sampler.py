"""Replies from the model that a trainer holds, under any of its adapters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import GenerationConfig
from trl.models import unwrap_model_for_generation

from concretize.models.local.loader import prompt_ids
from concretize.puzzles.prompts import user
from concretize.training.decoding import Decoder, Sampling, supports, up_to_stop
from concretize.training.weights import TRAINED


class Speaker:
    """Under FSDP a forward pass involves every process, so all must make the same calls in the same order."""

    def __init__(self, trainer: Any, own_loop: bool) -> None:
        self._trainer = trainer
        self._model = trainer.model
        self._sharded = trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled
        base = self._model.get_base_model()
        self.decoder = Decoder(base) if own_loop and supports(base) and not self._sharded else None

    def replies(self, prompts: Sequence[str], adapter: str | None, temperature: float) -> list[str]:
        """`adapter` None is the base model. A reply that was cut off comes back empty."""
        tokenizer = self._trainer.processing_class
        with self._under(adapter):
            written = self.write([prompt_ids(tokenizer, user(prompt)) for prompt in prompts], temperature)
        texts = (tokenizer.decode(tokens, skip_special_tokens=True) for tokens in written)
        return [text if self.finished(tokens) else "" for text, tokens in zip(texts, written, strict=True)]

    def finished(self, tokens: Sequence[int]) -> bool:
        return bool(tokens) and tokens[-1] in self._trainer.eos_token_ids

    def write(self, prompts: list[list[int]], temperature: float) -> list[list[int]]:
        args = self._trainer.args
        sampling = Sampling(
            temperature, args.top_p, args.max_completion_length, tuple(self._trainer.eos_token_ids)
        )
        most = max(gather_object([len(prompts)])) if self._sharded else len(prompts)
        padded = prompts + [[sampling.stops[0]]] * (most - len(prompts))
        size = args.per_device_train_batch_size * args.steps_per_generation
        write = self.decoder.decode if self.decoder else self._generate
        with self._evaluating():
            written = [
                one for start in range(0, most, size) for one in write(padded[start : start + size], sampling)
            ]
        return written[: len(prompts)]

    def _generate(self, prompts: Sequence[Sequence[int]], sampling: Sampling) -> list[list[int]]:
        trainer, tokenizer = self._trainer, self._trainer.processing_class
        batch = tokenizer.pad({"input_ids": list(prompts)}, padding_side="left", return_tensors="pt")
        settings: dict[str, Any] = {"do_sample": False}
        if sampling.temperature:
            settings = {
                "do_sample": True,
                "temperature": sampling.temperature,
                "top_p": sampling.top_p,
                "top_k": 0,
            }
        settings |= {"max_new_tokens": sampling.max_tokens, "eos_token_id": list(sampling.stops)}
        settings |= {"pad_token_id": tokenizer.pad_token_id, "repetition_penalty": 1.0}
        with unwrap_model_for_generation(
            trainer.model_wrapped, trainer.accelerator, generation_kwargs=settings
        ) as model:
            config = GenerationConfig(**settings, disable_compile=True)
            written = model.generate(**batch.to(trainer.accelerator.device), generation_config=config)
        return [up_to_stop(row, sampling.stops) for row in written[:, batch["input_ids"].shape[1] :].tolist()]

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        training, device = self._model.training, self._trainer.accelerator.device.type
        self._model.eval()
        try:
            with torch.no_grad(), torch.autocast(device, torch.bfloat16, enabled=self._trainer.args.bf16):
                yield
        finally:
            self._model.train(training)

    @contextmanager
    def _under(self, adapter: str | None) -> Iterator[None]:
        if adapter is None:
            with self._model.disable_adapter():
                yield
            return
        # FSDP takes the dtype of gradients from the weights that are trainable in its first forward pass.
        self._model.set_adapter(adapter, inference_mode=adapter != TRAINED)
        try:
            yield
        finally:
            self._model.set_adapter(TRAINED)
