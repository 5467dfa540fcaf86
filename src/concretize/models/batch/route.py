"""Answers calls from a folder of batch files, and writes the calls that have no answer there yet.

A request's id is its call's key, its cap and the number of the attempt. A call is written only when no
request for it is outstanding, under any cap, so it never waits in two files.
"""

import re
import shlex
from collections import Counter
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from concretize.core.errors import Unfinished
from concretize.models.batch.files import BatchFolder, Row
from concretize.models.budget import worst_case
from concretize.models.calls import Call, CallDeferred, CallFailed, Reply, TooLong, one_line
from concretize.models.openai_chat import response as responses
from concretize.models.openai_chat.request import Body, RequestBuilder, cap_of
from concretize.models.openai_chat.response import ErrorResponse
from concretize.models.profile import Profile
from concretize.models.session import Session

_FILES_NAMED = 6


def _outcome(answer: Row, call: Call) -> Reply | ErrorResponse:
    """The reply or the error in one row of an answer file.

    OpenAI puts an error in the response's body or beside it. vLLM puts it beside, with a status.
    """
    response = answer["response"] if isinstance(answer.get("response"), dict) else {}
    status = response["status_code"] if isinstance(response.get("status_code"), int) else 200
    outcome: Reply | ErrorResponse
    if error := answer.get("error"):
        outcome = responses.read_error(status, error if isinstance(error, dict) else {"message": error}, {})
    else:
        outcome = responses.read(status, response.get("body", response), {}, call)
    if isinstance(outcome, Reply) and outcome.is_too_long:
        return ErrorResponse(413, str(TooLong()), billed=outcome)
    return responses.or_cut_off(outcome, call)


def _cap(id: str) -> int:
    found = re.fullmatch(r"\w+-(\d{1,19})-\d+", id)
    return int(found[1]) if found else 0


def _listed(files: Counter[str]) -> str:
    names = [f"{name} ({calls:,} calls)" for name, calls in sorted(files.items())]
    more = f" and {len(names) - _FILES_NAMED} more files" if len(names) > _FILES_NAMED else ""
    return ", ".join(names[:_FILES_NAMED]) + more


class BatchRoute:
    def __init__(self, path: Path, session: Session) -> None:
        self._folder = BatchFolder(path)
        self._session = session
        self._ledger = session.ledger
        self._builders: dict[str, RequestBuilder] = {}
        self._outstanding: dict[str, str] = {}
        self._written: Counter[str] = Counter()
        self._rewritten = 0
        session.cleanup.callback(self._close)

    def _close(self) -> None:
        try:
            self._written = self._folder.write()
        finally:
            self._folder.close()

    async def fetch(self, profile: Profile, call: Call) -> Reply:
        try:
            reply = self._answer(profile, call)
        except Unfinished as reason:
            self._session.stop(reason)
            raise CallDeferred(str(reason)) from None
        self._session.progress.fresh += 1
        return reply

    def _answer(self, profile: Profile, call: Call) -> Reply:
        """The call's reply from the folder, or else queues a request for it.

        Raises `Unfinished` when a new request would not fit the budget.
        """
        model, builder = profile.model.name, self._builder(profile, call)
        requests = self._folder.requests(call.key)
        bodies = {id: body for id, (_, body) in requests.items()}
        outcomes = self._outcomes(call)
        for id, outcome in outcomes.items():
            asked = replace(call, cap=_cap(id))
            if isinstance(outcome, Reply) and not self._ledger.journal.has(asked):
                body = bodies.get(id) or builder.body(asked, asked.cap)
                reply = self._ledger.record(asked, model, builder.described(outcome, asked, body))
                if asked == call:
                    return reply
        if recalled := self._ledger.recall(call, model):
            return recalled
        if outstanding := [file for id, (file, _) in requests.items() if id not in outcomes]:
            self._outstanding[call.key] = outstanding[0]
            raise CallDeferred("its batch has not come back")
        if not self._session.may_send:
            raise CallDeferred("it is not in a batch yet")
        errors = {
            id: one for id, one in outcomes.items() if isinstance(one, ErrorResponse) and _cap(id) == call.cap
        }
        failure = self._request(model, call, errors, bodies)
        if failure:
            raise CallFailed(one_line(failure.message), lasting=failure.is_refusal)
        raise CallDeferred("it is in a new batch")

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
        for path, place in islice(self._folder.unreadable.items(), _FILES_NAMED):
            notes.append(f"{path}, {place} could not be read as one whole JSON object")
        if earlier and (others := self._folder.other_files):
            names = ", ".join(str(path.relative_to(folder)) for path in others[:_FILES_NAMED])
            notes.append(
                f"{len(others):,} file(s) hold no batch rows ({names}), so unpack any archive among them"
            )
        notes.append(f"put the answer files in {folder}, under any name, and run the same command")
        return "; ".join(notes)

    def _builder(self, profile: Profile, call: Call) -> RequestBuilder:
        """The model's request builder, taught by the errors of earlier rounds.

        What an earlier round refused is not sent again, since each refusal costs a round of hours.
        """
        if profile.model.name not in self._builders:
            self._builders[profile.model.name] = builder = RequestBuilder(profile.address, batched=True)
            for body, answer in self._folder.failures():
                outcome = _outcome(answer, call)
                if isinstance(outcome, ErrorResponse) and body.get("model") == profile.address.name:
                    builder.lower_cap(outcome, call, body)
                    builder.learn(outcome, body)
        return self._builders[profile.model.name]

    def _outcomes(self, call: Call) -> dict[str, Reply | ErrorResponse]:
        """The call's answers by request id. Where an id is answered more than once, its first reply counts."""
        outcomes: dict[str, Reply | ErrorResponse] = {}
        for answer in self._folder.answers(call.key):
            id = answer["custom_id"]
            if _cap(id) and not isinstance(outcomes.get(id), Reply):
                outcomes[id] = _outcome(answer, replace(call, cap=_cap(id)))
        return outcomes

    def _request(
        self, model: str, call: Call, errors: dict[str, ErrorResponse], bodies: dict[str, Body]
    ) -> ErrorResponse | None:
        """Queue the next attempt. Gives the last one's failure, unless a change of settings answers it."""
        builder, cap, failure = self._builders[model], call.cap, None
        for id, error in errors.items():
            body = bodies.get(id) or builder.body(call, cap)
            lower = builder.lower_cap(error, call, body)
            failure = None if lower or builder.learn(error, body) else error
            cap = lower or cap_of(body) or cap
        self._reserve(model, call, errors)
        ids = (f"{call.key}-{call.cap}-{number:03}" for number in count(1))
        self._folder.add(next(id for id in ids if id not in errors), builder.body(call, cap))
        return failure

    def _reserve(self, model: str, call: Call, errors: dict[str, ErrorResponse]) -> None:
        if errors:
            self._ledger.record_fault(call, model, errors[max(errors)].billed)
        if (call.key, call.cap) in self._ledger.waiting:
            self._rewritten += not errors
        elif problem := self._ledger.budget.shortfall(worst := worst_case(model, call)):
            raise Unfinished(problem)
        else:
            self._ledger.record_waiting(call, worst)
