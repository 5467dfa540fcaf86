"""`train abstraction`: GRPO with LoRA from puzzle to template, on the prompt of the `z3` method."""

import functools
from collections.abc import Sequence
from typing import Any

from transformers import TrainerCallback

from concretize import rewards
from concretize.core.records import Pair
from concretize.puzzles.prompts import Prompts
from concretize.puzzles.scoring import score
from concretize.training.config import Abstraction
from concretize.training.grpo import Trainer, drawn, grpo_arguments, shared_out
from concretize.training.held_out import has_point, record_point
from concretize.training.inputs import Inputs, located
from concretize.training.phases import WEIGHTS, run_phase, seal
from concretize.training.runs import Run
from concretize.training.turns import abstraction_row
from concretize.training.weights import TRAINED, load_with_adapter

_PHASE = "abstraction"


def train_abstraction(run: Run, recipe: Abstraction, inputs: Inputs) -> None:
    folder = run.phase(_PHASE)
    if run.details.get("trained_steps") != recipe.steps or not (folder / WEIGHTS).exists():
        args = grpo_arguments(recipe, folder, recipe.steps)
        dataset = drawn(functools.partial(abstraction_row, inputs), 0, recipe.steps * recipe.batch)
        trainer = Trainer(recipe, run, load_with_adapter(located(recipe.model), recipe), args, dataset)
        trainer.pay = functools.partial(rewards.abstraction, partial_credit=recipe.partial_credit)
        trainer.add_callback(_Examiner(run, trainer, inputs, recipe.eval_every))
        seal(run_phase(run, _PHASE, trainer, ("reward/",)))
        run.note(trained_steps=recipe.steps)
    run.publish(folder / WEIGHTS)


class _Examiner(TrainerCallback):  # type: ignore[misc]
    """Translates the held-out pairs greedily: before training, every so many steps, and after it."""

    def __init__(self, run: Run, trainer: Trainer, inputs: Inputs, every: int | None) -> None:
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
