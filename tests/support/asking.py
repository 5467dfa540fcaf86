"""Puts a list of prompts through a Caller, as a pipeline would."""

from dataclasses import dataclass

from concretize.core.errors import ConcretizeError
from concretize.models.caller import Caller
from concretize.models.calls import NoReply, Reply
from concretize.models.concurrency import in_order
from concretize.models.settings import Limits, Model
from concretize.models.sync import run_blocking


@dataclass
class Asked:
    """`outcomes` has a Reply or a NoReply for each prompt. `error` is what `finish` raised."""

    outcomes: list
    caller: Caller
    model: Model
    error: ConcretizeError | None = None

    @property
    def texts(self):
        return [one.text if isinstance(one, Reply) else type(one).__name__ for one in self.outcomes]

    @property
    def use(self):
        return self.caller.use(self.model)


def user(text):
    return [{"role": "user", "content": str(text)}]


def ask(journal, name, prompts=("hello",), *, limits=None, dry_run=False, progress=False, **settings):
    model, prompts = Model(name=name, **settings), list(prompts)
    caller = Caller(journal, Limits(**limits or {}), dry_run=dry_run, progress=progress)

    async def one(text):
        try:
            return await caller.ask(model, "test", user(text))
        except NoReply as no_reply:
            return no_reply

    async def every():
        async with caller:
            caller.check(model)
            caller.expect(len(prompts))
            return [outcome async for outcome in in_order(prompts, one, 2 * caller.limits.concurrency)]

    asked = Asked(run_blocking(every()), caller, model)
    try:
        caller.finish(asked.outcomes)
    except ConcretizeError as error:
        asked.error = error
    return asked
