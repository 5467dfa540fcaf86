"""The options that say how a paid job is done, and those that `eval` and `run` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from concretize.cli.options.model import Calling


@dataclass(frozen=True)
class Working:
    prompts: Annotated[
        Path | None, Option(help="A folder of prompts, such as natural.txt, to use instead.")
    ] = None
    shard: Annotated[str | None, Option(metavar="I/N", help="Do part I of N, for several machines.")] = None
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show a prompt, the number of calls and the smallest detectable gap.")
    ] = False

    def options(self, calling: Calling) -> dict[str, Any]:
        return {
            "prompts": self.prompts,
            "shard": self.shard,
            "dry_run": self.dry_run,
            "limits": calling.limits(),
        }
