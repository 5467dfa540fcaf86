"""The options of the commands that put questions to models."""

from typing import TYPE_CHECKING, Annotated, TypedDict

from concretize.core.files import PathLike
from concretize.core.options import Option, heading

if TYPE_CHECKING:
    from concretize.models.settings import Limits

# Declarations that several groups of options share.
LimitsOption = Annotated["Limits | None", Option("Concurrency, retries and budgets.", flag="")]
PromptsOption = Annotated[
    PathLike | None, Option("A folder of prompts, such as natural.txt, that replace the built-in ones.")
]
Samples = Annotated[int, Option("Replies for each question and method.", default=1, least=1, most=1024)]


@heading("Calls and budgets")
class ShardOptions(TypedDict, total=False):
    shard: Annotated[str | None, Option("Do part I of N. A report joins the parts.", metavar="I/N")]
    limits: LimitsOption


@heading("Prompts")
class JobOptions(ShardOptions, total=False):
    prompts: PromptsOption
