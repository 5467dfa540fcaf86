#!/bin/sh
# The CPU figures of docs/training.md. Run it from the project's root; it continues where it was stopped.
set -e
configs=configs/train
base=hf/HuggingFaceTB/SmolLM2-135M-Instruct

concretize train warmup $configs/cpu-warmup.toml
concretize train abstraction $configs/cpu-abstraction.toml
concretize build --size 2x2 --minimal -n 100 --half a -o runs/small.jsonl
# The base gets the built-in prompt, which explains the task. The others were trained on a short one.
concretize eval runs/small.jsonl --methods z3 --max-tokens 400 --model $base -o runs/small-base
concretize eval runs/small.jsonl --methods z3 --max-tokens 400 --prompts $configs/prompts \
    --model hf/runs/cpu-warmup --model hf/runs/cpu-abstraction -o runs/small-trained

concretize train warmup $configs/cpu-both-ways.toml
python benchmarks/training/scripted.py $configs/cpu-both-ways.toml &
trap "kill $!" EXIT
sleep 20
concretize train translators $configs/cpu-translators.toml
