#!/bin/sh
# The paper's training result on SmolLM2-135M-Instruct, for docs/results.md. Run it from the project's root.
# It trains two runs of 26 GiB each beside an evaluation, on one GPU, and continues where it was stopped.
set -e
# Without this, torch holds on to the memory of a cache that has grown, and the commands beside it run out.
export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
hard="--size 2x3 --minimal --half a --wording conditionals --wording double-negation"

evaluate() {
    concretize eval runs/hard.jsonl --model "hf/runs/reasoner-$1" --label "$1" \
        --max-tokens 1024 --concurrency 512 -o "runs/eval-$1"
}

grpo() {
    name=$1
    shift
    concretize train abstraction configs/train/reasoner-abstraction.toml "$@" -o "runs/reasoner-$name"
}

# Two commands side by side. It fails if either does.
both() {
    $1 &
    $2
    wait $!
}

# These are the configs' held-out templates.
concretize build $hard -n 500 -o runs/hard.jsonl
concretize train warmup configs/train/reasoner-warmup.toml

evaluate warmup &
warmup=$!
both "grpo seed-0" "grpo seed-1 --set seed=1"
wait $warmup

(evaluate seed-0 && evaluate seed-1) &
seeds=$!
both "grpo shuffled --set shuffle_rewards=true" "grpo answer --set reward=answer --set partial_credit=false"
wait $seeds
both "evaluate shuffled" "evaluate answer"

concretize compare runs/eval-warmup runs/eval-seed-0 runs/eval-seed-1 runs/eval-shuffled runs/eval-answer -o runs/compared
