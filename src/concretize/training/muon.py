"""Muon on the hidden matrices and AdamW on everything else, as one optimizer.

With AdamW alone, a small model that starts from no weights did not learn to look a name up in the definitions.
"""

import math
from collections import defaultdict
from typing import Any

import torch


class _BatchedMuon(torch.optim.Muon):  # type: ignore[misc]
    """torch's update, for all the matrices of a shape at once. One by one, they leave a GPU mostly idle."""

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(self, closure: None = None) -> None:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
                if not self.state[weight]:
                    self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        for shape, weights in by_shape.items():
            gradients = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - group["momentum"])
            nesterov = torch.stack(gradients).lerp_(torch.stack(momenta), group["momentum"])
            updates = _orthogonalized(nesterov, group).to(weights[0].dtype).contiguous()
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"] * 0.2 * math.sqrt(max(shape)))


def _orthogonalized(matrices: Any, group: dict[str, Any]) -> Any:
    """By Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalized(matrices.mT, group).mT
    a, b, c = group["ns_coefficients"]
    result = matrices.bfloat16() if matrices.is_cuda else matrices
    result = result / result.norm(dim=(1, 2), keepdim=True).clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), result, beta=a)
    return result


class MuonWithAdamW(torch.optim.Optimizer):  # type: ignore[misc]
    """Both parts take the same learning rate, since Muon's updates are scaled to match AdamW's."""

    def __init__(self, model: Any, learning_rate: float) -> None:
        outer = {id(layer.weight) for layer in (model.get_input_embeddings(), model.get_output_embeddings())}
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        hidden = [weight for weight in trained if weight.ndim == 2 and id(weight) not in outer]
        rest = [weight for weight in trained if weight.ndim != 2 or id(weight) in outer]
        self._parts = [_BatchedMuon(hidden, lr=learning_rate, adjust_lr_fn="match_rms_adamw")]
        if rest:
            self._parts.append(torch.optim.AdamW(rest, lr=learning_rate, betas=(0.9, 0.95), weight_decay=0))
        super().__init__([part.param_groups[0] for part in self._parts], {})

    def step(self, closure: None = None) -> None:
        # Loading a checkpoint replaces the groups and the state, so the parts are handed them each time.
        for part, group in zip(self._parts, self.param_groups, strict=True):
            part.param_groups, part.state = [group], self.state
            part.step()
