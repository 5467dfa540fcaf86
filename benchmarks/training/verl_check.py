"""Checks the output of `concretize export verl` with verl's own code. It needs no GPU, and trains nothing.

    python benchmarks/training/verl_check.py EXPORT/*/launch.sh        in an environment that has verl

For each phase, verl composes and validates the launch settings, reads both parquet files with the model's
tokenizer, and loads and calls the reward.
"""

import importlib.util
import shlex
import sys
from pathlib import Path

from hydra import compose, initialize_config_module
from transformers import AutoTokenizer
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.utils.config import validate_config
from verl.utils.dataset.rl_dataset import RLHFDataset


def check(script):
    words = shlex.split(script.read_text().replace("\\\n", " "), comments=True)
    with initialize_config_module("verl.trainer.config", version_base=None):
        config = compose("ppo_trainer", [word for word in words if "=" in word])
    if importlib.util.find_spec("vllm") is None:
        config.actor_rollout_ref.rollout.name = (
            "hf"  # skips the one check that imports vLLM, on the LoRA rank
        )
    validate_config(config, use_reference_policy=config.actor_rollout_ref.actor.use_kl_loss, use_critic=False)
    tokenizer = AutoTokenizer.from_pretrained(config.actor_rollout_ref.model.path)
    for files in (config.data.val_files, config.data.train_files):
        rows = list(RLHFDataset(files, tokenizer, config.data))
        prompts = (
            tokenizer.apply_chat_template(row["raw_prompt"], add_generation_prompt=True) for row in rows
        )
        if max(len(prompt["input_ids"]) for prompt in prompts) > config.data.max_prompt_length:
            sys.exit(f"{files}: a prompt is longer than data.max_prompt_length")
    row, truth = rows[0], rows[0]["reward_model"]["ground_truth"]
    known = {"data_source": row["data_source"], "ground_truth": truth, "extra_info": row["extra_info"]}
    print(
        f"{script}: {len(rows)} rows; the ground truth as a reply earns",
        get_custom_reward_fn(config)(solution_str=truth, **known),
    )


if __name__ == "__main__":
    for name in sys.argv[1:]:
        check(Path(name))
