"""Ask people or models which puzzle is harder, or to audit the quality of pairs, and score their answers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from concretize.analysis.options import AuditOptions, RaterOptions, StudyOptions
from concretize.cli.model_flags import ModelFlags, ModelNames
from concretize.cli.output import reported

_Pairs = Annotated[list[Path], Argument(metavar="PAIRS...", help="Files made by build.")]
_Output = Annotated[Path, Option("-o", "--output", help="The study's folder.")]
_Study = Annotated[Path, Argument(metavar="STUDY", help="A folder made by 'study harder' or 'study audit'.")]


def _print_pages(pages: list[Path], study: Path) -> None:
    print("Give raters these pages, and nothing else from the folder:", *pages, sep="\n  ")
    print(f"Put the files that they save in {study / 'answers'}, then run: concretize study score {study}")


def harder(pairs: _Pairs, output: _Output, options: StudyOptions) -> None:
    """Make surveys that ask which of two tellings the solver failed."""
    from concretize.api.study import make_study

    _print_pages(make_study("harder", pairs, output=output, **options), output)


def audit(pairs: _Pairs, output: _Output, options: AuditOptions) -> None:
    """Make a page that rates a sample for grammar, clarity and spurious cues."""
    from concretize.api.study import make_study

    _print_pages(make_study("audit", pairs, output=output, **options), output)


def answer(study: _Study, options: RaterOptions, flags: ModelFlags, model: ModelNames = None) -> None:
    """Have models answer a study. Their answers are marked model-labelled."""
    from concretize.api.study import answer_study

    answered = answer_study(study, flags.models(model), **flags.keywords(options))
    if isinstance(answered, list):
        print("Model-labelled answers:", *answered, sep="\n  ")
    else:
        reported(lambda: answered)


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
