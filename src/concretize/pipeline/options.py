"""The options of `build`, `eval` and `run`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from concretize.core.files import PathLike
from concretize.core.options import Option, heading
from concretize.core.template_options import TemplateOptions
from concretize.runs.options import JobOptions, Samples

if TYPE_CHECKING:
    from concretize.models.settings import ModelLike

MAX_PAIRS = 100_000_000


@heading("Pairs")
class SetOptions(TypedDict, total=False):
    n: Annotated[
        int | None,
        Option(
            "Pairs to keep in each set. Default: 100, or all of --templates.",
            flag="-n",
            least=1,
            most=MAX_PAIRS,
        ),
    ]
    seed: Annotated[int, Option("Chooses the templates and how they are told.", default=0)]
    name: Annotated[str | None, Option("The set's name in reports. Default: family and size.")]
    tellings: Annotated[int, Option("Stories for each template.", default=1, least=1, most=1000)]


@heading("Your own logic")
class OwnLogicOptions(TypedDict, total=False):
    templates: Annotated[
        PathLike | None, Option("JSON Lines, Z3 Python, SMT-LIB, DIMACS CNF, or a folder of those.")
    ]
    any_solution: Annotated[
        bool,
        Option(
            "Accept problems with several solutions or none, and count any valid answer as right.",
            default=False,
        ),
    ]
    neutral_names: Annotated[
        bool,
        Option("Rename variables and values, so that the code's names give nothing away.", default=False),
    ]
    skip_bad: Annotated[
        bool, Option("Name the files and rows that cannot be used, and go on without them.", default=False)
    ]


@heading("The narrator")
class NarratorOptions(TypedDict, total=False):
    wordings: Annotated[
        str | Sequence[str],
        Option(
            "Repeated or joined by commas: {names}; or random, for a mix.",
            default=(),
            flag="--wording",
            repeatable=True,
            names="puzzles.narrator:ALL_WORDINGS",
        ),
    ]
    half: Annotated[
        Literal["a", "b"] | None,
        Option("Use only one half of the settings and sentence forms.", metavar="a|b"),
    ]
    settings: Annotated[
        PathLike | Sequence[PathLike],
        Option("A file or folder of further settings. Repeatable.", default=(), repeatable=True),
    ]
    setting: Annotated[str | None, Option("Tell every story in this one setting.", metavar="NAME")]
    vocabulary: Annotated[
        PathLike | None,
        Option("A TOML file of your own phrases for the variables. 'concretize vocabulary' starts one."),
    ]


@heading("A model as the writer")
class TranslatorOptions(TypedDict, total=False):
    translator: Annotated["ModelLike | None", Option("Writes the stories, in place of the narrator.")]
    back_translator: Annotated[
        "ModelLike | None", Option("Turns each story back into code, to check it. Default: the translator.")
    ]
    auditor: Annotated["ModelLike | None", Option("A second back-translator, which checks each kept pair.")]
    backgrounds: Annotated[
        PathLike | None, Option("Scenes for the translator: a file, a folder or a Hub data set.")
    ]
    repairs: Annotated[
        int,
        Option(
            "How often the translator may correct a story that does not match.", default=2, least=0, most=10
        ),
    ]
    allow_symbols: Annotated[
        bool, Option("Keep, and mark, stories that quote code or variable names.", default=False)
    ]
    patience: Annotated[
        int, Option("Give up after this many rejected stories in a row.", default=50, least=1)
    ]
    lookahead: Annotated[
        int,
        Option(
            "Start this many more stories than are needed: faster, but more calls.",
            default=0,
            least=0,
            most=100_000,
        ),
    ]


@heading("Keeping hard puzzles")
class SolverOptions(TypedDict, total=False):
    solver: Annotated["ModelLike | None", Option("Keep only the puzzles that this model finds hard.")]
    rollouts: Annotated[
        int, Option("Replies that the solver gives to each puzzle.", default=16, least=1, most=256)
    ]
    max_passes: Annotated[
        int | None, Option("The most passes that count as hard. Default: under half, so 7 in 16.", least=0)
    ]
    risk: Annotated[
        float,
        Option(
            "Stop rollouts sooner, and let this share of decisions differ from a full count.",
            default=0.0,
            least=0,
            most=0.25,
        ),
    ]
    all_rollouts: Annotated[bool, Option("Never stop early, so that pass rates are unbiased.", default=False)]
    control: Annotated[bool, Option("The solver must also pass the same problem as code.", default=False)]
    search: Annotated[
        bool, Option("Learn which wordings the solver fails on, and use those more.", default=False)
    ]


class RecipeOptions(
    SetOptions,
    TemplateOptions,
    OwnLogicOptions,
    NarratorOptions,
    TranslatorOptions,
    SolverOptions,
    total=False,
):
    """All that says how one set is built. These are also the keys of a config's [[sets]]."""


class BuildOptions(RecipeOptions, JobOptions, total=False):
    pass


@heading("Evaluation")
class MethodOptions(TypedDict, total=False):
    methods: Annotated[
        str | Sequence[str] | None,
        Option(
            "Joined by commas, of: {names}. Default: formal,natural,abstract,z3.",
            names="puzzles.methods:METHODS",
        ),
    ]
    samples: Samples
    judge: Annotated[
        "ModelLike | None",
        Option("Labels each wrong answer on formal or natural as misunderstood or unsolved."),
    ]


class EvalOptions(MethodOptions, JobOptions, total=False):
    pass


@heading("Pairs")
class RunOptions(MethodOptions, BuildOptions, total=False):
    preset: Annotated[str | None, Option("paper: the five sets of its Table 1, 500 pairs each.")]
    sets: Annotated[
        "Sequence[Mapping[str, Any]] | None",
        Option("For each set, the options of `build` in which it differs from the others.", flag=""),
    ]
    unfiltered: Annotated[
        int | None,
        Option(
            "Pairs in the unfiltered sample beside each hard set; 0 for none. Default: up to 100.", least=0
        ),
    ]
