"""Counts how many stories came through each stage of a build, and why the others did not."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from concretize.data.pairs import EASY
from concretize.pipeline.recipe import Recipe
from concretize.pipeline.stages import (
    AUDIT,
    CONTROL,
    MALFORMED,
    UNDECIDED,
    UNFAITHFUL,
    UNWRITTEN,
    StoryOutcome,
)

# Each step, and the rejections that happen at it.
_STEPS = {
    "written": (UNWRITTEN,),
    "well-formed": (MALFORMED,),
    "faithful": (UNFAITHFUL,),
    "hard": (UNDECIDED, EASY),
    "controlled": (CONTROL,),
    "audited": (AUDIT,),
}


@dataclass
class Funnel:
    """A build's counts. A candidate that waits for a call is `unfinished` and in no step; its tokens count."""

    recipe: Recipe
    wanted: int
    kept: int = 0
    repaired: int = 0
    unfinished: int = 0
    tokens: int = 0
    calls: Counter[str] = field(default_factory=Counter)
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, outcome: StoryOutcome) -> None:
        self.tokens += outcome.tokens
        self.calls += outcome.calls
        if outcome.left:
            self.unfinished += 1
        elif outcome.stage:
            self.reasons[outcome.stage, outcome.reason.partition(":")[0]] += 1
        else:
            self.kept += 1
            self.repaired += bool(outcome.row["made"].get("repairs"))

    @property
    def tried(self) -> int:
        return self.kept + self.reasons.total()

    def _lost_at(self, step: str) -> Counter[str]:
        return Counter({why: n for (stage, why), n in self.reasons.items() if stage in _STEPS[step]})

    def _steps(self) -> dict[str, int]:
        recipe, left, steps = self.recipe, self.tried, {}
        used = {"hard": recipe.solver, "controlled": recipe.options["control"], "audited": recipe.auditor}
        for step in _STEPS:
            left -= self._lost_at(step).total()
            if used.get(step, True):
                steps[step] = left
        return steps

    def bottleneck(self) -> str:
        """The step that lost most, and its commonest reason."""
        step = max(_STEPS, key=lambda step: self._lost_at(step).total())
        lost = self._lost_at(step)
        reason = lost.most_common(1)[0][0]
        text = f"{lost.total():,} of {self.tried:,} were lost at '{step}', mostly because {reason}"
        harder = " ('concretize ladder' finds the size at which it begins to fail)"
        return text + harder * ((EASY, reason) in self.reasons)

    def row(self) -> dict[str, Any]:
        return {
            "wanted": self.wanted,
            "tried": self.tried,
            **{step.replace("-", "_"): count for step, count in self._steps().items()},
            "kept": self.kept,
            "kept_after_repair": self.repaired,
            "unfinished": self.unfinished,
            "rejected": [
                {"stage": stage, "reason": why, "count": n} for (stage, why), n in self.reasons.most_common()
            ],
            "calls": dict(self.calls),
            "tokens": self.tokens,
            "tokens_per_kept_pair": round(self.tokens / self.kept) if self.kept else None,
        }

    def text(self) -> str:
        lines = [f"  {'tried':<12}{self.tried:>8,}"]
        for step, count in self._steps().items():
            lost = "; ".join(f"{n:,}: {why}" for why, n in self._lost_at(step).most_common())
            lines.append(f"  {step:<12}{count:>8,}" + (f"   lost {lost}" if lost else ""))
        notes = [f"{self.repaired:,} after a repair"] * bool(self.repaired)
        notes += [f"{self.unfinished:,} more are unfinished"] * bool(self.unfinished)
        lines.append(f"  {'kept':<12}{self.kept:>8,}   {'; '.join(notes)}".rstrip())
        each = f", {self.tokens / self.kept:,.0f} for each kept pair" if self.kept else ""
        lines.append(f"  {self.calls.total():,} calls and {self.tokens:,} tokens{each}")
        return "\n".join(lines)
