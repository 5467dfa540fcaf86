"""Every use of TRL's private methods, and every fix to its trainers. Check it when TRL's version is raised."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel, set_peft_model_state_dict
from safetensors.torch import load_file
from trl import GRPOTrainer, SFTTrainer
from trl.trainer import utils as trl_utils

from concretize.training.weights import ADAPTER, TRAINED


class SftBase(SFTTrainer):  # type: ignore[misc]
    """Sends no telemetry, and keeps in `exact` the share of the last batch whose every token was predicted."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.exact: Any = None
        self.model.register_forward_hook(self._keep_exact)

    def log_values(self, name: str, values: Iterable[float]) -> None:
        """Their mean is logged."""
        self._metrics["train"][name].extend(values)

    def floating_point_ops(self, inputs: Any) -> int:
        """Not counted, since that would count the model's weights again at every pass."""
        return 0

    def _keep_exact(self, _model: Any, _inputs: Any, output: Any) -> None:
        self.exact = (output.is_top1.bool() | ~output.label_mask).all(dim=1).float().mean()

    def _send_telemetry(self) -> None:
        """Nothing is sent."""


class GrpoBase(GRPOTrainer):  # type: ignore[misc]
    """Sends no telemetry, takes its rollouts from `sample_rollouts`, and skips replies that teach nothing."""

    def sample_rollouts(self, prompts: list[list[int]], by_trl: Callable[[], Any]) -> Any:
        """What `by_trl` would return: each reply's tokens, then two values that may be None."""
        return by_trl()

    def log_value(self, name: str, value: float) -> None:
        self._log_metric(name, value)

    def _generate_single_turn(self, prompt_ids: list[list[int]], *args: Any, **kwargs: Any) -> Any:
        generate = super()._generate_single_turn
        return self.sample_rollouts(prompt_ids, lambda: generate(prompt_ids, *args, **kwargs))

    def _tokenize_prompts(self, prompts: list[Any]) -> Any:
        """A prompt comes once for each of its rollouts, and is tokenized only once."""
        distinct = {repr(prompt): prompt for prompt in prompts}
        tokens, images, fields = super()._tokenize_prompts(list(distinct.values()))
        found = dict(zip(distinct, tokens, strict=True))
        return [found[repr(prompt)] for prompt in prompts], images, fields

    def _get_per_token_logps_and_entropies(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("compute_aux_loss") and kwargs.get("sampling_mask") is None:
            model = functools.partial(_with_padding_last, model)
        return super()._get_per_token_logps_and_entropies(model, *args, **kwargs)

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        """With no KL term, a reply whose advantage is zero adds nothing to the gradient."""
        share = 1.0
        if not self.beta and self.loss_type == "grpo" and not self._entropy_bonus_enabled:
            counted = inputs["advantages"] != 0
            counted[0] |= not counted.any()
            inputs = {
                key: value[counted] if getattr(value, "ndim", 0) else value for key, value in inputs.items()
            }
            share = counted.float().mean()
        return super()._compute_loss(model, inputs) * share

    def _send_telemetry(self) -> None:
        """Nothing is sent."""


def _with_padding_last(model: Any, input_ids: Any, attention_mask: Any, labels: Any, **kwargs: Any) -> Any:
    """TRL pads prompts on the left, which needs a mask. Padding that comes last allows the fastest attention."""
    padding = attention_mask.argmax(1, keepdim=True)
    columns = torch.arange(input_ids.shape[1], device=input_ids.device)
    moved = (columns + padding) % len(columns)
    output = model(
        input_ids=input_ids.gather(1, moved),
        attention_mask=torch.ones_like(attention_mask),
        labels=labels.gather(1, moved),
        **kwargs,
    )
    back = (columns[:-1] - padding).clamp(min=0)
    output.log_probs, output.entropy = output.log_probs.gather(1, back), output.entropy.gather(1, back)
    return output


def restore_adapter(model: Any, checkpoint: Path) -> None:
    """Before 5.23, transformers skips the `default` adapter of a checkpoint that holds a second one."""
    if isinstance(model, PeftModel) and (checkpoint / ADAPTER).exists():
        set_peft_model_state_dict(model, load_file(checkpoint / ADAPTER), adapter_name=TRAINED)


@contextmanager
def scoring_replies_alone(on_cpu: bool) -> Iterator[None]:
    """Off a GPU, TRL also sends the prompt through the output layer, to keep shapes fixed for compilers."""
    usual = trl_utils._use_triton
    if on_cpu:
        trl_utils._use_triton = lambda _device: True
    try:
        yield
    finally:
        trl_utils._use_triton = usual
