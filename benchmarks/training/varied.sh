#!/bin/sh
# Trains on the wording `varied` of half a, and tests on stories of three other kinds. It needs one GPU.
set -e
size="--size 2x3 --minimal"

concretize train warmup configs/train/varied-warmup.toml
concretize build $size -n 500 --half b --name "plain b" -o runs/plain-b.jsonl
concretize build $size -n 250 --half a --wording varied --name "varied a" -o runs/varied-a.jsonl
for pairs in runs/plain-b.jsonl runs/varied-a.jsonl benchmarks/model-written.jsonl; do
    concretize eval $pairs --model hf/runs/varied-warmup --methods formal,natural,z3 \
        --max-tokens 1024 --concurrency 640 -o "runs/eval-$(basename $pairs .jsonl)"
done
