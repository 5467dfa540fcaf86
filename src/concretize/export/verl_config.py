"""A config of `concretize train`, as the files that verl 0.9 needs.

verl trains one adapter a run, so each turn of the translators is a run of its own, which continues the adapter
of that role's last turn and reaches the frozen translator on a server.
"""

import functools
import json
import logging
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from concretize.core.errors import InputError
from concretize.core.files import read_json, replacing, write_json, write_text
from concretize.core.records import Pair, Record
from concretize.models.local.weights import ADAPTER, base_of
from concretize.models.settings import Limits, Model
from concretize.puzzles.methods import NATURAL, Z3
from concretize.puzzles.prompts import user
from concretize.training.config import Abstraction, Grpo, Translators
from concretize.training.inputs import Inputs, located
from concretize.training.turns import (
    BACK,
    FORTH,
    abstraction_row,
    answer_row,
    back_translator_row,
    translator_row,
    turns,
)

ABSTRACTION, ANSWER = "abstraction", "answer"
_ROWS = {ABSTRACTION: abstraction_row, ANSWER: answer_row, FORTH: translator_row, BACK: back_translator_row}
_CHAT_TOKENS = 256


class RewardSettings(Record):
    """reward.json: what `integrations.verl.compute_score` needs beyond a row."""

    partial_credit: bool = False
    prompts: dict[str, str] = Field(default_factory=dict)
    frozen: Model | None = None
    solver: Model | None = None
    solver_rollouts: int = 16
    tokenizer: str = ""
    max_tokens: int | None = None
    limits: Limits = Limits()


@dataclass(frozen=True)
class _Phase:
    """`adapter` is the one to continue. `note` tells the user what must be served meanwhile."""

    folder: Path
    role: str
    numbers: range
    adapter: str | None
    reward: RewardSettings
    note: str = ""

    @property
    def result(self) -> Path:
        return self.folder / "merged" / "lora_adapter"


def write_export(config: Grpo, inputs: Inputs, folder: Path, frozen_url: str | None) -> list[Path]:
    """The launch scripts, in the order to run them."""
    for key, asked in {
        "shuffle_rewards": config.shuffle_rewards,
        "lora.experts": config.lora.experts,
    }.items():
        if asked:
            raise InputError(f"'{key}' has no counterpart in verl; remove it, or use 'concretize train'")
    start = located(config.model)
    base = base_of(Path(start))
    if isinstance(config, Translators):
        phases = list(_turns(config, inputs, folder.resolve(), start, frozen_url))
    else:
        assert isinstance(config, Abstraction)
        numbers = range(config.steps * config.batch)
        reward = RewardSettings(
            partial_credit=config.partial_credit, tokenizer=start, max_tokens=config.max_tokens
        )
        phases = [_Phase(folder.resolve() / ABSTRACTION, config.reward, numbers, base and start, reward)]
    for phase in phases:
        train = _write_rows(phase, "train", map(functools.partial(_ROWS[phase.role], inputs), phase.numbers))
        held_out = _write_rows(phase, "val", _held_out_rows(phase.role, inputs))
        write_json(phase.folder / "reward.json", phase.reward.row())
        settings = _settings(config, phase, max(train, held_out) + _CHAT_TOKENS) | _model_settings(
            config, start, phase
        )
        write_text(phase.folder / "launch.sh", _script(phase, settings))
    return [folder / phase.folder.name / "launch.sh" for phase in phases]


def _turns(
    config: Translators, inputs: Inputs, folder: Path, start: str, url: str | None
) -> Iterator[_Phase]:
    base = base_of(Path(start))
    latest = dict.fromkeys((FORTH, BACK), ("start", start))
    for turn in turns(config):
        other, fixed = (BACK, config.back_translator) if turn.role == FORTH else (FORTH, config.translator)
        if fixed is None and url is None:
            raise InputError(
                "verl cannot hold the frozen translator; give --frozen-url, the server that will"
            )
        name, weights = latest[other]
        reward = RewardSettings(
            prompts=dict(inputs.prompts.replaced),
            frozen=_savable(fixed or Model(name=f"server/{name}@{url}", max_tokens=config.max_tokens)),
            solver=_savable(config.solver) if turn.role == FORTH else None,
            solver_rollouts=config.solver_rollouts,
            tokenizer=start,
            max_tokens=config.max_tokens,
            limits=config.limits,
        )
        adapter = latest[turn.role][1] if base or turn.round > 1 else None
        count = turn.steps * config.batch
        note = "" if fixed else f"First serve {weights} under the name {name} at {url}"
        phase = _Phase(
            folder / turn.name,
            turn.role,
            range((turn.round - 1) * count, turn.round * count),
            adapter,
            reward,
            note,
        )
        latest[turn.role] = (turn.name, str(phase.result))
        yield phase


def _savable(model: Model) -> Model:
    if model.headers:
        raise InputError(f"{model.name}: has headers, which may be secret and are never saved; use 'key_env'")
    return model


def _held_out_rows(role: str, inputs: Inputs) -> Iterator[dict[str, Any]]:
    method = NATURAL if role == ANSWER else Z3

    def row(number: int, pair: Pair) -> dict[str, Any]:
        if role == BACK:
            return {"prompt": user(inputs.prompts.formalize(pair.content)), "puzzle": pair.content}
        request = (
            inputs.translation_request(pair, number)
            if role == FORTH
            else inputs.prompts.solve(pair, method.name)
        )
        return {
            "prompt": user(request),
            "code": pair.code,
            "family": pair.family,
            "solution": json.dumps(pair.solution),
        }

    return (row(number, pair) for number, pair in enumerate(inputs.held_out))


def _write_rows(phase: _Phase, split: str, rows: Iterable[dict[str, Any]]) -> int:
    """Returns the bytes in the longest prompt, which no tokenizer turns into more tokens."""
    import pyarrow
    import pyarrow.parquet

    table = [
        {
            "format": 1,
            "data_source": f"concretize/{phase.role}",
            "prompt": row["prompt"],
            "ability": "logic",
            "reward_model": {
                "style": "rule",
                "ground_truth": row["puzzle" if phase.role == BACK else "code"],
            },
            "extra_info": {
                "index": index,
                "split": split,
                "family": row.get("family", "custom"),
                "solution": row.get("solution", ""),
            },
        }
        for index, row in enumerate(rows)
    ]
    with replacing(phase.folder / f"{split}.parquet") as scratch:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(table), scratch)
    return max(len(row["prompt"][0]["content"].encode()) for row in table)


def _settings(config: Grpo, phase: _Phase, prompt_tokens: int) -> dict[str, Any]:
    steps, actor, rollout = (
        len(phase.numbers) // config.batch,
        "actor_rollout_ref.actor",
        "actor_rollout_ref.rollout",
    )
    memory = config.vllm.model_dump(include={"memory"}, exclude_unset=True) if config.vllm else {}
    return {
        "algorithm.adv_estimator": "grpo",
        "data.train_files": str(phase.folder / "train.parquet"),
        "data.val_files": str(phase.folder / "val.parquet"),
        "data.train_batch_size": config.batch,
        "data.max_prompt_length": prompt_tokens,
        "data.max_response_length": config.max_tokens,
        "data.seed": config.seed,
        f"{actor}.optim.lr": config.learning_rate,
        f"{actor}.ppo_mini_batch_size": config.batch,
        f"{actor}.ppo_micro_batch_size_per_gpu": config.micro_batch,
        f"{actor}.loss_agg_mode": "seq-mean-token-mean",
        f"{actor}.use_kl_loss": config.kl > 0,
        f"{actor}.kl_loss_coef": config.kl,
        "actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu": config.micro_batch,
        f"{rollout}.log_prob_micro_batch_size_per_gpu": config.micro_batch,
        f"{rollout}.name": "vllm",
        f"{rollout}.load_format": "safetensors",
        f"{rollout}.max_model_len": prompt_tokens + config.max_tokens,
        f"{rollout}.n": config.rollouts,
        f"{rollout}.temperature": config.temperature,
        f"{rollout}.top_p": config.top_p,
        f"{rollout}.tensor_model_parallel_size": config.vllm.tensor_parallel if config.vllm else 1,
        **{f"{rollout}.gpu_memory_utilization": share for share in memory.values()},
        "reward.custom_reward_function.path": "pkg://concretize.integrations.verl",
        "reward.custom_reward_function.name": "compute_score",
        "+reward.custom_reward_function.reward_kwargs.settings": str(phase.folder / "reward.json"),
        "trainer.project_name": "concretize",
        "trainer.experiment_name": phase.folder.name,
        "trainer.logger": ["console", *config.log_to],
        "trainer.default_local_dir": str(phase.folder / "checkpoints"),
        "trainer.total_training_steps": steps,
        "trainer.save_freq": config.save_every,
        "trainer.test_freq": getattr(config, "eval_every", None) or steps,
    }


def _model_settings(config: Grpo, start: str, phase: _Phase) -> dict[str, Any]:
    """A warm start's adapter keeps its own rank and layers."""
    base = base_of(Path(start))
    own = read_json(Path(start) / ADAPTER) if base else {}
    settings = {
        "path": base or start,
        "lora_rank": own.get("r", config.lora.rank),
        "lora_alpha": round(own.get("lora_alpha", config.lora.alpha)),
        "target_modules": own.get("target_modules") or _lora_layers(start, config),
        **({"lora_adapter_path": phase.adapter} if phase.adapter else {}),
    }
    return {f"actor_rollout_ref.model.{key}": value for key, value in settings.items()}


def _lora_layers(model: str, config: Grpo) -> list[str] | str:
    """The layers that `concretize train` would adapt, from the model's config alone. No weights are read."""
    try:
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        from concretize.training.weights import lora_config

        shape = AutoConfig.from_pretrained(model, trust_remote_code=False)
        with torch.device("meta"):
            return sorted(lora_config(AutoModelForCausalLM.from_config(shape), config.lora).target_modules)
    except (ImportError, OSError, ValueError):
        logging.getLogger(__name__).warning(
            f"{model}: its layers cannot be listed here, so verl will put LoRA on every linear layer, which "
            "may include routers and experts; export where the model and the 'train' extra are at hand"
        )
        return "all-linear"


def _script(phase: _Phase, settings: dict[str, Any]) -> str:
    overrides = (
        f"{key}={json.dumps(value, separators=(',', ':'), ensure_ascii=False)}"
        for key, value in settings.items()
    )
    last = phase.folder / "checkpoints" / f"global_step_{settings['trainer.total_training_steps']}" / "actor"
    merge = ["--backend", "fsdp", "--local_dir", str(last), "--target_dir", str(phase.result.parent)]
    lines = [
        "#!/bin/sh",
        "# Further arguments go to verl, such as trainer.nnodes=2 trainer.n_gpus_per_node=8.",
        *([f"# {' '.join(phase.note.split())}"] if phase.note else []),
        "set -e",
        " \\\n  ".join(["python -m verl.trainer.main_ppo", *map(shlex.quote, overrides), '"$@"']),
        f"python -m verl.model_merger merge {shlex.join(merge)}",
    ]
    return "\n".join([*lines, ""])
