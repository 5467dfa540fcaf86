"""Runs one TRL trainer to its end: its arguments, its checkpoints, its curves and its final weights."""

import dataclasses
import gc
import math
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import PrinterCallback, ProgressCallback, TrainerCallback
from transformers.utils import logging

from concretize.core.errors import InputError
from concretize.training.config import TrainConfig
from concretize.training.runs import CURVES, TrainingRun, processes, rank
from concretize.training.trl_compat import restore_adapter, scoring_replies_alone
from concretize.training.weights import on_cpu, uses_bf16

WEIGHTS = "weights"
_WHOLE = "complete"
_SAY_EVERY = 10.0


def arguments(kind: Any, config: TrainConfig, folder: Path, **own: Any) -> Any:
    """TRL's config of class `kind`. The user's [trl] table has the last word."""
    known = {field.name for field in dataclasses.fields(kind)}
    if unknown := sorted(set(config.trl) - known):
        raise InputError(f"[trl]: '{unknown[0]}' is not an argument of {kind.__name__}; correct or remove it")
    checkpointing = (
        "activation_checkpointing" if "activation_checkpointing" in known else "gradient_checkpointing"
    )
    shared = {
        "output_dir": str(folder),
        "run_name": f"{config.output.name}/{folder.name}",
        "seed": config.seed,
        "use_cpu": on_cpu(),
        "bf16": uses_bf16(config),
        checkpointing: config.checkpoint_activations,
        "save_steps": config.save_every,
        "save_total_limit": 2,
        "logging_steps": config.log_every,
        "report_to": list(config.log_to),
        "disable_tqdm": True,
        "dataloader_pin_memory": False,
        "pad_to_multiple_of": None,
        "ddp_find_unused_parameters": False,
    }
    try:
        return kind(**{**shared, **own, **config.trl})
    except (ValueError, TypeError) as error:
        raise InputError(f"TRL refuses these settings; correct the config: {error}") from None


def passes(examples: int, micro_batch: int) -> tuple[int, int]:
    """How many examples a process takes at once, and how many such passes make a step of `examples`."""
    share, left = divmod(examples, processes())
    if left:
        raise InputError(
            f"a step of {examples} examples cannot be split over {processes()} processes; change 'batch'"
        )
    size = max(size for size in range(1, min(micro_batch, share) + 1) if share % size == 0)
    return size, share // size


def run_phase(run: TrainingRun, name: str, trainer: Any, shown: tuple[str, ...]) -> Path:
    """Train, from the last checkpoint if there is one, and return the folder of the final weights."""
    folder = run.phase(name)
    for noisy in (PrinterCallback, ProgressCallback):
        trainer.remove_callback(noisy)
    trainer.callback_handler.callbacks.insert(0, _StepLogger(run, name, shown))
    checkpoint = _last_checkpoint(folder)
    if checkpoint is not None:
        run.say(f"{name}: continuing from {checkpoint}")
        restore_adapter(trainer.model, checkpoint)
    # cuDNN's attention plans anew for each length, and lengths change at every step.
    torch.backends.cuda.enable_cudnn_sdp(False)
    with scoring_replies_alone(on_cpu()), _quiet_saving():
        try:
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        except torch.OutOfMemoryError:
            fix = "lower 'micro_batch' or set 'checkpoint_activations = true', and run it again"
            raise InputError(f"{name}: the device ran out of memory; {fix}") from None
        trainer.save_model(str(folder / "saved"))
    wait()
    return folder / "saved"


@contextmanager
def _quiet_saving() -> Iterator[None]:
    """At every checkpoint transformers draws a bar and, offline, peft warns that it cannot ask the Hub."""
    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Could not find a config file", module="peft")
            yield
    finally:
        if shown:
            logging.enable_progress_bar()


def seal(saved: Path) -> None:
    """Mark a phase as finished by giving its weights, without the other adapters, their final name."""
    if rank() == 0:
        for extra in saved.iterdir():
            if extra.is_dir():
                shutil.rmtree(extra)
            elif extra.name in ("training_args.bin", "README.md"):
                extra.unlink()
        shutil.rmtree(saved.with_name(WEIGHTS), ignore_errors=True)
        saved.rename(saved.with_name(WEIGHTS))
    wait()


def wait() -> None:
    if processes() > 1:
        PartialState(cpu=on_cpu()).wait_for_everyone()


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def _last_checkpoint(folder: Path) -> Path | None:
    whole = [mark.parent for mark in folder.glob(f"checkpoint-*/{_WHOLE}")]
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)


class _StepLogger(TrainerCallback):  # type: ignore[misc]
    """Times steps, shows progress, and marks a checkpoint once every process has written its share."""

    def __init__(self, run: TrainingRun, name: str, shown: tuple[str, ...]) -> None:
        self._run, self._name, self._shown = run, name, shown
        self._began = self._said = 0.0
        self._seconds: list[float] = []

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self._began = time.perf_counter()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self._seconds.append(time.perf_counter() - self._began)

    def on_log(self, _: Any, state: Any, __: Any, logs: dict[str, Any], **___: Any) -> None:
        if "loss" not in logs or not self._seconds:
            return
        measured = {"seconds/step": sum(self._seconds) / len(self._seconds)}
        if torch.cuda.is_available():
            measured["memory/peak_gib"] = torch.cuda.max_memory_allocated() / 2**30
        self._seconds.clear()
        logs.update(measured)
        state.log_history[-1].update(measured)
        if time.monotonic() - self._said > _SAY_EVERY or state.global_step == state.max_steps:
            self._said = time.monotonic()
            keys = [key for key in logs if key.startswith((*self._shown, "seconds/step"))]
            figures = ", ".join(f"{key} {logs[key]:.3f}" for key in keys if logs[key] is not None)
            self._run.say(f"{self._name}: step {state.global_step} of {state.max_steps}, {figures}")

    def on_save(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        wait()
        self._write_curves(state)
        if rank() == 0:
            (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _WHOLE).touch()

    def on_train_end(self, _: Any, state: Any, *__: Any, **___: Any) -> None:
        self._write_curves(state)

    def _write_curves(self, state: Any) -> None:
        rows = (
            {key: value for key, value in row.items() if value is not None and math.isfinite(value)}
            for row in state.log_history
            if "loss" in row
        )
        self._run.record(CURVES, "phase", self._name, rows)
