"""`train translators`: dual learning (section 2.2 of the paper), with two LoRA adapters on one base.

A round trains the translator against the frozen back-translator, and then the reverse. TRL does not alternate
adapters, so each turn loads the base afresh with one adapter to train and the other beside it. After the turn,
the frozen one is saved again and compared with its source, bit for bit.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from concretize.core.errors import ConcretizeError, Unfinished
from concretize.core.records import Pair
from concretize.core.runs import JOURNAL
from concretize.models.settings import as_model
from concretize.rewards.agreement import known_solution
from concretize.rewards.back_translator_reward import back_translator_parts
from concretize.rewards.client import Ask, ModelClient, open_client
from concretize.rewards.parts import completion_texts, logged_scores
from concretize.rewards.translator_reward import Judges, faithful, story_pair, translator_parts
from concretize.training.config import Translators
from concretize.training.grpo import Trainer, build_dataset, grpo_arguments, map_across_processes
from concretize.training.held_out import has_point, record_point
from concretize.training.inputs import Inputs, located
from concretize.training.phases import WEIGHTS, free_memory, run_phase, seal
from concretize.training.runs import TrainingRun, rank
from concretize.training.turns import BACK, FORTH, Turn, back_translator_row, translator_row, turns
from concretize.training.weights import TRAINED, is_adapter, load_with_adapter, same_adapter

_FROZEN, _START = "frozen", "start"


def train_translators(run: TrainingRun, config: Translators, inputs: Inputs) -> None:
    start = located(config.model)
    latest = {FORTH: start, BACK: start}
    journal = run.folder / (JOURNAL if rank() == 0 else f"{rank()}-{JOURNAL}")
    with open_client(journal, config.limits) as client:
        named = (config.solver, config.translator, config.back_translator, config.auditor)
        client.caller.check(*filter(None, named))
        for turn in turns(config):
            weights = run.phase(turn.name) / WEIGHTS
            if not weights.exists():
                _take_turn(run, config, inputs, client, turn, latest)
                free_memory()
            latest[turn.role] = located(str(weights))
            run.publish(weights, turn.role)


def _take_turn(
    run: TrainingRun,
    config: Translators,
    inputs: Inputs,
    client: ModelClient,
    turn: Turn,
    latest: dict[str, str],
) -> None:
    args = grpo_arguments(config, run.phase(turn.name), turn.steps)
    model, tokenizer = load_with_adapter(latest[turn.role], config)
    sources = {_FROZEN: latest[BACK if turn.role == FORTH else FORTH], _START: located(config.model)}
    beside = {name: source for name, source in sources.items() if is_adapter(source)}
    for name, source in beside.items():
        model.load_adapter(source, adapter_name=name, is_trainable=False, torch_device="cpu")
    model.set_adapter(TRAINED)
    row = functools.partial(translator_row if turn.role == FORTH else back_translator_row, inputs)
    count = turn.steps * config.batch
    dataset = build_dataset(row, (turn.round - 1) * count, count)
    trainer = Trainer(config, run, (model, tokenizer), args, dataset)
    roles = _Roles(config, inputs, client, trainer, turn)
    trainer.reward = roles.translator_reward if turn.role == FORTH else roles.back_translator_reward
    trainer.add_callback(_RoundTrips(run, roles))
    saved = run_phase(run, turn.name, trainer, ("reward/",))
    if rank() == 0:
        _prove_frozen(run, turn, saved, beside, trainer.model)
    seal(saved)


def _prove_frozen(run: TrainingRun, turn: Turn, saved: Path, beside: dict[str, str], model: Any) -> None:
    """Until it has had a turn, the frozen translator may be the bare base, which no optimizer holds."""
    opened = [
        name
        for name, weight in model.named_parameters()
        if weight.requires_grad and f".{TRAINED}." not in name
    ]
    moved = [name for name, source in beside.items() if not same_adapter(saved / name, Path(source))]
    if opened or moved:
        raise ConcretizeError(
            f"{turn.name}: '{(opened + moved)[0]}' did not stay frozen; check the [trl] table"
        )
    run.note(frozen_unchanged=sorted({*run.details.get("frozen_unchanged", []), turn.name}))


@dataclass(frozen=True)
class _Roles:
    """Who plays each role in one turn: a model that the config names, or an adapter of the trainer's model."""

    config: Translators
    inputs: Inputs
    client: ModelClient
    trainer: Trainer
    turn: Turn

    def ask(self, role: str, temperature: float) -> Ask:
        if named := getattr(self.config, role.replace("-", "_")):
            return functools.partial(
                self._called, self.client.to(as_model(named, temperature=temperature), role)
            )
        adapter = TRAINED if role == self.turn.role else _START if role == "auditor" else _FROZEN
        loaded = adapter if adapter in self.trainer.model.peft_config else None
        return functools.partial(self.trainer.sampler.replies, adapter=loaded, temperature=temperature)

    def _called(self, ask: Ask, prompts: Sequence[str]) -> Sequence[str | None]:
        """A transient error costs a few rewards. A lasting one, or a spent budget, ends the run."""
        replies = ask(prompts)
        if self.client.caller.stopped:
            self.client.caller.finish(None)
            raise Unfinished("the calls were stopped; the same command continues from the last checkpoint")
        return replies

    @property
    def judges(self) -> Judges:
        return Judges(
            self.ask(BACK, 0), self.ask("solver", 1), self.config.solver_rollouts, self.inputs.prompts
        )

    def translator_reward(
        self, completions: list[Any], code: list[str], family: list[str], **trl: Any
    ) -> Any:
        pairs = list(map(story_pair, completion_texts(completions), code, family))
        return logged_scores(translator_parts(pairs, self.judges), trl["log_metric"])

    def back_translator_reward(
        self, completions: list[Any], puzzle: list[str], solution: list[str], **trl: Any
    ) -> Any:
        tokenizer, prompts = self.trainer.processing_class, self.inputs.prompts
        known = list(map(known_solution, solution))
        retell = self.ask(FORTH, 0)
        scored = back_translator_parts(
            completion_texts(completions), puzzle, retell, tokenizer, prompts, known
        )
        return logged_scores(scored, trl["log_metric"])

    def round_trips(self, numbered: Sequence[tuple[int, Pair]]) -> list[dict[str, Any]]:
        """Stories are sampled at temperature 1, as `build` samples them."""
        replies = self.ask(FORTH, 1)(
            [self.inputs.translation_request(pair, number) for number, pair in numbered]
        )
        stories = [
            story_pair(reply or "", pair.code, pair.family)
            for reply, (_, pair) in zip(replies, numbered, strict=True)
        ]
        audits = faithful(stories, self.ask("auditor", 0), self.inputs.prompts)
        rows = []
        for (_, pair), reply, audit, parts in zip(
            numbered, replies, audits, translator_parts(stories, self.judges), strict=True
        ):
            audited = None if audit is None else float(audit)
            scores = {"faithful": parts["faithful"], "audited": audited, "pass_rate": parts["pass_rate"]}
            known = scores if reply is not None else dict.fromkeys(scores)
            rows.append({"id": pair.id, "template_id": pair.cluster, "scores": known, "reply": reply})
        return rows


class _RoundTrips(TrainerCallback):  # type: ignore[misc]
    """Translates the held-out templates and back: before the first turn, and after the last turn of each round."""

    def __init__(self, run: TrainingRun, roles: _Roles) -> None:
        self._run, self._roles, self._turn = run, roles, roles.turn

    def on_train_begin(self, _args: Any, state: Any, *_: Any, **__: Any) -> None:
        if (
            self._turn == turns(self._roles.config)[0]
            and state.global_step == 0
            and not has_point(self._run, 0)
        ):
            self._record(0)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        if self._turn.role == turns(self._roles.config)[-1].role:
            self._record(self._turn.round)

    def _record(self, round: int) -> None:
        rows = map_across_processes(list(enumerate(self._roles.inputs.held_out)), self._roles.round_trips)
        record_point(self._run, "round", round, rows, watched="audited")
