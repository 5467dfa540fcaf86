#!/bin/sh
# The paper's training result on SmolLM2-135M-Instruct, for docs/results.md. It needs one GPU of 80 GB.
# Run it from the project's root. It continues where it was stopped.
set -e
hard="--size 2x3 --minimal --half a --wording conditionals --wording double-negation"
calls="--max-tokens 1024 --concurrency 256"

evaluate() {
    concretize eval runs/hard.jsonl --model "hf/runs/reasoner-$1" --label "$1" $calls -o "runs/eval-$1"
}

grpo() {
    name=$1
    shift
    concretize train abstraction configs/train/reasoner-abstraction.toml "$@" -o "runs/reasoner-$name"
    evaluate "$name"
}

# These are the configs' held-out templates.
concretize build $hard -n 500 -o runs/hard.jsonl
concretize train warmup configs/train/reasoner-warmup.toml

evaluate warmup &
first=$!
(grpo seed-0 && grpo shuffled --set shuffle_rewards=true) &
second=$!
grpo seed-1 --set seed=1
grpo answer --set reward=answer --set partial_credit=false
wait $first
wait $second
concretize compare runs/eval-warmup runs/eval-seed-0 runs/eval-seed-1 runs/eval-shuffled runs/eval-answer -o runs/compared
