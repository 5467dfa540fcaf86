"""Warns when the rollouts of a prompt earn alike, which leaves GRPO nothing to learn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from transformers import TrainerCallback

from concretize.training.runs import TrainingRun

_STEPS = 5
_FLAT = "frac_reward_zero_std"
_FLAT_SHARE = 0.9
# In the small reasoner's runs, failing groups rose by 0.25 at most where GRPO went on to succeed, and by
# 0.42 or more where it stalled.
_STALLED_RISE = 1 / 3

_Rows = Sequence[Mapping[str, Any]]


def _failing(rows: _Rows) -> float:
    """The least share of groups whose rollouts all fail alike: flat groups, less all that could be exact."""
    return fmean(max(0, row[_FLAT] - row.get("reward/exact", 1)) for row in rows)


class SpreadWarnings(TrainerCallback):  # type: ignore[misc]
    def __init__(self, run: TrainingRun) -> None:
        self._run, self._warned = run, False

    def on_log(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        rows = [row for row in state.log_history if _FLAT in row]
        if self._warned or not rows or (len(rows) < _STEPS and state.global_step < state.max_steps):
            return
        if problem := _problem(rows[:_STEPS], rows[-_STEPS:]):
            self._warned = True
            self._run.warn("no_spread", f"{Path(args.output_dir).name}, step {state.global_step}: {problem}")


def _problem(first: _Rows, recent: _Rows) -> str | None:
    if _failing(recent) - _failing(first) >= _STALLED_RISE:
        return (
            f"at least {_failing(recent):.0%} of groups now fail with no spread of reward, so the model has "
            "become sure of a mistake; start again with a higher 'kl'"
        )
    flat = fmean(row[_FLAT] for row in recent)
    if flat < _FLAT_SHARE:
        return None
    fix = (
        "it already earns them alike, so use harder data or a higher 'temperature'"
        if (recent[-1].get("reward") or 0) > 0.5
        else "run 'train warmup' first, or use easier pairs or partial credit"
    )
    return f"{flat:.0%} of groups have no spread of reward and teach nothing; {fix}"
