"""Copies the demo's two finished runs into the package, with their weights in float16.

Usage, from the project's root: python benchmarks/training/ship_demo.py runs/demo-warmup runs/demo-abstraction
"""

import json
import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save_file

PACKAGE = Path("src/concretize/demo_models")
BASE = "../../demo_models/toy"
TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def ship(run: Path, name: str, weights: str, others: tuple[str, ...]) -> None:
    folder = PACKAGE / name
    folder.mkdir(parents=True, exist_ok=True)
    halved = {key: tensor.half() for key, tensor in load_file(run / weights).items()}
    save_file(halved, folder / weights, {"format": "pt"})
    (folder / weights).chmod(0o644)
    for file in (*others, "run.json"):
        shutil.copyfile(run / file, folder / file)


def main(warmup: Path, abstraction: Path) -> None:
    ship(warmup, "toy", "model.safetensors", ("config.json", "generation_config.json", *TOKENIZER))
    ship(abstraction, "toy-trained", "adapter_model.safetensors", ())
    adapter = json.loads((abstraction / "adapter_config.json").read_text())
    adapter["base_model_name_or_path"] = BASE
    (PACKAGE / "toy-trained" / "adapter_config.json").write_text(json.dumps(adapter, indent=2) + "\n")
    print(f"{sum(file.stat().st_size for file in PACKAGE.glob('*/*')) / 1e6:.2f} MB")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
