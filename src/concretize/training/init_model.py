"""A model with no weights yet: random ones from a config, and a tokenizer trained on the SFT examples."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import CONFIG_MAPPING, AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast, set_seed

from concretize.core.errors import InputError
from concretize.core.files import read_json

_PAD, _END = "<|pad|>", "<|end|>"
_SPECIAL = [_PAD, _END, "<|system|>", "<|user|>", "<|assistant|>"]
_CHAT = (
    "{% for message in messages %}<|{{ message.role }}|>{{ message.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
_FEWEST_TOKENS = 256 + len(_SPECIAL)


def model_config(architecture: Path | dict[str, Any]) -> Any:
    """From a table of a config's fields, a config.json, or the folder that holds one."""
    if isinstance(architecture, dict):
        where, fields = "[architecture]", dict(architecture)
    else:
        path = architecture / "config.json" if architecture.is_dir() else architecture
        where, fields = str(path), read_json(path)
    kind = fields.pop("model_type", None) if isinstance(fields, dict) else None
    if kind not in CONFIG_MAPPING:
        raise InputError(f"{where}: needs a 'model_type' that transformers knows; give one such as llama")
    known = {*inspect.signature(CONFIG_MAPPING[kind]).parameters, *CONFIG_MAPPING[kind]().to_dict()}
    if isinstance(architecture, dict) and (unknown := sorted(set(fields) - known)):
        raise InputError(f"{where}: '{unknown[0]}' is not a setting of {kind}; correct or remove it")
    try:
        config = AutoConfig.for_model(kind, **fields)
    except Exception as error:  # transformers raises errors of several families here
        raise InputError(f"{where}: is not a valid {kind} config; correct it: {error}") from None
    if config.vocab_size < _FEWEST_TOKENS:
        raise InputError(f"{where}: 'vocab_size' has no room for every byte; give {_FEWEST_TOKENS} or more")
    return config


def new_model(config: Any, texts: Iterable[str], seed: int, worked: bool = False) -> tuple[Any, Any]:
    """The vocabulary has at most `config.vocab_size` tokens, and the model is cut to fit it."""
    tokenizer = _train_tokenizer(texts, config.vocab_size, _pieces(worked))
    ids = {
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "bos_token_id": None,
    }
    config.update({"vocab_size": len(tokenizer), "dtype": "float32", **ids})
    set_seed(seed)
    return AutoModelForCausalLM.from_config(config), tokenizer


def _pieces(worked: bool) -> str:
    """A variable's name is one piece, so that copying it is copying a token. So is a call.

    In worked solutions a name follows its word, and a small model learns to look it up only if it is the very
    next token. So there a name takes the space before it.
    """
    return "|".join(
        [
            r"solver\.add\((?:Not\(And\()?|[A-Z][a-z]+\(",
            r" ?" * worked + r"\b[A-Za-z]\d{1,2}\b",
            r" ?(?![A-Za-z]\d)\p{L}+|\d",
            r" ?[^\s\p{L}\d]+(?: (?=[A-Za-z]\d|[A-Z][a-z]+\())?|\s",
        ]
    )


def _train_tokenizer(texts: Iterable[str], size: int, pieces: str) -> Any:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(pieces), "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=_SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token=_PAD, eos_token=_END, chat_template=_CHAT
    )
