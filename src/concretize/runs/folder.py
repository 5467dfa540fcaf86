"""The folder that a command works in. Every kind of run locks, checks, saves and finishes through it."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from concretize.core.errors import InputError
from concretize.core.files import PathLike, locked, remove_scratch
from concretize.core.records import Pair, read_records, write_records
from concretize.core.runs import (
    JOURNAL,
    LOCK,
    MANIFEST,
    PAIRS,
    RESULTS,
    Manifest,
    read_manifest,
    read_results,
    write_manifest,
)
from concretize.data.pairs import fingerprint
from concretize.models.address import without_place
from concretize.models.caller import Caller
from concretize.models.journal import models_with_replies
from concretize.models.settings import Limits, Model
from concretize.models.sync import run_blocking
from concretize.runs.results import Results

T = TypeVar("T")


class RunFolder:
    """A context manager that holds the folder's lock. A dry run takes no lock and makes no folder.

    Creating one checks `models` and touches no file. Entering it sets `earlier`, the manifest of the run that is
    continued, and refuses a run of another `kind`.
    """

    def __init__(
        self,
        path: PathLike,
        kind: str,
        models: Iterable[Model] = (),
        limits: Limits | None = None,
        *,
        dry_run: bool = False,
    ) -> None:
        self.path, self.kind, self.dry_run = Path(path), kind, dry_run
        self.earlier: Manifest | None = None
        self.caller = Caller(self.path / JOURNAL, limits, dry_run=dry_run)
        self._models = tuple(models)
        self.caller.check(*self._models)
        self._held = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as held:
            if not self.dry_run:
                held.enter_context(locked(self.path / LOCK, self.path))
                remove_scratch(self.path)
            self.earlier = self._earlier()
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def refusal(self, reason: str) -> InputError:
        """The error to raise when the folder holds something that this command cannot continue."""
        return InputError(f"{self.path}: {reason}; choose another folder with -o")

    def _earlier(self) -> Manifest | None:
        if not (self / MANIFEST).exists():
            if (self / RESULTS).exists():
                raise self.refusal(f"holds a {RESULTS} but no {MANIFEST}")
            return None
        manifest = read_manifest(self.path)
        if manifest.kind != self.kind:
            raise self.refusal(f"holds a run of '{manifest.kind}', not '{self.kind}'")
        return manifest

    def _saved_pairs(self) -> dict[str, str]:
        saved = read_records(self / PAIRS, Pair) if (self / PAIRS).exists() else ()
        return {pair.id: fingerprint(pair) for pair in saved}

    def check_pairs(self, pairs: Iterable[Pair], *, allow_missing: bool = False) -> None:
        """Refuse `pairs` if a saved pair has changed or, unless `allow_missing`, is missing. New pairs are welcome."""
        if saved := self._saved_pairs():
            now = {pair.id: fingerprint(pair) for pair in pairs}
            if other := [id for id in saved if now.get(id) != saved[id] and (id in now or not allow_missing)]:
                raise self.refusal(f"was made from other pairs (such as {other[0]!r})")

    def call(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Run `work`, which calls models through `caller`. Ctrl-C lets it end with what it has."""

        async def with_caller() -> T:
            async with self.caller:
                return await work()

        self._check_journal()
        return run_blocking(with_caller())

    def _check_journal(self) -> None:
        """Refuse a model that has results here and no replies in the journal: its calls would be paid for again."""
        if self.earlier is None or not (self / RESULTS).exists():
            return
        if not (lacking := {without_place(model.name) for model in self._models} - self.journalled()):
            return
        keys = {use.key: without_place(use.name) for use in self.earlier.models}
        for _, row in read_results(self.path):
            if (name := keys.get(str(row.get("model")))) in lacking and row.get("status") != "error":
                raise self.journal_missing(f"results of {name}")

    def journalled(self) -> set[str]:
        """The models that the journal has replies from, named without their servers."""
        return set(map(without_place, models_with_replies(self / JOURNAL, read_only=self.dry_run)))

    def journal_missing(self, holdings: str) -> InputError:
        """The error to raise when the folder holds what was made from replies, and the journal lacks them."""
        return InputError(
            f"{self.path}: has {holdings} but not the {JOURNAL} with the replies, so every call would be paid "
            "for again; copy that file too, or work in another folder (a report needs no journal)"
        )

    def save(
        self,
        manifest: Manifest,
        results: Results | None = None,
        pairs: Sequence[Pair] | None = None,
        *,
        accumulate: bool = True,
    ) -> None:
        """Write the manifest, and the results and pairs if given.

        With `accumulate`, earlier rows of other models and methods stay, and `pending` is raised to the number
        of calls that have no row. Without it, `results` and `manifest` are saved as they are.
        """
        if self.earlier is None or results is None or not accumulate:
            write_manifest(self.path, manifest)
        unchanged = None
        if pairs is not None:
            saved = self._saved_pairs()
            unchanged = {
                pair.id for pair in pairs if pair.id in saved and saved[pair.id] == fingerprint(pair)
            }
            write_records(self / PAIRS, pairs)
        if results is None:
            return
        if accumulate:
            if self.earlier and (self / RESULTS).exists():
                results.carry_over(self.path, manifest, self.earlier, unchanged)
            manifest = results.joined(self.earlier or manifest, manifest)
        results.write(self / RESULTS, manifest)
        write_manifest(self.path, manifest)

    def finish(self, result: T) -> T:
        """Give `result` back if no call is left. Otherwise raise `Unfinished` with it, or what stopped the run."""
        self.caller.finish(result)
        return result
