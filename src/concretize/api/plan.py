"""What a dry run finds out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from concretize.stats.power import smallest_gap


@dataclass(frozen=True)
class Plan:
    """`calls` is the number that would be paid for: those in the journal are not. For a build it is a floor.

    `smallest_gap` is the smallest true gap, as a fraction, that the smallest set shows four times in five.
    """

    prompt: str
    calls: int
    smallest_gap: float | None
    terminal: str


def plan_for(
    prompt: str, calls: int, sets: Mapping[str, int], notes: Sequence[str] = (), *, exact: bool = True
) -> Plan:
    """`sets` has the number of independent items in each set."""
    gaps = {name: smallest_gap(size) for name, size in sets.items()}
    lines = ["Sample prompt:", "", prompt, ""] if prompt else []
    lines += [f"Calls to pay for: {'' if exact else 'at least '}{calls:,}", *notes]
    lines.append(
        "Smallest gap that can be detected (95% confidence, 80% power, answers unrelated across methods):"
    )
    for name, gap in gaps.items():
        found = "none; too few" if gap is None else f"{100 * gap:.1f} points"
        lines.append(f"  {name}, n = {sets[name]:,}: {found}")
    lines.append("Nothing was called or written.")
    return Plan(prompt, calls, smallest_gap(min(sets.values(), default=0)), "\n".join(lines))
