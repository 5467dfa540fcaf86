#!/bin/sh
# Trains the demo's model and its adapter, and puts them in the package. It needs one GPU.
set -e

concretize train warmup configs/train/demo-warmup.toml
concretize train abstraction configs/train/demo-abstraction.toml
python benchmarks/training/ship_demo.py runs/demo-warmup runs/demo-abstraction
