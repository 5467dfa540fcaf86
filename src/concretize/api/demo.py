"""`concretize demo` as a function: a toy model on new pairs, before and after abstraction training."""

from pathlib import Path

from concretize.api.evaluate import conclude, evaluation_of
from concretize.api.generate import generate
from concretize.api.report import Report
from concretize.core.errors import InputError, require_extra
from concretize.core.files import PathLike
from concretize.core.options import checked
from concretize.core.records import Pair
from concretize.core.seeds import Rng
from concretize.data.pairs import PackedPairs
from concretize.models.settings import Model
from concretize.pipeline import evaluate as pipeline
from concretize.pipeline.options import EvalOptions
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.puzzles.narrator import Style, narrate
from concretize.runs.folder import RunFolder

_MODELS = Path(__file__).parent.parent / "demo_models"
# The `held_out` of configs/train/demo-*.toml: how many templates, and how they are told.
_HELD_OUT = 200
_STYLE = Style(("conditionals",), half="a")
_MAX_TOKENS = 640
_ABOUT = (
    "This model is a toy: a Llama of 5 million weights that knows no English beyond the narrator's. It was "
    "trained from no weights on worked solutions, as code and as plain stories. A brief last stage, in which it "
    "forgot the plain ones, had stories told in conditionals, as these are. "
    "'toy-trained' then had the paper's abstraction training: GRPO that rewards only the "
    "translation of such a story into code, never its answer. Every reply here was generated for this report, "
    "and neither model was trained on these problems under any renaming. The recipe is in "
    "configs/train/demo-warmup.toml and demo-abstraction.toml."
)


def demo(*, output: PathLike | None = None, n: int = 50, seed: int = 0) -> Report:
    """Evaluate the toy model that comes with the package, before and after abstraction training.

    Args:
        output: The run folder. By default `runs/demo`, or `runs/demo-SEED` for another seed than 0.
        n: How many pairs, up to 200.
        seed: Picks the problems and their stories.
    """
    require_extra("local", "the demo", "torch", "transformers", "peft")
    pairs = PackedPairs(_pairs(n, seed))
    models = [
        Model(name=f"hf/{_MODELS / name}", label=name, max_tokens=_MAX_TOKENS)
        for name in ("toy", "toy-trained")
    ]
    options = checked(EvalOptions, {"methods": [FORMAL.name, NATURAL.name]}, "demo")
    evaluation = evaluation_of(models, options)
    output = output or Path("runs", f"demo-{seed}" if seed else "demo")
    with RunFolder(output, "eval", evaluation.models, options["limits"]) as folder:
        folder.check_pairs(pairs)
        results = folder.call(lambda: pipeline.evaluate(folder.caller, pairs, evaluation))
        return conclude(folder, pairs, evaluation, results, details={"about": _ABOUT})


def _pairs(n: int, seed: int) -> list[Pair]:
    if not 1 <= n <= _HELD_OUT:
        raise InputError(f"-n: the toy model has {_HELD_OUT} held-out problems; give 1 to {_HELD_OUT}")
    templates = Rng(seed, "demo").shuffled(list(generate(size="2x3", minimal=True, n=_HELD_OUT)))
    return [narrate(template, _STYLE, seed=seed) for template in templates[:n]]
