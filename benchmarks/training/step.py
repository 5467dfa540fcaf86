"""Times a step of `train abstraction` beside TRL's GRPOTrainer at its defaults, and says where the time goes.

    python benchmarks/training/step.py configs/train/reasoner-abstraction.toml [KEY=VALUE ...]

Both get the same model, prompts, reward, batch, KL weight and token cap. A step is timed from the end of
the one before, so the first is left out.
"""

import functools
import json
import os
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from transformers import PrinterCallback, TrainerCallback
from transformers.trainer import DEFAULT_CALLBACKS
from trl import GRPOConfig, GRPOTrainer

import concretize
from concretize.core.files import read_jsonl
from concretize.training.config import read_overrides, read_train_config
from concretize.training.grpo import build_dataset
from concretize.training.inputs import located, read_inputs
from concretize.training.phases import free_memory, passes
from concretize.training.turns import abstraction_row
from concretize.training.weights import load_with_adapter, on_cpu, uses_bf16


class Clock(TrainerCallback):
    """Every trainer makes one, and the latest trainer's times are kept."""

    def on_train_begin(self, *_, **__):
        Clock.ends = []

    def on_step_end(self, *_, **__):
        Clock.ends.append(time.perf_counter())

    @classmethod
    def steps(cls):
        seconds = [end - start for start, end in pairwise(cls.ends)]
        return {"step": statistics.mean(seconds), "steps": seconds}


def baseline(config, folder):
    size, count = passes(config.batch * config.rollouts, config.micro_batch)
    args = GRPOConfig(
        output_dir=str(folder),
        max_steps=config.steps,
        per_device_train_batch_size=size,
        gradient_accumulation_steps=count,
        num_generations=config.rollouts,
        max_completion_length=config.max_tokens,
        learning_rate=config.learning_rate,
        beta=config.kl,
        use_cpu=on_cpu(),
        bf16=uses_bf16(config),
        disable_tqdm=True,
    )
    model, tokenizer = load_with_adapter(located(config.model), config)
    for module in model.modules():  # back to transformers' and peft's own layers
        vars(module).pop("forward", None)
    rows = build_dataset(
        functools.partial(abstraction_row, read_inputs(config)), 0, config.steps * config.batch
    )
    reward = functools.partial(concretize.rewards.abstraction, partial_credit=config.partial_credit)
    trainer = GRPOTrainer(model, reward, args, rows, processing_class=tokenizer)
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    return Clock.steps() | {"peak_gib": peak()}


def ours(config, overrides, folder):
    concretize.train("abstraction", config, output=folder, overrides=overrides)
    rows = [row for _, row in read_jsonl(folder / "curves.jsonl")][1:]
    parts = {
        part: statistics.mean(row[f"seconds/{part}"] for row in rows) for part in ("generation", "reward")
    }
    return Clock.steps() | parts | {"peak_gib": peak()}


def peak():
    if not torch.cuda.is_available():
        return None
    most = torch.cuda.max_memory_allocated() / 2**30
    free_memory()
    torch.cuda.reset_peak_memory_stats()
    return most


if __name__ == "__main__":
    config, *changes = sys.argv[1:]
    DEFAULT_CALLBACKS.append(Clock)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each length, which slows TRL
    overrides = {"steps": 4, "held_out.n": 8, "pairs.n": 400} | read_overrides(changes)
    with tempfile.TemporaryDirectory() as scratch:
        plain = baseline(read_train_config("abstraction", config, overrides), Path(scratch, "trl"))
        tuned = ours(config, overrides, Path(scratch, "ours"))
    shares = {"ratio": plain["step"] / tuned["step"], "reward_share": tuned["reward"] / tuned["step"]}
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
    print(json.dumps({"device": device, "trl": plain, "concretize": tuned, **shares}))
