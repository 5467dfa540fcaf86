"""The options of `export hf` and `export lm-eval`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, TypedDict

from concretize.core.options import Option
from concretize.runs.options import PromptsOption

DEFAULT_SPLITS = "train=0.8,validation=0.1,test=0.1"
_METHODS = "puzzles.methods:METHODS"


class HfOptions(TypedDict, total=False):
    splits: Annotated[str | Mapping[str, float], Option("Each split's share.", default=DEFAULT_SPLITS)]
    seed: Annotated[int, Option("Decides which templates go in which split.", default=0)]
    methods: Annotated[
        str | Iterable[str] | None,
        Option(
            "Those that get a config in chat format, of: {names}. Default: those of eval.", names=_METHODS
        ),
    ]
    worked: Annotated[
        bool,
        Option(
            "Make each completion a worked solution, and leave out pairs too long for one.", default=False
        ),
    ]
    prompts: PromptsOption


class LmEvalOptions(TypedDict, total=False):
    methods: Annotated[
        str | Iterable[str],
        Option("Joined by commas, of: {names}.", default="formal,natural", names=_METHODS),
    ]
    name: Annotated[str, Option("The tasks are NAME_METHOD, and NAME runs them all.", default="concretize")]
    max_tokens: Annotated[
        int | None,
        Option("Token cap for one reply, reasoning included. Default: as in eval.", least=1, most=10**9),
    ]
    prompts: PromptsOption
