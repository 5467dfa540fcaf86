"""Looks at what a training run saved, and stops one as a kill would."""

import json
from contextlib import contextmanager

import pytest
import torch
from safetensors.torch import load_file
from transformers import DefaultFlowCallback

from concretize import Unfinished


def adapter(folder):
    return load_file(folder / "adapter_model.safetensors")


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def moved(folder):
    """The layers whose LoRA update, which starts at zero, is no longer zero."""
    names = (name for name, weight in adapter(folder).items() if "lora_B" in name and weight.any())
    return {name.partition(".layers.")[2].partition(".")[2].partition(".lora_B")[0] for name in names}


def details(run):
    return json.loads((run / "run.json").read_text())["details"]


@contextmanager
def interrupted(phase, after):
    """The block's training is cut off once `phase` has taken `after` steps."""

    def stop(_self, args, state, *_, **__):
        if args.output_dir.endswith(phase) and state.global_step == after:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Unfinished, match="continues"):
        patch.setattr(DefaultFlowCallback, "on_step_begin", stop)
        yield
