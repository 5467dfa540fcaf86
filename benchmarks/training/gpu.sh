#!/bin/sh
# The GPU figures of docs/training.md. Run it from the project's root; it continues where it was stopped.
set -e
configs=configs/train

concretize train warmup $configs/gpu-base.toml
concretize train warmup $configs/gpu-warmup.toml
concretize train abstraction $configs/gpu-abstraction.toml
concretize train abstraction $configs/gpu-abstraction.toml --set shuffle_rewards=true -o runs/gpu-control
concretize report runs/gpu-abstraction runs/gpu-control

# Every method before and after, on the settings and sentence forms trained on (a) and on the others (b).
for half in a b; do
    concretize build --size 2x3 --minimal -n 500 --half $half --wording conditionals --wording double-negation \
        --name "half $half" -o runs/half-$half.jsonl
    concretize eval runs/half-$half.jsonl --model hf/runs/gpu-warmup --model hf/runs/gpu-abstraction \
        --prompts $configs/prompts --max-tokens 560 --concurrency 1000 -o runs/methods-$half
done

python benchmarks/training/step.py $configs/gpu-abstraction.toml steps=5
