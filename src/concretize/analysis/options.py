"""The options of `explain`, `diversity` and `study`."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from concretize.core.options import Option
from concretize.runs.options import LimitsOption, PromptsOption


class ExplainOptions(TypedDict, total=False):
    methods: Annotated[
        str | Sequence[str],
        Option("Joined by commas, of: {names}.", default="formal,natural", names="puzzles.methods:METHODS"),
    ]
    dtype: Annotated[
        str | None,
        Option("float32, bfloat16, float16 or auto. Default: float32 on a CPU, else the model's own."),
    ]
    device_map: Annotated[str | None, Option("Where the weights go, such as auto, cpu or cuda:1.")]
    prompts: PromptsOption
    show: Annotated[
        str | Sequence[str],
        Option(
            "The id of a template or pair to show token by token. Repeatable. Default: the first three.",
            default=(),
            repeatable=True,
        ),
    ]
    compare: Annotated[
        bool,
        Option(
            "Also explain an adapter's base, and the easy tellings that a build rejected.",
            default=True,
            flag="--compare/--no-compare",
        ),
    ]


class DiversityOptions(TypedDict, total=False):
    model: Annotated[str, Option("hf/REPO_OR_FOLDER.", default="hf/sentence-transformers/all-MiniLM-L6-v2")]
    embedding: Annotated[
        Literal["tokens", "sentence"] | None,
        Option(
            "tokens, the mean of the model's token embeddings, or sentence, its output. Default: sentence for "
            "a sentence-embedding model, else tokens."
        ),
    ]
    n: Annotated[int, Option("The most texts to sample from a set.", default=2000, flag="-n", least=2)]
    seed: Annotated[int, Option("Chooses the sample.", default=0)]


class AuditOptions(TypedDict, total=False):
    n: Annotated[
        int | None,
        Option(
            "Questions in a survey (default: 30), or puzzles from each set in an audit (20).",
            flag="-n",
            least=1,
        ),
    ]
    seed: Annotated[int, Option("Chooses the puzzles and their order.", default=0)]


class StudyOptions(AuditOptions, total=False):
    surveys: Annotated[int, Option("How many different surveys to make.", default=1, least=1, most=1000)]


class RaterOptions(TypedDict, total=False):
    group: Annotated[
        str, Option("The group that the models are scored in, such as reasoning.", default="models")
    ]
    limits: LimitsOption
