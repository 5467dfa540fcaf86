"""`concretize train` as a function."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from concretize.api.report import write_report
from concretize.core.errors import InputError, Unfinished, require_extra
from concretize.core.files import PathLike
from concretize.training.config import Abstraction, Grpo, TrainConfig, Translators, Warmup, read_train_config
from concretize.training.held_out import note_held_out
from concretize.training.inputs import Inputs, located, read_inputs, start_digest
from concretize.training.runs import TrainingRun, opened, rank


def train(
    kind: str,
    config: PathLike | Mapping[str, Any],
    *,
    output: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Path:
    """Train as `config` says, write the run's report, and return the run's folder.

    `kind` is `warmup`, `abstraction` or `translators`. `config` is a TOML file or the same settings as a dict,
    and `overrides` replaces some of them (`{"steps": 100, "lora.rank": 16}`). The folder works as the model
    `hf/FOLDER`; for `translators`, its subfolders `translator` and `back-translator` do. Calling this again
    continues a run that was interrupted.
    """
    settings = read_train_config(
        kind, config, {**(overrides or {}), **({"output": output} if output else {})}
    )
    require_extra("train", "training", "torch", "transformers", "peft", "trl", "datasets", "sacrebleu")
    _check_options(settings)
    inputs = read_inputs(settings)
    try:
        with opened(kind, settings, inputs.digest(), start_digest(settings)) as run:
            note_held_out(run, settings.model, inputs.held_out, inputs.left_out)
            _train(run, settings, inputs)
    except KeyboardInterrupt:
        raise Unfinished(
            "interrupted; the same command continues from the last checkpoint", settings.output
        ) from None
    if rank() == 0:
        write_report(settings.output)
    return settings.output


def _check_options(settings: TrainConfig) -> None:
    """Two settings need libraries that no extra installs."""
    wanted = {
        "wandb": "wandb" in settings.log_to,
        "vllm": isinstance(settings, Grpo) and settings.vllm is not None,
    }
    for library, used in wanted.items():
        if used and importlib.util.find_spec(library) is None:
            raise InputError(
                f"the config uses {library}, which is missing; pip install {library}, or remove it"
            )
    if settings.model is not None:
        located(settings.model)


def _train(run: TrainingRun, settings: TrainConfig, inputs: Inputs) -> None:
    if isinstance(settings, Warmup):
        from concretize.training.warmup import warm_up

        warm_up(run, settings, inputs)
    elif isinstance(settings, Abstraction):
        from concretize.training.abstraction import train_abstraction

        train_abstraction(run, settings, inputs)
    elif isinstance(settings, Translators):
        from concretize.training.translators import train_translators

        train_translators(run, settings, inputs)
