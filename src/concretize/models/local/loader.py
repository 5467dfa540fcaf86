"""Loads a local model or a LoRA adapter, and turns messages into its prompt.

Only weights and configuration are read. Code that comes with a model is never run.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from concretize.core.errors import ConcretizeError, ModelError
from concretize.models.calls import Messages
from concretize.models.local import weights

# While transformers builds a model, it turns weight tying off and changes torch's default dtype for the whole
# process. So no other thread may load or run a model meanwhile.
EXCLUSIVE = threading.RLock()


def best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@contextmanager
def _no_bars_in_logs() -> Iterator[None]:
    from transformers.utils import logging

    hide = logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hide:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if hide:
            logging.enable_progress_bar()


def _load(name: str, revision: str | None, options: dict[str, Any]) -> tuple[Any, Any]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder, commit = weights.locate(name, revision)
    source, pin = (name, {"revision": commit}) if commit else (str(folder.resolve()), {})
    if (base := weights.base_of(folder)) is None:
        model, found = AutoModelForCausalLM.from_pretrained(
            source, trust_remote_code=False, output_loading_info=True, **pin, **options
        )
        if missing := found["missing_keys"]:  # which transformers fills in at random
            raise ValueError(f"its files lack {len(missing)} of its weights, such as {min(missing)}")
        return model, AutoTokenizer.from_pretrained(source, trust_remote_code=False, **pin)

    from peft import PeftModel
    from transformers.utils import has_file

    model, tokenizer = _load(base, None, options)
    if weights.base_of(weights.locate(base)[0]):
        model = model.merge_and_unload()
    if has_file(source, "tokenizer_config.json", **pin):
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False, **pin)
    return PeftModel.from_pretrained(model, source, **pin), tokenizer


def load(
    name_or_folder: Any, *, dtype: Any = None, device_map: Any = None, revision: str | None = None
) -> tuple[Any, Any]:
    """The model, in eval mode, and its tokenizer. An adapter comes as a `PeftModel` over its base.

    By default the model goes on the best device, or across all CUDA devices, in its own dtype. On a CPU it is
    float32, since most CPUs are far slower in half precision.
    """
    name = str(name_or_folder).removeprefix("hf/")
    weights.check(name)
    if device_map is None:
        device_map = "auto" if best_device() == "cuda" else best_device()
    dtype = dtype or ("float32" if device_map == "cpu" or best_device() == "cpu" else "auto")
    try:
        with EXCLUSIVE, _no_bars_in_logs():
            model, tokenizer = _load(name, revision, {"dtype": dtype, "device_map": device_map})
    except ConcretizeError:
        raise
    except Exception as error:  # each file format and device fails with an error of its own
        said = (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
        raise ModelError(
            f"hf/{name}: cannot be loaded ({said}); check that it is a whole causal language model "
            "that fits the device, or serve it and use server/NAME@URL"
        ) from error
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return model.eval(), tokenizer


def prompt_ids(tokenizer: Any, messages: Messages, **template_options: Any) -> list[int]:
    """The tokens up to the start of the reply. A model with no chat template gets the plain text."""
    if not tokenizer.chat_template:
        return list(tokenizer("".join(f"{message['content']}\n\n" for message in messages))["input_ids"])
    text = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=False, **template_options
    )
    return list(tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])
