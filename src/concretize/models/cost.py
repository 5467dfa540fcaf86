"""What the calls of a dry run would cost."""

from collections.abc import Iterable
from dataclasses import dataclass

from concretize.models.address import without_place
from concretize.models.calls import Call, estimate_tokens
from concretize.models.profile import Profile


@dataclass
class ModelCost:
    """One model's calls. `reply_tokens` has every reply at its cap. Prices are for a million tokens."""

    label: str
    prices: tuple[float, float] | None
    prompt_tokens: int = 0
    reply_tokens: int = 0

    @classmethod
    def of(cls, profile: Profile) -> "ModelCost":
        model = profile.model
        prices = (0.0, 0.0) if profile.address.provider.free else None
        if model.price_in is not None and model.price_out is not None:
            prices = (model.price_in, model.price_out)
        return cls(without_place(model.key), prices)

    def add(self, call: Call, times: int) -> None:
        self.prompt_tokens += times * estimate_tokens(call.size)
        self.reply_tokens += times * call.cap


def cost_range(models: Iterable[ModelCost]) -> tuple[float, float] | None:
    """The cost of the prompts alone, and with every reply at its cap. None if a model has no prices."""
    prompts = replies = 0.0
    for model in models:
        if model.prices is None:
            return None
        prompts += model.prompt_tokens * model.prices[0] / 1e6
        replies += model.reply_tokens * model.prices[1] / 1e6
    return prompts, prompts + replies


def money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 1 else f"{amount:.4f}"
