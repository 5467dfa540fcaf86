"""`concretize train` as a function."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from concretize.api.report import write_report
from concretize.core.errors import InputError, Unfinished, require_extra
from concretize.core.files import PathLike
from concretize.training.config import Abstraction, Grpo, TrainConfig, Translators, Warmup, read_recipe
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
    recipe = read_recipe(kind, config, {**(overrides or {}), **({"output": output} if output else {})})
    require_extra("train", "training", "torch", "transformers", "peft", "trl", "datasets", "sacrebleu")
    _check_options(recipe)
    inputs = read_inputs(recipe)
    try:
        with opened(kind, recipe, inputs.digest(), start_digest(recipe)) as run:
            note_held_out(run, recipe.model, inputs.held_out, inputs.left_out)
            _train(run, recipe, inputs)
    except KeyboardInterrupt:
        raise Unfinished(
            "interrupted; the same command continues from the last checkpoint", recipe.output
        ) from None
    if rank() == 0:
        write_report(recipe.output)
    return recipe.output


def _check_options(recipe: TrainConfig) -> None:
    """Two settings need libraries that no extra installs."""
    wanted = {"wandb": "wandb" in recipe.log_to, "vllm": isinstance(recipe, Grpo) and recipe.vllm is not None}
    for library, used in wanted.items():
        if used and importlib.util.find_spec(library) is None:
            raise InputError(
                f"the config uses {library}, which is missing; pip install {library}, or remove it"
            )
    if recipe.model is not None:
        located(recipe.model)


def _train(run: TrainingRun, recipe: TrainConfig, inputs: Inputs) -> None:
    if isinstance(recipe, Warmup):
        from concretize.training.warmup import warm_up

        warm_up(run, recipe, inputs)
    elif isinstance(recipe, Abstraction):
        from concretize.training.abstraction import train_abstraction

        train_abstraction(run, recipe, inputs)
    elif isinstance(recipe, Translators):
        from concretize.training.translators import train_translators

        train_translators(run, recipe, inputs)
