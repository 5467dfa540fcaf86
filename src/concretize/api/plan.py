"""The result of a dry run: a sample prompt, the calls and their cost, and the smallest detectable gap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from concretize.models.cost import ModelCost, cost_range, money
from concretize.report.text import counted
from concretize.runs.grid import Grid
from concretize.stats.power import smallest_gap


@dataclass(frozen=True)
class Plan:
    """What a dry run returns.

    Attributes:
        prompt: A sample of what would be sent.
        calls: How many would be paid for, which leaves out those in the journal. For a build it is a lower bound.
        smallest_gap: The smallest true gap, as a fraction, that the smallest set detects four times in five.
        terminal: The text that `--dry-run` prints.
        prompt_cost: The estimated cost of the prompts alone. None unless every paid model has prices.
        max_cost: `prompt_cost`, plus every reply at its token cap.
    """

    prompt: str
    calls: int
    smallest_gap: float | None
    terminal: str
    prompt_cost: float | None = None
    max_cost: float | None = None


def _cost_lines(models: Sequence[ModelCost]) -> list[str]:
    def described(some: Sequence[ModelCost]) -> str | None:
        if (found := cost_range(some)) is None:
            return None
        low, high = map(money, found)
        return f"from {low} for the prompts alone to {high} with every reply at the cap"

    paid = [model for model in models if model.prices != (0, 0)]
    total = described(paid) or "unknown without --price-in and --price-out"
    lines = [f"Cost of these calls: {total}"] if paid else []
    for model in paid:
        tokens = f"about {model.prompt_tokens:,} prompt tokens and up to {model.reply_tokens:,} reply tokens"
        own = described([model]) if len(paid) > 1 else None
        lines.append(f"  {model.label}: {tokens}" + (f"; {own}" if own else ""))
    return lines


def factors_of(grid: Grid, items: int, noun: str) -> str:
    """What the number of calls is the product of, such as `3 pairs x 1 model x 2 methods x 1 sample`."""
    sizes = {noun: items, "model": len(grid.models), "method": len(grid.methods), "sample": grid.samples}
    return " x ".join(counted(size, name) for name, size in sizes.items())


def plan_for(
    prompt: str,
    calls: int,
    sets: Mapping[str, int],
    notes: Sequence[str] = (),
    *,
    exact: bool = True,
    at_most: bool = False,
    cost: Sequence[ModelCost] | None = None,
) -> Plan:
    """Make a plan and its text. `sets` has the number of independent items in each set."""
    bound = "at most " if at_most else "" if exact else "at least "
    gaps = {name: smallest_gap(size) for name, size in sets.items()}
    lines = ["Sample prompt:", "", prompt, ""] if prompt else []
    lines += [f"Calls to pay for: {bound}{calls:,}", *notes, *_cost_lines(cost or ())]
    if gaps:
        lines.append(
            "Smallest gap that can be detected (95% confidence, 80% power, answers unrelated across methods):"
        )
    for name, gap in gaps.items():
        found = "none; too few" if gap is None else f"{100 * gap:.1f} points"
        lines.append(f"  {name}, n = {sets[name]:,}: {found}")
    lines.append("Nothing was called or written.")
    low, high = (None if cost is None else cost_range(cost)) or (None, None)
    return Plan(prompt, calls, smallest_gap(min(sets.values(), default=0)), "\n".join(lines), low, high)
