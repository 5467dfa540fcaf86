"""Train a model from a TOML config. The same command continues a run that was interrupted."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="See configs/train for examples.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", help="Replace a setting, such as steps=100 or lora.rank=16. Repeatable."),
]
_Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="The run's folder, in place of the config's.")
]


def _command(kind: str, help: str) -> Callable[..., None]:
    def command(config: Config, output: _Output = None, overrides: Overrides = None) -> None:
        from concretize.api.train import train
        from concretize.training.config import read_overrides
        from concretize.training.runs import rank

        folder = train(kind, config, output=output, overrides=read_overrides(overrides or []))
        if rank() == 0:
            roles = [folder / role for role in ("translator", "back-translator") if (folder / role).is_dir()]
            print(*(f"Model: hf/{model}" for model in roles or [folder]), sep="\n")
            print(f"Report: {folder / 'report.html'}")

    command.__doc__ = help
    return command


COMMANDS = {
    "warmup": _command(
        "warmup", "Supervised training on pairs, so that a small model earns some reward at all."
    ),
    "abstraction": _command("abstraction", "GRPO with LoRA: from a puzzle to its template."),
    "translators": _command(
        "translators", "Dual learning: a translator and a back-translator, trained in turn."
    ),
}
