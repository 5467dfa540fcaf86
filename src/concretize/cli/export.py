"""Write pairs in the form that another tool reads."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.cli import export_verl

_Pairs = Annotated[Path, Argument(metavar="PAIRS", help="A file of pairs, from concretize build.")]
_Folder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]


def lm_eval(
    pairs: _Pairs,
    output: _Folder,
    methods: Annotated[str, Option(help="Any of formal, natural, abstract and z3.")] = "formal,natural",
    name: Annotated[str, Option(help="The tasks are NAME_METHOD, and NAME runs them all.")] = "concretize",
    max_tokens: Annotated[int, Option(help="Token cap for one reply, reasoning included.")] = 32768,
    prompts: Annotated[
        Path | None, Option(help="A folder of prompts that replace the built-in ones.")
    ] = None,
) -> None:
    """Write a task folder for lm-evaluation-harness."""
    from concretize.export.lm_eval import export_lm_eval

    tasks = export_lm_eval(
        pairs, output=output, methods=methods, name=name, max_tokens=max_tokens, prompts=prompts
    )
    print(f"Wrote {', '.join(tasks)} to {output}. Run with:")
    print(
        f"lm_eval --include_path {shlex.quote(str(output))} --tasks {name} --apply_chat_template --model ..."
    )


def hf(
    pairs: _Pairs,
    output: _Folder,
    splits: Annotated[str, Option(help="Each split's share.")] = "train=0.8,validation=0.1,test=0.1",
    seed: Annotated[int, Option(help="Decides which templates go in which split.")] = 0,
) -> None:
    """Write parquet splits that share no template, and a data card. Nothing is uploaded."""
    from concretize.export.hf import export_hf

    sizes = export_hf(pairs, output=output, splits=splits, seed=seed)
    print(f"Wrote {', '.join(f'{name} ({count:,})' for name, count in sizes.items())} to {output}")


COMMANDS = {"lm-eval": lm_eval, "hf": hf, "verl": export_verl.command}
