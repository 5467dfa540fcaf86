"""The reward entry that verl loads as `pkg://concretize.integrations.verl`; see `concretize export verl`.

verl cannot leave a reply out, as TRL does for None. So a reply that could not be judged gets the least that it
might have earned, which never calls a story hard, and `unanswered` counts those.
"""

import functools
import logging
import os
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError
from concretize.core.files import read_json
from concretize.core.reasoning_tags import after_thinking, opens_reasoning
from concretize.core.validation import validated
from concretize.export.verl_config import ABSTRACTION, ANSWER, RewardSettings
from concretize.models.settings import Model, as_model
from concretize.puzzles.prompts import Prompts, user
from concretize.rewards.abstraction_reward import abstraction_parts
from concretize.rewards.agreement import known_solution
from concretize.rewards.answer_reward import answer_parts
from concretize.rewards.back_translator_reward import back_translator_parts, token_ids
from concretize.rewards.client import Ask, shared_client
from concretize.rewards.parts import Parts
from concretize.rewards.translator_reward import Judges, story_pair, translator_parts
from concretize.training.turns import BACK, FORTH

# Encoding a reply again can take slightly fewer tokens than were sampled.
_NEAR_THE_CAP = 0.99


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    *,
    settings: str | None = None,
    **_verl: Any,
) -> dict[str, float]:
    """`score` and its parts, with the same keys for every row of a phase. `settings` is its reward.json."""
    role, given = data_source.removeprefix("concretize/"), _read(settings)
    solution_str, about = _finished(solution_str, given), extra_info or {}
    if role == ABSTRACTION:
        return _known(abstraction_parts(solution_str, ground_truth, given.partial_credit))
    if role == ANSWER:
        return _known(answer_parts(solution_str, about["solution"], ground_truth))
    if role not in (FORTH, BACK):
        raise InputError(f"data_source {data_source!r}: is not one of ours; use the rows of 'export verl'")
    prompts = Prompts(given.prompts)
    if role == BACK:
        retell = _ask(settings, given.frozen, FORTH, 0)
        [parts] = back_translator_parts(
            [solution_str],
            [ground_truth],
            retell,
            _tokenizer(given.tokenizer),
            prompts,
            [known_solution(about.get("solution"))],
        )
        return _known(parts, passed=parts["sound"])
    back, solver = _ask(settings, given.frozen, BACK, 0), _ask(settings, given.solver, "solver", 1)
    pair = story_pair(solution_str, ground_truth, about.get("family", "custom"))
    [parts] = translator_parts([pair], Judges(back, solver, given.solver_rollouts, prompts))
    del parts["pass_rate"]  # most stories have none, and a 0 in its place would read as hard
    return _known(parts, passed=parts["faithful"])


def _finished(reply: str, given: RewardSettings) -> str:
    """The reply outside its reasoning, or nothing if it was cut off.

    verl passes neither the prompt nor a finish reason. The model's chat template says whether the prompt opens
    the reasoning, and its tokenizer whether the reply reached the cap.
    """
    if (policy := _policy(given.tokenizer)) is None:
        return reply
    tokenizer, opened = policy
    if given.max_tokens and len(token_ids(reply, tokenizer)) >= int(_NEAR_THE_CAP * given.max_tokens):
        return ""
    return after_thinking(reply, opened=opened) or ""


@functools.cache
def _policy(name: str) -> tuple[Any, bool] | None:
    """The model's tokenizer, and whether its prompts open the reasoning. verl has downloaded it by now."""
    if not name:
        return None
    try:
        tokenizer = _tokenizer(name, local_files_only=True)
    except (OSError, ValueError):
        logging.getLogger(__name__).warning(
            f"{name}: has no tokenizer here, so cut-off replies are scored as they stand"
        )
        return None
    if not tokenizer.chat_template:
        return tokenizer, False
    prompt = tokenizer.apply_chat_template(user("?"), tokenize=False, add_generation_prompt=True)
    return tokenizer, opens_reasoning(prompt)


def _known(parts: Parts, passed: float | None = None) -> dict[str, float]:
    least = {"score": 0.5 if passed else 0.0} if parts["score"] is None else {}
    return {name: value or 0.0 for name, value in parts.items()} | least


@functools.cache
def _read(settings: str | None) -> RewardSettings:
    return validated(RewardSettings, read_json(settings), settings) if settings else RewardSettings()


def _ask(settings: str | None, model: Model | None, stage: str, temperature: float) -> Ask:
    """verl has several reward workers on several machines, so each keeps a journal of its own."""
    if settings is None or model is None:
        raise InputError(f"the reward has no {stage}; pass the phase's reward.json as reward_kwargs.settings")
    journal = Path(settings).parent / "journals" / f"{platform.node()}-{os.getpid()}.sqlite"
    return shared_client(journal, _read(settings).limits).to(as_model(model, temperature=temperature), stage)


@functools.cache
def _tokenizer(name: str, local_files_only: bool = False) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)
