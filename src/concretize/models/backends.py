"""Opens the backend for each model when its first call misses the journal, and closes them all."""

from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from concretize.models.calls import Backend
from concretize.models.ledger import Ledger
from concretize.models.profile import Profile
from concretize.models.rate_limit import Gate
from concretize.models.retry import Route
from concretize.models.settings import Limits

if TYPE_CHECKING:
    from concretize.models.remote.batch import Batch


class Backends:
    """Roles that name one model share its gate, and its weights if they are local."""

    def __init__(self, ledger: Ledger, limits: Limits, *, dry_run: bool) -> None:
        self.batches: dict[Path, Batch] = {}
        self._ledger = ledger
        self._limits = limits
        self._dry_run = dry_run
        self._routes: dict[Profile, Route] = {}
        self._gates: dict[str, Gate] = {}
        self._local: dict[object, Backend] = {}
        self._cleanup = AsyncExitStack()

    def route(self, profile: Profile) -> Route:
        if profile not in self._routes:
            name = profile.model.name
            gate = self._gates.setdefault(name, Gate(self._limits.concurrency))
            backend = self._weights(profile) if profile.address.kind == "hf" else self._server(profile)
            self._cleanup.push_async_callback(backend.close)
            self._routes[profile] = Route(name, backend, gate, self._ledger, self._limits.retries)
        return self._routes[profile]

    def batch(self, profile: Profile) -> "Batch":
        from concretize.models.remote.batch import Batch

        folder = Path(profile.address.place).expanduser()
        if folder.resolve() not in self.batches:
            self.batches[folder.resolve()] = batch = Batch(folder, self._ledger, dry_run=self._dry_run)
            self._cleanup.callback(batch.close)
        return self.batches[folder.resolve()]

    async def close(self) -> None:
        await self._cleanup.aclose()

    def _server(self, profile: Profile) -> Backend:
        from concretize.models.openai_chat.backend import Server

        return Server(profile.model, self._limits)

    def _weights(self, profile: Profile) -> Backend:
        from concretize.models.local.backend import Local

        return self._local.setdefault((profile.identity, profile.model.device), Local(profile.model))
