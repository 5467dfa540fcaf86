"""The token ids of a prompt and of its gold answer, as a chat model would have them.

The prompt's ids are those that `eval` sends. A thinking model would reason before it answers, so whatever its
chat template puts between the prompt and a direct answer (an empty, closed thinking block, or the opening of
the final channel) is added to the prompt. The answer's likelihood is then of the answer alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError

from concretize.core.errors import InputError
from concretize.core.reasoning_tags import after_thinking
from concretize.models.local.loader import prompt_ids
from concretize.puzzles.prompts import user

_QUESTION, _ANSWER = "Xquestion", "Xanswer"
_OPENING = re.compile(r"[<\[\u25c1][\w:]+[>\]\u25b7](?=\s*\Z)")


@dataclass(frozen=True)
class TokenizedPrompt:
    """A tokenized prompt and answer. In `tokens`, a character that takes several tokens goes to the first."""

    prompt_ids: list[int]
    answer_ids: list[int]
    tokens: list[str]


def _rendered(tokenizer: Any, text: str, **options: Any) -> str:
    if not tokenizer.chat_template:
        return f"{text}\n\n"
    return str(
        tokenizer.apply_chat_template(user(text), tokenize=False, add_generation_prompt=True, **options)
    )


def _closings(tokenizer: Any, prompt: str) -> Iterator[str]:
    """Texts that may stand between `prompt` and an answer with no thinking, the template's own first."""
    turns = [*user(_QUESTION), {"role": "assistant", "content": _ANSWER}]
    answered = tokenizer.apply_chat_template(turns, tokenize=False).rpartition(_ANSWER)[0]
    for text in (_rendered(tokenizer, _QUESTION, enable_thinking=False), answered):
        if text.startswith(prompt) and text[len(prompt) :].strip():
            yield text[len(prompt) :]
    if (opening := _OPENING.search(prompt)) and after_thinking(opening[0]) is None:
        yield f"\n{opening[0][0]}/{opening[0][1:]}\n\n"
    if prompt.endswith("<|channel|>analysis<|message|>"):
        yield "<|end|><|start|>assistant<|channel|>final<|message|>"
    if "</think>" in str(tokenizer.chat_template) and "</think>" not in prompt:
        yield "<think>\n\n</think>\n\n"  # the model opens its thinking itself


def closing(tokenizer: Any) -> str:
    """What closes the model's thinking after a prompt. It is empty for a model that does not think."""
    if not tokenizer.chat_template:
        return ""
    try:
        prompt = _rendered(tokenizer, _QUESTION)
        closings = list(_closings(tokenizer, prompt))
    except TemplateError as error:
        raise InputError(f"{tokenizer.name_or_path}: its chat template fails ({error}); correct it") from None
    turn = prompt.rpartition(_QUESTION)[2]
    return next((text for text in closings if after_thinking(turn + text) is not None), "")


def _pieces(tokenizer: Any, text: str, special: bool) -> tuple[list[int], list[str]]:
    found = tokenizer(text, add_special_tokens=special, return_offsets_mapping=True, verbose=False)
    if "offset_mapping" not in found:
        raise InputError(f"{tokenizer.name_or_path}: its tokenizer gives no offsets; add a tokenizer.json")
    pieces, start = [], 0
    for _, end in found["offset_mapping"]:
        pieces.append(text[start:end])
        start = max(start, end)
    if pieces:
        pieces[-1] += text[start:]
    return list(found["input_ids"]), pieces


def tokenize_prompt(tokenizer: Any, prompt: str, answer: str, closed_by: str) -> TokenizedPrompt:
    ids, tokens = _pieces(tokenizer, _rendered(tokenizer, prompt), special=not tokenizer.chat_template)
    if ids != prompt_ids(tokenizer, user(prompt)):
        raise InputError(
            f"{tokenizer.name_or_path}: its chat template renders the same prompt differently each time; correct it"
        )
    more_ids, more_tokens = _pieces(tokenizer, closed_by, special=False)
    return TokenizedPrompt(ids + more_ids, _pieces(tokenizer, answer, special=False)[0], tokens + more_tokens)
