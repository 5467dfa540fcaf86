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


@dataclass(frozen=True)
class Evaluating:
    model: Annotated[
        list[str] | None,
        Option(help="Such as openai/o3, server/NAME@URL, hf/REPO or batch/NAME@FOLDER. Repeatable."),
    ] = None
    methods: Annotated[str, Option(help="Joined by commas.")] = "formal,natural,abstract,z3"
    samples: Annotated[int, Option(help="Replies for each pair and method.")] = 1
    judge: Annotated[
        str | None, Option(help="A model that labels why formal and natural answers missed.")
    ] = None

    def options(self, calling: Calling) -> dict[str, Any]:
        return {
            "models": calling.models("model", self.model),
            "methods": self.methods,
            "samples": self.samples,
            "judge": calling.model("judge", self.judge, aside=True),
        }
