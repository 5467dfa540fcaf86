"""Answers calls from a folder of batch files, and writes the calls that have no answer there yet.

A request's id is its call's key, its cap and the number of the attempt. A call is written only when no request
for it is outstanding, so no request stands in two files.
"""

import shlex
from collections import Counter
from pathlib import Path

from concretize.core.errors import Unfinished
from concretize.models.budget import worst_case
from concretize.models.calls import Call, CallDeferred, CallFailed, Reply
from concretize.models.ledger import Ledger
from concretize.models.profile import Profile
from concretize.models.remote import responses
from concretize.models.remote.access import one_line
from concretize.models.remote.dialect import Body, Dialect, cap_of
from concretize.models.remote.folder import Folder, Row
from concretize.models.remote.responses import Complaint

_FILES_NAMED = 6


def _outcome(answer: Row, call: Call) -> Reply | Complaint:
    """OpenAI puts an error in the response's body or beside it. vLLM puts it beside, with a status."""
    response = answer["response"] if isinstance(answer.get("response"), dict) else {}
    status = response["status_code"] if isinstance(response.get("status_code"), int) else 200
    if error := answer.get("error"):
        return responses.complaint(status, error if isinstance(error, dict) else {"message": error}, {})
    return responses.read(status, response.get("body", response), {}, call)


def _listed(files: Counter[str]) -> str:
    names = [f"{name} ({count:,} calls)" for name, count in sorted(files.items())]
    more = f" and {len(names) - _FILES_NAMED} more files" if len(names) > _FILES_NAMED else ""
    return ", ".join(names[:_FILES_NAMED]) + more


class Batch:
    def __init__(self, path: Path, ledger: Ledger, *, dry_run: bool) -> None:
        self._folder = Folder(path)
        self._ledger = ledger
        self._dry_run = dry_run
        self._dialects: dict[str, Dialect] = {}
        self._outstanding: dict[str, str] = {}
        self._written: Counter[str] = Counter()
        self._rewritten = 0

    def close(self) -> None:
        try:
            self._written = self._folder.write()
        finally:
            self._folder.close()

    def fetch(self, profile: Profile, call: Call, *, may_request: bool) -> Reply:
        """Raises `Unfinished` when a new request would not fit the budget."""
        model, prefix = profile.model.name, f"{call.key}-{call.cap}"
        dialect = self._dialects.setdefault(model, Dialect(profile.address))
        requests = self._folder.requests(prefix)
        complaints: dict[str, Complaint] = {}
        for answer in self._folder.answers(prefix):
            id, outcome = answer["custom_id"], _outcome(answer, call)
            if isinstance(outcome, Reply):
                body = requests[id][1] if id in requests else dialect.body(call, call.cap)
                return self._ledger.record(call, model, dialect.described(outcome, call, body))
            complaints[id] = outcome
        if outstanding := [file for id, (file, _) in requests.items() if id not in complaints]:
            self._outstanding[prefix] = outstanding[0]
            raise CallDeferred("its batch has not come back")
        if self._dry_run or not may_request:
            raise CallDeferred("it is not in a batch yet")
        cap, failure = call.cap, None
        for id in sorted(complaints):
            body = requests[id][1] if id in requests else dialect.body(call, cap)
            cap, failure = self._adjust(dialect, complaints[id], call, body)
        if complaints:
            self._ledger.record_fault(call, model, complaints[max(complaints)].billed)
        attempt = next(number for number in range(1, 10**6) if f"{prefix}-{number:02}" not in complaints)
        self._request(f"{prefix}-{attempt:02}", model, call, dialect.body(call, cap), is_first=not complaints)
        raise CallFailed(failure) if failure else CallDeferred("it is in a new batch")

    def instructions(self) -> str | None:
        """What the user has to do, once the batch is closed."""
        folder, notes = self._folder.path, []
        earlier = Counter(filter(None, self._outstanding.values()))
        if self._written:
            request = folder / min(self._written)
            answer = request.with_name(request.name.replace("requests", "answers"))
            command = shlex.join(
                ["vllm", "run-batch", "-i", str(request), "-o", str(answer), "--model", "NAME"]
            )
            notes.append(
                f"submit the new batch file(s) in {folder} once each, {_listed(self._written)}, "
                f"to the provider's batch API or with `{command}`"
            )
        if self._rewritten:
            notes.append(
                f"{self._rewritten:,} of their calls were in a request file that is no longer there, so if "
                "that one was submitted, put it back and delete the new files"
            )
        if earlier:
            notes.append(
                f"answers are still awaited for {_listed(earlier)}, written earlier (do not submit those twice; "
                "delete one to have its unanswered calls written again)"
            )
        if not notes:
            return None
        notes += [f"{path}, line {line} could not be read" for path, line in self._folder.unreadable.items()][
            :3
        ]
        return "; ".join(
            [*notes, f"put the answer files in {folder}, under any name, and run the same command"]
        )

    def _adjust(
        self, dialect: Dialect, complaint: Complaint, call: Call, body: Body
    ) -> tuple[int, str | None]:
        """The cap for the next request, and the failure if no change of settings answers the complaint."""
        cap = cap_of(body) or call.cap
        if lower := dialect.lower_cap(complaint, call, body):
            return lower, None
        return cap, None if dialect.learn(complaint, body) else one_line(complaint.message)

    def _request(self, id: str, model: str, call: Call, body: Body, *, is_first: bool) -> None:
        if (call.key, call.cap) in self._ledger.waiting:
            self._rewritten += is_first
        else:
            worst = worst_case(model, call)
            if problem := self._ledger.budget.shortfall(worst):
                raise Unfinished(problem)
            self._ledger.record_waiting(call, worst)
        self._folder.add(id, body)
