"""Writes the puzzles and backgrounds of dual-translators.toml, from the stories of its warm start.

    python benchmarks/training/texts.py configs/train/dual-warmup.toml runs/texts

They stand in for real puzzles, since so small a model knows no other English. None has a held-out template.
"""

import sys
from pathlib import Path

from concretize.core.files import write_jsonl
from concretize.training.config import read_train_config
from concretize.training.data import opening
from concretize.training.inputs import read_inputs

config, folder = sys.argv[1], Path(sys.argv[2])
supply = read_inputs(read_train_config("warmup", config, {"seed": 1})).supplies[-1]
pairs = [supply[number] for number in range(500)]
folder.mkdir(parents=True, exist_ok=True)
write_jsonl(folder / "puzzles.jsonl", ({"text": pair.content, "solution": pair.solution} for pair in pairs))
write_jsonl(folder / "backgrounds.jsonl", ({"text": text} for text in sorted(set(map(opening, pairs)))))
