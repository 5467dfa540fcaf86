#!/bin/sh
# Trains the two translators against the demo's model. It needs one GPU. Run it from the project's root.
set -e

concretize train warmup configs/train/dual-warmup.toml
python benchmarks/training/texts.py configs/train/dual-warmup.toml runs/texts
concretize train translators configs/train/dual-translators.toml
