"""Write pairs in the form that another tool reads."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.cli.train import Config, Overrides
from concretize.export.options import HfOptions, LmEvalOptions

_Pairs = Annotated[Path, Argument(metavar="PAIRS", help="A file of pairs, from concretize build.")]
_Folder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]


def lm_eval(pairs: _Pairs, output: _Folder, options: LmEvalOptions) -> None:
    """Write a task folder for lm-evaluation-harness."""
    from concretize.export.lm_eval import export_lm_eval

    tasks = export_lm_eval(pairs, output=output, **options)
    print(f"Wrote {', '.join(tasks)} to {output}. Run with:")
    # The harness gives up on a call after 300 seconds, and a task cannot change that.
    print(
        f"lm_eval --include_path {shlex.quote(str(output))} --tasks {tasks[0].rpartition('_')[0]} "
        "--apply_chat_template --model local-chat-completions --model_args model=NAME,base_url=URL,timeout=3600"
    )


def hf(pairs: _Pairs, output: _Folder, options: HfOptions) -> None:
    """Write parquet splits that share no template, in chat format too, and a data card. Nothing is uploaded."""
    from concretize.export.hf import export_hf

    sizes = export_hf(pairs, output=output, **options)
    print(f"Wrote {', '.join(f'{name} ({count:,})' for name, count in sizes.items())} to {output}")


def verl(
    kind: Annotated[str, Argument(metavar="abstraction|translators", help="What the config trains.")],
    config: Config,
    output: _Folder,
    frozen_url: Annotated[
        str | None, Option(help="The server that will hold the frozen translator; ends in /v1.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Write a config of 'train' as verl's parquet files, reward settings and launch scripts."""
    from concretize.export.verl import export_verl
    from concretize.training.config import read_overrides

    changes = read_overrides(overrides or [])
    scripts = export_verl(kind, config, output=output, frozen_url=frozen_url, overrides=changes)
    print("Run in verl's environment, in this order:")
    print(*(f"  sh {shlex.quote(str(script))}" for script in scripts), sep="\n")


COMMANDS = {"lm-eval": lm_eval, "hf": hf, "verl": verl}
