import copy

import torch

from concretize.models.local.loader import load
from concretize.training.muon import MuonWithAdamW


def test_hidden_matrices_move_as_under_torchs_muon(tiny):
    start = load(tiny, device_map="cpu")[0]
    ours, theirs = copy.deepcopy(start), copy.deepcopy(start)
    matrices = [
        [weight for weight in model.model.layers.parameters() if weight.ndim == 2]
        for model in (start, ours, theirs)
    ]
    optimizers = (
        MuonWithAdamW(ours, 0.01),
        torch.optim.Muon(matrices[2], 0.01, adjust_lr_fn="match_rms_adamw"),
    )
    torch.manual_seed(0)
    for _ in range(3):
        for one, other in zip(*matrices[1:], strict=True):
            one.grad = other.grad = torch.randn_like(one)
        for optimizer in optimizers:
            optimizer.step()
    for before, got, expected in zip(*matrices, strict=True):
        assert (got - expected).norm() < 0.05 * (expected - before).norm()
