#!/bin/sh
# diagnose, explain and build --search on the models of reasoner.sh, for docs/results.md.
set -e
size="--size 2x3 --minimal --half a"
calls="--max-tokens 1024 --concurrency 256"

concretize diagnose $size --model hf/runs/reasoner-warmup $calls -o runs/diagnosis

head -n 100 runs/hard.jsonl >runs/explained.jsonl
for name in warmup seed-0; do
    concretize explain runs/explained.jsonl --model hf/runs/reasoner-$name --dtype float32 --no-compare -o runs/explain-$name
done
concretize report runs/explain-warmup runs/explain-seed-0 -o runs/explained

concretize build $size -n 24 --solver hf/runs/reasoner-warmup --rollouts 8 $calls --search -o runs/search.jsonl
