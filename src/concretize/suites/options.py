"""The options of `suite`."""

from collections.abc import Sequence
from typing import Annotated

from concretize.core.files import PathLike
from concretize.core.options import Option, heading
from concretize.runs.options import Samples, ShardOptions


@heading("Benchmark")
class SuiteOptions(ShardOptions, total=False):
    data: Annotated[
        PathLike | None,
        Option("The benchmark's checkout or file, or hf/OWNER/NAME. By default the Hub, where it is there."),
    ]
    replies: Annotated[PathLike | None, Option("Score this result file, and call no model.")]
    trained_from: Annotated[
        str | None, Option("With `replies`, the model that their author was trained from.", flag="")
    ]
    domain: Annotated[
        str | Sequence[str] | None,
        Option("Such as blocksworld, mystery, logistics, calendar or all. Repeatable.", repeatable=True),
    ]
    n: Annotated[
        int | None, Option("The first N problems of each domain. By default all.", flag="-n", least=1)
    ]
    shuffle: Annotated[bool, Option("Draw the N problems at random instead.", default=False)]
    seed: Annotated[int, Option("For --shuffle and for random typos.", default=0)]
    shots: Annotated[
        int | None, Option("Worked examples in the prompt: 0, or by default the official number.")
    ]
    triggers: Annotated[
        PathLike | None, Option("For catattack, a file of sentences to put after each problem.")
    ]
    typos: Annotated[
        int | None,
        Option("For typos, how many to make in each question; 0 if it has them. On GSM8K, 4.", least=0),
    ]
    methods: Annotated[
        str | Sequence[str] | None,
        Option("Any of {names}. By default all.", names="suites.items:METHODS"),
    ]
    samples: Samples
