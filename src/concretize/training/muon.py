"""Muon on the hidden matrices and AdamW on everything else, as one optimizer.

With AdamW alone, a small model that starts from no weights did not learn to look a name up in the definitions.
"""

from typing import Any

import torch


class MuonWithAdamW(torch.optim.Optimizer):  # type: ignore[misc]
    """Both parts take the same learning rate, since Muon's updates are scaled to match AdamW's."""

    def __init__(self, model: Any, learning_rate: float) -> None:
        outer = {id(layer.weight) for layer in (model.get_input_embeddings(), model.get_output_embeddings())}
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        hidden = [weight for weight in trained if weight.ndim == 2 and id(weight) not in outer]
        rest = [weight for weight in trained if weight.ndim != 2 or id(weight) in outer]
        self._parts = [torch.optim.Muon(hidden, lr=learning_rate, adjust_lr_fn="match_rms_adamw")]
        if rest:
            self._parts.append(torch.optim.AdamW(rest, lr=learning_rate, betas=(0.9, 0.95), weight_decay=0))
        super().__init__([part.param_groups[0] for part in self._parts], {})

    def step(self, closure: None = None) -> None:
        # Loading a checkpoint replaces the groups and the state, so the parts are handed them each time.
        for part, group in zip(self._parts, self.param_groups, strict=True):
            part.param_groups, part.state = [group], self.state
            part.step()
