"""Ask people or models which puzzle is harder, or to audit the quality of pairs, and score their answers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.cli.options.model import Calling
from concretize.cli.output import reported

_Pairs = Annotated[list[Path], Argument(metavar="PAIRS...", help="Files made by build.")]
_Output = Annotated[Path, Option("-o", "--output", help="The study's folder.")]
_Study = Annotated[Path, Argument(metavar="STUDY", help="A folder made by 'study harder' or 'study audit'.")]
_Seed = Annotated[int, Option(help="Seeds the draw.")]


def _hand_out(pages: list[Path], study: Path) -> None:
    print("Give raters these pages, and nothing else from the folder:", *pages, sep="\n  ")
    print(f"Put the files that they save in {study / 'answers'}, then run: concretize study score {study}")


def harder(
    pairs: _Pairs,
    output: _Output,
    n: Annotated[int, Option("-n", help="Questions in a survey.")] = 30,
    surveys: Annotated[int, Option(help="How many surveys.")] = 1,
    seed: _Seed = 0,
) -> None:
    """Make surveys that ask which of two tellings the solver failed."""
    from concretize.api.study import make_study

    _hand_out(make_study("harder", pairs, output=output, n=n, surveys=surveys, seed=seed), output)


def audit(
    pairs: _Pairs,
    output: _Output,
    n: Annotated[int, Option("-n", help="Puzzles from each set.")] = 20,
    seed: _Seed = 0,
) -> None:
    """Make a page that rates a sample for grammar, clarity and spurious cues."""
    from concretize.api.study import make_study

    _hand_out(make_study("audit", pairs, output=output, n=n, seed=seed), output)


def answer(
    study: _Study,
    calling: Calling,
    model: Annotated[list[str] | None, Option(help="A model that answers the study. Repeatable.")] = None,
    group: Annotated[str, Option(help="The group that the models are scored in.")] = "models",
    dry_run: Annotated[bool, Option("--dry-run", help="Show a prompt and the number of calls.")] = False,
) -> None:
    """Have models answer a study. Their answers are marked model-labelled."""
    from concretize.api.study import answer_study

    models, limits = calling.models("model", model), calling.limits()
    if dry_run:
        reported(lambda: answer_study(study, models, dry_run=True, group=group, limits=limits))
        return
    paths = answer_study(study, models, group=group, limits=limits)
    print("Model-labelled answers:", *paths, sep="\n  ")


def score(
    study: _Study,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE...]", help="Saved answers. Default: STUDY/answers.")
    ] = None,
    third: Annotated[str | None, Option(help="The rater who settles an audit's disagreements.")] = None,
) -> None:
    """Score the saved answers. For an audit, also check how well answers can be guessed."""
    from concretize.api.study import score_study

    reported(lambda: score_study(study, files or (), third=third))


COMMANDS = {"harder": harder, "audit": audit, "answer": answer, "score": score}
