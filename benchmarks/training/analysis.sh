#!/bin/sh
# diagnose, explain and build --search on the models of reasoner.sh, for docs/results.md.
set -e
size="--size 2x3 --minimal --half a"
calls="--max-tokens 1024 --concurrency 512"

head -n 100 runs/hard.jsonl >runs/explained.jsonl
for name in warmup seed-0; do
    model=hf/runs/reasoner-$name
    concretize diagnose $size --model $model --label $name $calls -o runs/diagnosis-$name
    concretize explain runs/explained.jsonl --model $model --dtype float32 --no-compare -o runs/explain-$name
done
concretize report runs/diagnosis-warmup runs/diagnosis-seed-0 -o runs/diagnosed
concretize report runs/explain-warmup runs/explain-seed-0 -o runs/explained

concretize build $size -n 40 --solver hf/runs/reasoner-warmup --rollouts 8 --all-rollouts $calls --search -o runs/search.jsonl
