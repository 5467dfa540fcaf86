"""`train abstraction`: GRPO with LoRA that rewards a story's code (method `z3`) or its answer (`natural`)."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from concretize import rewards
from concretize.core.parallel import worker_pool
from concretize.core.records import Pair
from concretize.puzzles.methods import NATURAL, Z3
from concretize.rewards.abstraction_reward import abstraction_parts
from concretize.rewards.answer_reward import answer_parts
from concretize.rewards.parts import LogMetric, Parts, completion_texts, logged_scores
from concretize.training.config import Abstraction
from concretize.training.grpo import Reward, Trainer, build_dataset, grpo_arguments, map_across_processes
from concretize.training.held_out import has_point, record_point
from concretize.training.inputs import Inputs, located
from concretize.training.phases import WEIGHTS, run_phase, seal
from concretize.training.runs import TrainingRun
from concretize.training.turns import abstraction_row, answer_row
from concretize.training.weights import TRAINED, load_with_adapter

_PHASE = "abstraction"


def train_abstraction(run: TrainingRun, config: Abstraction, inputs: Inputs) -> None:
    folder = run.phase(_PHASE)
    if run.details.get("trained_steps") != config.steps or not (folder / WEIGHTS).exists():
        row = functools.partial(answer_row if config.reward == "answer" else abstraction_row, inputs)
        dataset = build_dataset(row, 0, config.steps * config.batch)
        args = grpo_arguments(config, folder, config.steps)
        trainer = Trainer(config, run, load_with_adapter(located(config.model), config), args, dataset)
        trainer.add_callback(_HeldOutScores(run, trainer, inputs, config))
        with _reward(config) as trainer.reward:
            seal(run_phase(run, _PHASE, trainer, ("reward/",)))
        run.note(trained_steps=config.steps)
    run.publish(folder / WEIGHTS)


@contextmanager
def _reward(config: Abstraction) -> Iterator[Reward]:
    """The config's reward, with each prompt's rollouts sent to one of `workers` processes if there are any."""
    reward: Reward = functools.partial(rewards.abstraction, partial_credit=config.partial_credit)
    parts: Callable[..., Parts] = functools.partial(abstraction_parts, partial_credit=config.partial_credit)
    needs = ["code"]
    if config.reward == "answer":
        reward, parts, needs = rewards.answer, answer_parts, ["solution", "code"]
    if not config.workers:
        yield reward
        return
    with worker_pool(config.workers) as pool:

        def in_workers(completions: list[Any], log_metric: LogMetric, **columns: Any) -> Any:
            arguments = [completion_texts(completions), *(columns[name] for name in needs)]
            return logged_scores(list(pool.map(parts, *arguments, chunksize=config.rollouts)), log_metric)

        yield in_workers


class _HeldOutScores(TrainerCallback):  # type: ignore[misc]
    """Scores greedy replies to the held-out pairs: before training, every so many steps, and after it."""

    def __init__(self, run: TrainingRun, trainer: Trainer, inputs: Inputs, config: Abstraction) -> None:
        self._run, self._trainer, self._inputs, self._every = run, trainer, inputs, config.eval_every
        self._method = NATURAL if config.reward == "answer" else Z3

    def on_train_begin(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        if state.global_step == 0 and not has_point(self._run, 0):
            self._record(0)

    def on_step_end(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        if self._every and state.global_step % self._every == 0 and state.global_step < state.max_steps:
            self._record(state.global_step)

    def on_train_end(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        self._record(state.global_step)

    def _record(self, step: int) -> None:
        rows = map_across_processes(self._inputs.held_out, self._graded)
        record_point(
            self._run, "step", step, rows, watched="exact" if self._method.writes_code else "correct"
        )

    def _graded(self, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
        prompts = [self._inputs.prompts.solve(pair, self._method.name) for pair in pairs]
        rows = []
        for pair, reply in zip(pairs, self._trainer.sampler.replies(prompts, TRAINED, 0), strict=True):
            result = self._method.score(pair, reply)
            correct, exact = float(result["status"] == "correct"), float(bool(result.get("faithful")))
            scores = {"exact": exact, "solved": correct} if self._method.writes_code else {"correct": correct}
            rows.append({"id": pair.id, "template_id": pair.cluster, "scores": scores, "reply": reply})
        return rows
