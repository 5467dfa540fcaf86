"""TRL's GRPO trainer, set to the original loss, with what both kinds of reinforcement learning need.

The loss is TRL's. Rollouts come from our own decoder, unless vLLM or a setting of [trl] needs TRL's.
"""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from datasets import Dataset
from trl import GRPOConfig

from concretize.core.errors import InputError
from concretize.core.seeds import Rng, derive
from concretize.models.local.loader import prompt_ids
from concretize.training.config import Grpo
from concretize.training.phases import arguments, passes
from concretize.training.runs import TrainingRun, processes, rank
from concretize.training.sampler import Sampler
from concretize.training.spread import SpreadWarnings
from concretize.training.trl_compat import GrpoBase

Reward = Callable[..., Sequence[float | None]]


def grpo_arguments(config: Grpo, folder: Path, steps: int) -> Any:
    size, count = passes(config.batch * config.rollouts, config.micro_batch)
    own: dict[str, Any] = {
        "seed": derive(config.seed, folder.name) % 2**31,
        "max_steps": steps,
        "per_device_train_batch_size": size,
        "gradient_accumulation_steps": count,
        "num_generations": config.rollouts,
        "max_completion_length": config.max_tokens,
        "learning_rate": config.learning_rate,
        "lr_scheduler_type": "constant",
        "temperature": config.temperature,
        "top_p": config.top_p,
        "loss_type": "grpo",
        "beta": config.kl,
        "use_bias_correction_kl": False,
        "router_aux_loss_coef": 0.0,
        "disable_dropout": True,
        "shuffle_dataset": False,
    }
    if config.vllm is not None:
        own |= {
            "use_vllm": True,
            "vllm_mode": "server" if config.vllm.url else "colocate",
            "vllm_server_base_url": config.vllm.url,
            "vllm_gpu_memory_utilization": config.vllm.memory,
            "vllm_tensor_parallel_size": config.vllm.tensor_parallel,
            # TRL's default weighs a reply by the ratio of its whole sequence, which shrinks with length.
            "vllm_importance_sampling_mode": "token_truncate",
        }
    return arguments(GRPOConfig, config, folder, **own)


def build_dataset(row: Callable[[int], dict[str, Any]], start: int, count: int) -> Any:
    """A data set whose rows `start` to `start + count` are made when they are asked for."""
    # TRL asks for a step's rows again for each rollout and each pass.
    recent = functools.lru_cache(maxsize=4096)(row)

    def made(batch: dict[str, list[int]]) -> dict[str, list[Any]]:
        rows = list(map(recent, batch["index"]))
        return {key: [one[key] for one in rows] for key in rows[0]}

    dataset = Dataset.from_dict({"index": range(start, start + count)})
    dataset.set_transform(made)
    return dataset


class Trainer(GrpoBase):
    """The GRPO trainer. Set `reward` once it exists, since a reward may need its `sampler`."""

    reward: Reward

    def __init__(
        self, config: Grpo, run: TrainingRun, loaded: tuple[Any, Any], args: Any, dataset: Any
    ) -> None:
        model, tokenizer = loaded
        if not tokenizer.chat_template:
            raise InputError(
                f"{config.model}: has no chat template, which GRPO needs; start from a chat model"
            )
        if config.vllm and args.vllm_max_model_length is None:
            # vLLM would otherwise want a cache for the model's whole context.
            longest = max(len(prompt_ids(tokenizer, row["prompt"])) for row in dataset)
            args.vllm_max_model_length = longest + config.max_tokens
        super().__init__(
            model, self.total, args, dataset, processing_class=tokenizer, callbacks=[SpreadWarnings(run)]
        )
        self._config = config
        self.sampler = Sampler(self)

    def total(self, completions: list[Any], completion_ids: list[list[int]], **columns: Any) -> Any:
        """The reward. It reads the tokens, since TRL's `completions` hide what was cut off or was reasoning."""
        texts = list(map(self.sampler.text, completion_ids))
        with self._timed("seconds/reward"):
            rewards = list(self.reward(completions=texts, **columns))
        if self._config.shuffle_rewards:
            everyone = Rng(self.args.seed, self.state.global_step).shuffled(gather_object(rewards))
            return everyone[rank() * len(rewards) : (rank() + 1) * len(rewards)]
        return rewards

    def sample_rollouts(self, prompts: list[list[int]], by_trl: Callable[[], Any]) -> Any:
        filtered = self.top_k or self.min_p or self.repetition_penalty != 1 or self.args.generation_kwargs
        with self._timed("seconds/generation"):
            if self.use_vllm or filtered or self.sampler.sharded or self._config.generation == "trl":
                return by_trl()
            return self.sampler.tokens(prompts, self.temperature), None, None

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.log_value(name, time.perf_counter() - began)


def map_across_processes(items: Sequence[Any], work: Callable[[Sequence[Any]], list[Any]]) -> list[Any]:
    """`work` on every item, with each process doing its share and all getting the whole result."""
    share = -(-len(items) // processes())
    results: list[Any] = gather_object(work(items[rank() * share : (rank() + 1) * share]))
    return results
