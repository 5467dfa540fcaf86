"""`concretize explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.cli.output import reported


def command(
    pairs: Annotated[Path, Argument(metavar="PAIRS", help="A file made by build.")],
    model: Annotated[str, Option(help="hf/REPO_OR_FOLDER: a whole model, or a LoRA adapter.")],
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")],
    methods: Annotated[str, Option(help="Of formal, natural, abstract and z3.")] = "formal,natural",
    dtype: Annotated[
        str | None, Option(help="float32, bfloat16 or float16. Default: float32 on a CPU, else the model's.")
    ] = None,
    device_map: Annotated[str | None, Option(help="Where the weights go: auto, cpu, cuda:1.")] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit of a model on the Hub.")] = None,
    prompts: Annotated[
        Path | None, Option(help="A folder of prompts that replace the built-in ones.")
    ] = None,
    show: Annotated[
        list[str] | None, Option(help="The id of a template or pair to show token by token. Repeatable.")
    ] = None,
    compare: Annotated[
        bool, Option(help="Also explain an adapter's base, and the easy tellings that a build set aside.")
    ] = True,
) -> None:
    """Show which tokens of a prompt sway a local model, and which surprise it."""
    from concretize.api.explain import explain
    from concretize.models.settings import Model

    reported(
        lambda: explain(
            pairs,
            Model(name=model, revision=revision),
            output=output,
            methods=methods,
            dtype=dtype,
            device_map=device_map,
            prompts=prompts,
            show=show or (),
            compare=compare,
        )
    )
