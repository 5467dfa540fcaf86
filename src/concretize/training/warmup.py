"""`train warmup`: supervised training with TRL, on the replies alone, through the stages of a curriculum."""

import copy
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainerCallback
from trl import SFTConfig

from concretize.training.config import Stage, Warmup
from concretize.training.init_model import model_config, new_model
from concretize.training.inputs import Inputs, located
from concretize.training.muon import MuonWithAdamW
from concretize.training.phases import WEIGHTS, arguments, free_memory, passes, run_phase, seal
from concretize.training.runs import TrainingRun
from concretize.training.sft_data import Batches, SftExamples
from concretize.training.trl_compat import SftBase
from concretize.training.weights import for_training, load_whole, load_with_adapter

_TOKENIZER_EXAMPLES = 120
# `until` looks at the first task's latest batches, as many as hold this many replies.
_WINDOW = 256


def warm_up(run: TrainingRun, config: Warmup, inputs: Inputs) -> None:
    stages = config.curriculum
    stage_examples = [
        SftExamples(stage, supply, inputs.prompts, config.scaffold, config.as_told, config.worked)
        for stage, supply in zip(stages, inputs.supplies, strict=True)
    ]
    start = config.model and located(config.model)
    for number, examples in enumerate(stage_examples, start=1):
        name = f"stage-{number}"
        if not (run.phase(name) / WEIGHTS).exists():
            args = _arguments(config, examples.stage, run.phase(name))
            trainer = _Trainer(config, _load(config, start, stage_examples), args, examples)
            seal(run_phase(run, name, trainer, ("loss", "exact/")))
            del trainer
            free_memory()
        start = located(str(run.phase(name) / WEIGHTS))
    run.publish(Path(str(start)))


def _load(config: Warmup, start: str | None, stage_examples: list[SftExamples]) -> tuple[Any, Any]:
    if start is None:
        shape = model_config(copy.copy(config.architecture) or {})
        model, tokenizer = new_model(shape, _texts(stage_examples), config.seed, config.worked)
        return for_training(model, config), tokenizer
    return (load_whole if config.trains_all else load_with_adapter)(start, config)


def _texts(stage_examples: list[SftExamples]) -> Iterator[str]:
    for examples in stage_examples:
        for task in examples.tasks:
            if task != "copy":
                for number in range(_TOKENIZER_EXAMPLES):
                    yield from examples.example(task, number)


def _arguments(config: Warmup, stage: Stage, folder: Path) -> Any:
    """A row of the data set is the number of a whole batch, which `Batches` then makes."""
    own = {
        "max_steps": stage.steps,
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": passes(config.batch, config.micro_batch)[1],
        "learning_rate": stage.learning_rate,
        "lr_scheduler_type": "warmup_stable_decay",
        "lr_scheduler_kwargs": {"num_decay_steps": stage.steps * 3 // 10, "min_lr_ratio": 0.05},
        "warmup_steps": min(50, stage.steps // 20),
        "train_sampling_strategy": "sequential",
        "dataloader_num_workers": config.workers,
        "dataset_kwargs": {"skip_prepare_dataset": True},
        "remove_unused_columns": False,
        "max_length": None,
        "router_aux_loss_coef": None if config.trains_all else 0.0,
    }
    return arguments(SFTConfig, config, folder, **own)


class _Trainer(SftBase):
    """Also logs, for each task, the share of replies whose every token the model would have chosen itself."""

    def __init__(self, config: Warmup, loaded: tuple[Any, Any], args: Any, examples: SftExamples) -> None:
        model, tokenizer = loaded
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        size = passes(config.batch, config.micro_batch)[0]
        self._muon, self._tasks = config.optimizer == "muon", examples.tasks
        self._early_stop = _EarlyStop(examples.stage.until, -(-_WINDOW // size))
        numbers = Dataset.from_dict({"number": range(examples.stage.steps * config.batch // size)})
        batches = Batches(examples, tokenizer, size)
        super().__init__(
            model, args, batches, numbers, processing_class=tokenizer, callbacks=[self._early_stop]
        )

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        task = inputs.pop("task")
        loss = super().compute_loss(model, inputs, *args, **kwargs)
        by_task = defaultdict(list)
        for index, share in self.accelerator.gather(torch.stack([task, self.exact])[None]).tolist():
            by_task[int(index)].append(share)
        for index, shares in by_task.items():
            self.log_values(f"exact/{self._tasks[index]}", shares)
        self._early_stop.recent += by_task[0]
        return loss

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        if self._muon and getattr(self, "optimizer", None) is None:
            self.optimizer = MuonWithAdamW(self.model, self.args.learning_rate)
        return super().create_optimizer(*args, **kwargs)


class _EarlyStop(TrainerCallback):  # type: ignore[misc]
    """Ends a stage once its first task is learned."""

    def __init__(self, until: float | None, batches: int) -> None:
        self._until = until
        self.recent: deque[float] = deque(maxlen=batches)

    def on_step_end(self, _args: Any, _state: Any, control: Any, **_: Any) -> None:
        full = len(self.recent) == self.recent.maxlen
        if self._until is not None and full and sum(self.recent) / len(self.recent) >= self._until:
            control.should_log = control.should_training_stop = True
