"""Samples replies from the model that a trainer holds, under any of its adapters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import GenerationConfig
from trl.models import unwrap_model_for_generation

from concretize.core.errors import InputError
from concretize.core.seeds import derive
from concretize.models.local.decoder import Decoder, Row
from concretize.models.local.loader import prompt_ids
from concretize.models.local.next_token import Sampling
from concretize.puzzles.prompts import user
from concretize.training.runs import rank
from concretize.training.weights import TRAINED


class Sampler:
    def __init__(self, trainer: Any) -> None:
        self._trainer, self._model = trainer, trainer.model
        self.sharded = trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled

    def replies(self, prompts: Sequence[str], adapter: str | None, temperature: float) -> list[str]:
        """The text of a reply to each prompt, under `adapter`, or from the base model if that is None."""
        tokenizer = self._trainer.processing_class
        with self._under(adapter):
            written = self.tokens([prompt_ids(tokenizer, user(prompt)) for prompt in prompts], temperature)
        return list(map(self.text, written))

    def text(self, tokens: Sequence[int]) -> str:
        """A reply as `eval` would grade it: with the special tokens that mark reasoning, or empty if cut off."""
        finished = bool(tokens) and tokens[-1] in self._trainer.eos_token_ids
        return str(self._trainer.processing_class.decode(tokens[:-1])) if finished else ""

    def tokens(self, prompts: list[list[int]], temperature: float) -> list[list[int]]:
        """Each reply's seed comes from the step, so a resumed run samples what an unbroken one would."""
        args = self._trainer.args
        size = args.per_device_train_batch_size * args.steps_per_generation
        sampling = Sampling(temperature, args.top_p)
        with self._evaluating():
            if self.sharded:
                return self._in_lockstep(prompts, sampling, size)
            seed = derive(args.seed, self._trainer.state.global_step, rank(), prompts[:1])
            rows = [
                Row(prompt, args.max_completion_length, sampling, derive(seed, number))
                for number, prompt in enumerate(prompts)
            ]
            decoder = Decoder(self._model, self._trainer.eos_token_ids)
            decoder.most_rows = size
            replies = decoder.run(rows)
        if any(row.ending == "memory" for row in rows):
            raise InputError("the device has too little memory for one reply; lower 'max_tokens'")
        return replies

    def _in_lockstep(self, prompts: list[list[int]], sampling: Sampling, size: int) -> list[list[int]]:
        """A sharded model's forward pass involves every process, and only `generate` keeps them in step."""
        trainer, tokenizer = self._trainer, self._trainer.processing_class
        stops = list(trainer.eos_token_ids)
        padded = prompts + [stops[:1]] * (max(gather_object([len(prompts)])) - len(prompts))
        settings = {
            **(
                {}
                if sampling.greedy
                else {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": 0}
            ),
            "do_sample": not sampling.greedy,
            "max_new_tokens": trainer.args.max_completion_length,
            "eos_token_id": stops,
            "pad_token_id": tokenizer.pad_token_id,
            "repetition_penalty": 1.0,
        }
        config, replies = GenerationConfig(**settings, disable_compile=True), []
        for start in range(0, len(padded), size):
            batch = tokenizer.pad(
                {"input_ids": padded[start : start + size]}, padding_side="left", return_tensors="pt"
            )
            unwrapped = unwrap_model_for_generation(
                trainer.model_wrapped, trainer.accelerator, generation_kwargs=settings
            )
            with unwrapped as model, trainer.accelerator.autocast():
                written = model.generate(**batch.to(trainer.accelerator.device), generation_config=config)
            for reply in written[:, batch["input_ids"].shape[1] :].tolist():
                replies.append(
                    reply[: next((at + 1 for at, token in enumerate(reply) if token in stops), None)]
                )
        return replies[: len(prompts)]

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        training = self._model.training
        self._model.eval()
        try:
            with torch.no_grad():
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
