#!/bin/sh
# Trains on the wording `varied` of half a, and tests on the plain wording of half b. It needs one GPU.
set -e
size="--size 2x3 --minimal -n 500"

concretize train warmup configs/train/varied-warmup.toml
concretize build $size --half b --name "plain b" -o runs/plain-b.jsonl
concretize build $size --half a --wording varied --name "varied a" -o runs/varied-a.jsonl
for set in plain-b varied-a; do
    concretize eval runs/$set.jsonl --model hf/runs/varied-warmup --methods formal,natural,z3 \
        --max-tokens 1024 --concurrency 256 -o runs/eval-$set
done
