"""`concretize diversity`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.cli.output import reported


def command(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Templates, pairs or any texts. A folder is one set.")
    ],
    output: Annotated[Path, Option("-o", "--output", help="The run folder.")] = Path("diversity"),
    model: Annotated[str, Option(help="hf/REPO_OR_FOLDER.")] = "hf/sentence-transformers/all-MiniLM-L6-v2",
    embedding: Annotated[
        str | None,
        Option(help="tokens or sentence. Default: sentence for a sentence-embedding model, else tokens."),
    ] = None,
    n: Annotated[int, Option("-n", help="The most texts to take from a set.")] = 2000,
    seed: Annotated[int, Option(help="Seeds the sample of a larger set.")] = 0,
) -> None:
    """Compare how varied sets of texts are: a PCA picture, their spread and their distinct n-grams."""
    from concretize.api.diversity import diversity

    reported(lambda: diversity(files, output=output, model=model, embedding=embedding, n=n, seed=seed))
