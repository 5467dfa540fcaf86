"""Looks at what a training run saved, and stops one as a kill would."""

import json
from contextlib import contextmanager

import pytest
import torch
from safetensors.torch import load_file
from transformers import DefaultFlowCallback

from concretize import Unfinished
from concretize.puzzles.parse_story import answer_text, code_text, definition_lines, story_text
from concretize.training.sampler import Sampler


def script_rollouts(patch, pairs):
    """Frees a test from sampling luck. The model samples as ever, and then some replies are replaced.

    Of every four sampled replies one becomes right and one wrong. Every greedy reply becomes right.
    """
    sample = Sampler.tokens

    def right(prompt):
        pair = next((one for one in pairs if one["content"] in prompt or one["code"] in prompt), pairs[0])
        code = code_text(pair["code"])
        return {
            "code": code,
            "story": story_text(pair["content"], pair["definitions"]),
            "both": f"Definitions:\n{definition_lines(pair['definitions'])}\n\n{code}",
            "answer": answer_text(pair["solution"]),
        }[prompt.removesuffix("assistant\n").split()[-1]]

    def tokens(sampler, prompts, temperature):
        tokenizer, replies = sampler._trainer.processing_class, sample(sampler, prompts, temperature)
        for number, prompt in enumerate(tokenizer.batch_decode(prompts, skip_special_tokens=True)):
            if not temperature or number % 4 < 2:
                text = "Never" if temperature and number % 4 else right(prompt)
                replies[number] = [*tokenizer.encode(text), tokenizer.eos_token_id]
        return replies

    patch.setattr(Sampler, "tokens", tokens)


def adapter(folder):
    return load_file(folder / "adapter_model.safetensors")


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def moved(folder):
    """The layers whose LoRA update, which starts at zero, is no longer zero."""
    names = (name for name, weight in adapter(folder).items() if "lora_B" in name and weight.any())
    return {name.partition(".layers.")[2].partition(".")[2].partition(".lora_B")[0] for name in names}


def details(run):
    return json.loads((run / "run.json").read_text())["details"]


@contextmanager
def interrupted(phase, after):
    """The block's training is cut off once `phase` has taken `after` steps."""

    def stop(_self, args, state, *_, **__):
        if args.output_dir.endswith(phase) and state.global_step == after:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Unfinished, match="continues"):
        patch.setattr(DefaultFlowCallback, "on_step_begin", stop)
        yield
