#!/bin/sh
# Trains the demo's model and its adapter, then the two translators against that model. It needs one GPU.
set -e
configs=configs/train

concretize train warmup $configs/demo-warmup.toml
concretize train abstraction $configs/demo-abstraction.toml
python benchmarks/training/ship_demo.py runs/demo-warmup runs/demo-abstraction

concretize train warmup $configs/dual-warmup.toml
python benchmarks/training/texts.py $configs/dual-warmup.toml runs/texts
concretize train translators $configs/dual-translators.toml
