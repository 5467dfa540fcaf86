"""Scores on the held-out pairs, saved reply by reply so that any two points of a run can be paired."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from os.path import normpath
from typing import Any

from concretize.core.records import Pair
from concretize.core.seeds import digest
from concretize.models.local.weights import training_runs
from concretize.stats.intervals import paired, proportion
from concretize.training.data import fingerprint
from concretize.training.runs import HELD_OUT, TrainingRun, rank

Row = Mapping[str, Any]
_DIGITS = 10


def scores(rows: Iterable[Row], measure: str) -> dict[str, list[float]]:
    """Each template's values of `measure`. Rows that lack it are left out."""
    found = defaultdict(list)
    for row in rows:
        if (value := row["scores"].get(measure)) is not None:
            found[row["template_id"]].append(value)
    return dict(found)


def by_point(rows: Iterable[Row]) -> dict[int, list[Row]]:
    """The rows of each step or round, in order."""
    found = defaultdict(list)
    for row in rows:
        found[row["at"]].append(row)
    return dict(sorted(found.items()))


def note_held_out(run: TrainingRun, start: str | None, pairs: Sequence[Pair], left_out: int) -> None:
    """Record what is held out. Warn if a run that made the starting model did not hold the same out."""
    codes = sorted({digest(pair.code)[:_DIGITS] for pair in pairs})
    run.note(held_out=codes, held_out_digest=fingerprint(pairs)[:16], left_out=left_out)
    if left_out:
        run.say(f"left out of training: {left_out:,} templates that are held-out ones under some renaming")
    for folder, earlier, _ in training_runs(start.removeprefix("hf/")) if start else ():
        if exposed := set(codes) - set(earlier.get("held_out", ())):
            seen = f"{normpath(folder)} may have trained on {len(exposed):,} of the held-out templates"
            run.warn("held_out_seen", f"{seen}; give both configs the same 'held_out'")


def has_point(run: TrainingRun, at: int) -> bool:
    from accelerate.utils import gather_object

    return all(gather_object([at in by_point(run.rows(HELD_OUT))]))


def record_point(run: TrainingRun, unit: str, at: int, rows: Sequence[Row], watched: str) -> None:
    """Save and print a point. Warn if `watched` is under its start, or clearly under any earlier point."""
    if rank() != 0:
        return
    run.record(HELD_OUT, "at", at, rows)
    means = {measure: proportion(scores(rows, measure)) for measure in rows[0]["scores"]}
    figures = ", ".join(f"{measure} {mean.value:.1%}" for measure, mean in means.items() if mean)
    run.say(f"held out, {unit} {at}: {figures}")
    for earlier, before in by_point(run.rows(HELD_OUT)).items():
        change = paired(scores(rows, watched), scores(before, watched))
        if earlier < at and change and (change.high < 0 or (earlier == 0 and change.value < 0)):
            doubt = "" if change.high < 0 else ", which may be chance"
            fall = f"fell by {-100 * change.value:.1f} points from {unit} {earlier} to {unit} {at}{doubt}"
            run.warn("held_out_fell", f"held-out '{watched}' {fall}; lower 'learning_rate' or raise 'kl'")
            return
