"""The examples of a warm start: the product's own prompts with their ideal or worked replies, and two drills.

`copy` and `recite` are for a model that starts with no weights, which must first learn to copy a span and to
look a name up.
"""

from collections.abc import Sequence
from typing import Any

import torch

from concretize.core.records import Pair
from concretize.core.seeds import Rng
from concretize.models.local.loader import prompt_ids
from concretize.puzzles.methods import METHODS
from concretize.puzzles.parse_story import code_text, definition_lines, story_text
from concretize.puzzles.prompts import Prompts, user
from concretize.puzzles.worked import worked_solution
from concretize.rewards.back_translator_reward import retelling_request
from concretize.training.config import Stage
from concretize.training.data import Supply, opening
from concretize.training.targets import shortened, target_code

_COPY_LENGTHS = (4, 96)
_IGNORED = -100
_MARK = "\N{SECTION SIGN}reply\N{SECTION SIGN}"


class SftExamples:
    def __init__(
        self,
        stage: Stage,
        supply: Supply,
        prompts: Prompts,
        scaffold: bool = False,
        as_told: bool = False,
        worked: bool = False,
    ) -> None:
        self.stage, self._supply, self._prompts = stage, supply, prompts
        self._scaffold, self._as_told, self._worked = scaffold, as_told, worked
        weights = stage.tasks or {}
        self.tasks: list[str] = list(weights)
        # Each task's batches are spread evenly over the cycle.
        turns = [((turn + 0.5) / n, index) for index, n in enumerate(weights.values()) for turn in range(n)]
        self.cycle = [index for _, index in sorted(turns)]

    def example(self, task: str, number: int) -> tuple[str, str]:
        """A prompt and its reply."""
        pair, rng = self._supply[number], Rng("lesson", number)
        if self.stage.constraints:
            pair = self._cut(pair, self.stage.constraints, rng)
        if task == "recite":
            return _recital(pair, rng)
        if task in ("translate", "retell"):
            if self._as_told:  # a story can then be written by walking through the code
                pair = pair.model_copy(update={"code": target_code(pair, scaffold=False)})
            return self._request(task, pair), story_text(pair.content, pair.definitions)
        if task in METHODS and self._worked:
            return self._request(task, pair), worked_solution(pair, task)
        code = target_code(pair, self._scaffold, self._as_told)
        if task in METHODS:
            return self._request(task, pair), METHODS[task].ideal_reply(pair, code)
        before = f"Definitions:\n{definition_lines(pair.definitions)}\n\n" if task == "formalize" else ""
        return self._request(task, pair), before + code_text(code)

    def _cut(self, pair: Pair, most: int, rng: Rng) -> Pair:
        """A few of a template's rules may be the whole of a held-out one, and are then cut further."""
        for fewer in range(most, 0, -1):
            if not self._supply.screen.finds((cut := shortened(pair, fewer, rng)).code):
                return cut
        return pair

    def _request(self, task: str, pair: Pair) -> str:
        match task:
            case "translate":
                return self._prompts.translate(pair, opening(pair))
            case "retell":
                return retelling_request(pair.code, pair.definitions, self._prompts)
            case "back_translate":
                return self._prompts.back_translate(pair.content, pair.definitions, pair.family, pair.code)
            case "formalize":
                return self._prompts.formalize(pair.content)
        return self._prompts.solve(pair, task)


def _recital(pair: Pair, rng: Rng) -> tuple[str, str]:
    """Meanings from names and names from meanings, in an order that the prompt does not give away."""
    entries = list(pair.definitions.items())
    lines = [f"{name}: {meaning}" for name, meaning in rng.sample(entries, (len(entries) + 1) // 2)]
    lines += [f"# {meaning[:1].lower()}{meaning[1:]}\n{name}" for name, meaning in rng.shuffled(entries)]
    return f"Recite.\n\nDefinitions:\n{definition_lines(pair.definitions)}", "\n".join(rng.shuffled(lines))


class Batches:
    """Makes batch number `n`, the same in any process and after any restart. A batch holds one task."""

    def __init__(self, examples: SftExamples, tokenizer: Any, size: int) -> None:
        self._examples, self._tokenizer, self._size = examples, tokenizer, size
        self._before, self._after = reply_frame(tokenizer)
        self._ordinary = sorted(set(range(len(tokenizer))) - set(tokenizer.added_tokens_decoder))

    def __call__(self, rows: Sequence[dict[str, int]]) -> dict[str, Any]:
        batch = rows[0]["number"]
        index = self._examples.cycle[batch % len(self._examples.cycle)]
        numbers = range(batch * self._size, (batch + 1) * self._size)
        examples = [self._example(self._examples.tasks[index], number) for number in numbers]
        width = max(len(prompt) + len(reply) for prompt, reply in examples)
        tokens = torch.full((self._size, width), self._tokenizer.pad_token_id)
        labels = torch.full((self._size, width), _IGNORED)
        for row, (prompt, reply) in enumerate(examples):
            tokens[row, : len(prompt) + len(reply)] = torch.tensor(prompt + reply)
            labels[row, len(prompt) : len(prompt) + len(reply)] = torch.tensor(reply)
        # Padding comes last, where causal attention never sees it, and an empty mask allows the fastest kernel.
        mask = torch.ones_like(tokens)
        return {
            "input_ids": tokens,
            "labels": labels,
            "attention_mask": mask,
            "task": torch.tensor(float(index)),
        }

    def _example(self, task: str, number: int) -> tuple[list[int], list[int]]:
        if task == "copy":
            rng = Rng("copy", number)
            sequence = [rng.choice(self._ordinary) for _ in range(rng.between(*_COPY_LENGTHS))]
            # Starting at a random place forces a copy by content, since no fixed distance works.
            start = rng.below(len(sequence) // 2)
            return sequence + sequence[start : start + 1], sequence[start + 1 :]
        prompt, reply = self._examples.example(task, number)
        framed = self._tokenizer.encode(self._before + reply + self._after, add_special_tokens=False)
        return prompt_ids(self._tokenizer, user(prompt)), framed


def reply_frame(tokenizer: Any) -> tuple[str, str]:
    """What the chat template puts before and after an assistant's reply."""
    if not tokenizer.chat_template:
        return "", tokenizer.eos_token
    opened = tokenizer.apply_chat_template(user("?"), add_generation_prompt=True, tokenize=False)
    whole = tokenizer.apply_chat_template(
        [*user("?"), {"role": "assistant", "content": _MARK}], tokenize=False
    )
    before, _, after = whole.partition(_MARK)
    # Some templates open a reasoning block in the prompt and drop it from a finished turn.
    closing = "\n</think>\n\n" if opened.rstrip().endswith("<think>") else ""
    return before.removeprefix(opened) if before.startswith(
        opened
    ) else closing, after.rstrip() or tokenizer.eos_token
