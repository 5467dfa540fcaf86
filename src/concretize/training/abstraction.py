"""`train abstraction`: GRPO with LoRA from puzzle to template, on the prompt of the `z3` method."""

import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from concretize import rewards
from concretize.core.records import Pair
from concretize.puzzles.methods import score
from concretize.puzzles.prompts import Prompts
from concretize.rewards.abstraction_reward import abstraction_parts
from concretize.rewards.parts import LogMetric, paid, texts
from concretize.training.config import Abstraction
from concretize.training.grpo import Reward, Trainer, drawn, grpo_arguments, shared_out
from concretize.training.held_out import has_point, record_point
from concretize.training.inputs import Inputs, located
from concretize.training.phases import WEIGHTS, run_phase, seal
from concretize.training.runs import TrainingRun
from concretize.training.turns import abstraction_row
from concretize.training.weights import TRAINED, load_with_adapter

_PHASE = "abstraction"


def train_abstraction(run: TrainingRun, recipe: Abstraction, inputs: Inputs) -> None:
    folder = run.phase(_PHASE)
    if run.details.get("trained_steps") != recipe.steps or not (folder / WEIGHTS).exists():
        args = grpo_arguments(recipe, folder, recipe.steps)
        dataset = drawn(functools.partial(abstraction_row, inputs), 0, recipe.steps * recipe.batch)
        trainer = Trainer(recipe, run, load_with_adapter(located(recipe.model), recipe), args, dataset)
        trainer.add_callback(_Examiner(run, trainer, inputs, recipe.eval_every))
        with _reward(recipe) as trainer.pay:
            seal(run_phase(run, _PHASE, trainer, ("reward/",)))
        run.note(trained_steps=recipe.steps)
    run.publish(folder / WEIGHTS)


@contextmanager
def _reward(recipe: Abstraction) -> Iterator[Reward]:
    """`rewards.abstraction`, with each prompt's rollouts sent to one of `workers` processes if there are any."""
    if not recipe.workers:
        yield functools.partial(rewards.abstraction, partial_credit=recipe.partial_credit)
        return
    with ProcessPoolExecutor(recipe.workers, initializer=_end_with_parent) as pool:

        def pay(completions: list[Any], code: list[str], log_metric: LogMetric, **_: Any) -> Any:
            parts = functools.partial(abstraction_parts, partial_credit=recipe.partial_credit)
            return paid(
                list(pool.map(parts, texts(completions), code, chunksize=recipe.rollouts)), log_metric
            )

        yield pay


def _end_with_parent() -> None:
    """A worker that outlived a killed run would keep its folder locked."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Examiner(TrainerCallback):  # type: ignore[misc]
    """Translates the held-out pairs greedily: before training, every so many steps, and after it."""

    def __init__(self, run: TrainingRun, trainer: Trainer, inputs: Inputs, every: int | None) -> None:
        self._run, self._trainer, self._inputs, self._every = run, trainer, inputs, every

    def on_train_begin(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        if state.global_step == 0 and not has_point(self._run, 0):
            self._examine(0)

    def on_step_end(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        if self._every and state.global_step % self._every == 0 and state.global_step < state.max_steps:
            self._examine(state.global_step)

    def on_train_end(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        self._examine(state.global_step)

    def _examine(self, step: int) -> None:
        rows = shared_out(self._inputs.held_out, functools.partial(self._graded, self._inputs.prompts))
        record_point(self._run, "step", step, rows, watched="exact")

    def _graded(self, prompts: Prompts, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
        replies = self._trainer.speaker.replies([prompts.solve(pair, "z3") for pair in pairs], TRAINED, 0)
        rows = []
        for pair, reply in zip(pairs, replies, strict=True):
            result = score(pair, "z3", reply, "stop")
            scores = {
                "exact": float(bool(result.get("faithful"))),
                "solved": float(result["status"] == "correct"),
            }
            rows.append({"id": pair.id, "template_id": pair.cluster, "scores": scores, "reply": reply})
        return rows
