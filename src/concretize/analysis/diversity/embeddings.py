"""One vector for each text: the mean of a model's token embeddings, or a sentence-embedding model's output.

Token embeddings need only one matrix, so only that is read, and a model of any size will do on a laptop. A
sentence model reads a few hundred tokens at a time, and a puzzle is longer. Its usual library drops the rest;
here every window is embedded, and the windows are averaged by length.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from transformers import AutoModel, AutoTokenizer
from transformers.utils import cached_file

from concretize.analysis.diversity.spread import Vectors, unit
from concretize.core.errors import InputError, ModelError
from concretize.core.files import read_json
from concretize.models.local import weights
from concretize.models.local.loader import EXCLUSIVE

_MATRIX = re.compile(r"(?:^|\.)(?:embed_tokens|wte|word_embeddings|tok_embeddings|embed_in|shared)\.weight$")
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "lasttoken": "lasttoken"}
_BATCH = 32


def _file(source: str, name: str) -> str | None:
    """A file of a folder or of a repository on the Hub, if it has one."""
    found: str | None = cached_file(source, name, _raise_exceptions_for_missing_entries=False)
    return found


def _settings(source: str, name: str) -> Any:
    return read_json(path) if (path := _file(source, name)) else {}


def _matrix(source: str) -> Any:
    shards = _settings(source, "model.safetensors.index.json").get("weight_map", {})
    holding = {file for name, file in shards.items() if _MATRIX.search(name)} or {"model.safetensors"}
    if len(holding) == 1 and (path := _file(source, holding.pop())):
        with safe_open(path, framework="pt") as file:
            names = list(filter(_MATRIX.search, file.keys()))
            if len(names) == 1:
                return file.get_tensor(names[0])
    with EXCLUSIVE:
        return AutoModel.from_pretrained(source).get_input_embeddings().weight.detach()


def by_tokens(source: str, texts: Sequence[str]) -> Vectors:
    tokenizer, matrix = AutoTokenizer.from_pretrained(source), _matrix(source)
    vectors = np.zeros((len(texts), matrix.shape[1]))
    for row, text in enumerate(texts):
        if ids := tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]:
            vectors[row] = matrix[ids].float().mean(dim=0).numpy()
    return vectors


def _pooling(source: str) -> str:
    """How the model was trained to make one vector of many. A plain encoder gets the mean."""
    pooling = "mean"
    for module in _settings(source, "modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            settings = _settings(source, (Path(module["path"]) / "config.json").as_posix())
            flags = [
                key.removeprefix("pooling_mode_")
                for key, on in settings.items()
                if on is True and key.startswith("pooling_mode_")
            ]
            modes = [_POOLINGS.get(flag, flag) for flag in flags]
            kind = pooling = str(settings.get("pooling_mode") or "+".join(modes))
        if kind not in ("Transformer", "Normalize", *_POOLINGS.values()):
            raise InputError(f"{source}: has a step that is not supported ({kind}); choose another model")
    return pooling


def _pooled(states: Any, mask: Any, pooling: str) -> Any:
    if pooling == "mean":
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
    return states[:, 0] if pooling == "cls" else states[torch.arange(len(states)), mask.sum(dim=1) - 1]


def by_sentences(source: str, texts: Sequence[str]) -> Vectors:
    pooling = _pooling(source)
    tokenizer = AutoTokenizer.from_pretrained(source, padding_side="right")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    with EXCLUSIVE:
        model = AutoModel.from_pretrained(source, dtype=torch.float32).eval()
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    window = _settings(source, "sentence_bert_config.json").get("max_seq_length") or min(
        tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512)
    )
    cut = tokenizer(list(texts), truncation=True, max_length=window, return_overflowing_tokens=True)
    windows = sorted(
        zip(cut["input_ids"], cut["overflow_to_sample_mapping"], strict=True), key=lambda w: len(w[0])
    )
    vectors = np.zeros((len(texts), model.config.hidden_size))
    for start in range(0, len(windows), _BATCH):
        ids, rows = zip(*windows[start : start + _BATCH], strict=True)
        batch = tokenizer.pad({"input_ids": list(ids)}, return_tensors="pt").to(model.device)
        with torch.no_grad():
            pooled = _pooled(model(**batch).last_hidden_state, batch["attention_mask"], pooling)
        np.add.at(vectors, list(rows), unit(pooled.cpu().double().numpy()) * [[len(one)] for one in ids])
    return unit(vectors)


def embed(name: str, texts: Sequence[str], embedding: str | None) -> tuple[Vectors, str]:
    """The vectors, and the kind of embedding that made them."""
    folder, commit = weights.locate(name)
    if base := weights.base_of(folder):
        raise InputError(f"hf/{name}: is an adapter; pass the model that it was trained on, hf/{base}")
    source = name if commit else str(folder)
    try:
        embedding = embedding or ("sentence" if _file(source, "modules.json") else "tokens")
        return (by_sentences if embedding == "sentence" else by_tokens)(source, texts), embedding
    except (OSError, ValueError, SafetensorError) as error:
        if isinstance(error, InputError):
            raise
        said = str(error).strip().partition("\n")[0][:300]
        raise ModelError(f"hf/{name}: cannot be loaded ({said}); check that it is a whole model") from error
