"""Writes each charge to the journal and the budget together."""

from dataclasses import replace

from concretize.models.budget import Budget, worst_case
from concretize.models.calls import Call, Reply
from concretize.models.journal import Journal, Usage


def _usage(model: str, reply: Reply) -> Usage:
    return Usage(model, reply.prompt_tokens, reply.completion_tokens, reply.cost)


class Ledger:
    """A run's journal and budget, kept in step.

    `waiting` has the unanswered calls of batches. `cut_models` have had a call cut, in any attempt.
    """

    def __init__(self, journal: Journal, budget: Budget) -> None:
        self.journal = journal
        self.budget = budget
        self.waiting: dict[tuple[str, int], Usage] = {}
        self.cut_models: set[str] = set()

    def open(self) -> None:
        """Count what earlier attempts spent, and what their batches still may."""
        self.budget.charge(self.journal.spent())
        for model, tokens in self.journal.overruns().items():
            self.budget.note_overrun(model, completion=tokens)
        for worst, cut in self.journal.unconfirmed():
            self._assume(worst, cut)
        self.waiting = self.journal.waiting()
        for worst in self.waiting.values():
            self.budget.hold(worst)

    def recall(self, call: Call, model: str) -> Reply | None:
        if (reply := self.journal.find(call)) is None:
            return None
        self._note_long_prompt(call, model, reply)
        return self._priced(model, reply)

    def record(self, call: Call, model: str, reply: Reply) -> Reply:
        reply = self._priced(model, reply)
        self._note_long_prompt(call, model, reply)
        self.budget.note_overrun(model, completion=reply.completion_tokens - call.cap)
        self.budget.charge([_usage(model, reply)])
        self.journal.add(call, model, reply)
        if worst := self.waiting.pop((call.key, call.cap), None):
            self.budget.hold(worst, -1)
        return reply

    def record_fault(self, call: Call, model: str, billed: Reply | None = None) -> None:
        usage = self.budget.priced(_usage(model, billed)) if billed else Usage(model, 0, 0)
        self.budget.charge([usage] if billed else [])
        self.journal.add_fault(call, usage)

    def record_unconfirmed(self, call: Call, model: str, *, cut: bool) -> None:
        """Count an attempt that may have been billed, and brought no usage, at its worst case."""
        self._assume(worst := worst_case(model, call), cut)
        self.journal.add_unconfirmed(worst, cut=cut)

    def record_waiting(self, call: Call, worst: Usage) -> None:
        self.journal.add_waiting(call, worst)
        self.waiting[call.key, call.cap] = worst
        self.budget.hold(worst)

    def _assume(self, worst: Usage, cut: bool) -> None:
        self.budget.assume(worst)
        if cut:
            self.cut_models.add(worst.model)

    def _note_long_prompt(self, call: Call, model: str, reply: Reply) -> None:
        self.budget.note_overrun(model, prompt=reply.prompt_tokens - worst_case(model, call).prompt_tokens)

    def _priced(self, model: str, reply: Reply) -> Reply:
        return replace(reply, cost=self.budget.priced(_usage(model, reply)).cost)
