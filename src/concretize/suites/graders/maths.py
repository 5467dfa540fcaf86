"""Asks math-verify whether two answers are equal, from any thread, without ever hanging."""

import atexit
import functools
import json
import subprocess
import sys
import threading
from contextlib import suppress

from concretize.core.errors import InputError
from concretize.suites.graders import maths_worker

# The worker limits its own processor time. This is for systems where it cannot.
_WALL_SECONDS = 120
_LOCK = threading.Lock()


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", maths_worker.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        atexit.register(self.close)
        if not self.exchange(""):
            self.close()
            raise InputError("math-verify does not work in this Python; install the 'suites' extra again")

    def exchange(self, request: str) -> bool | None:
        """The worker's next answer, or None if it died."""
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(_WALL_SECONDS, self._process.kill)
        timer.start()
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            return {"true\n": True, "false\n": False}.get(self._process.stdout.readline())
        except OSError:
            return None
        finally:
            timer.cancel()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._process.kill()
        with suppress(OSError), self._process:
            pass


_worker = functools.cache(_Worker)


@functools.lru_cache(maxsize=4096)
def equal(reference: str, answer: str) -> bool | None:
    """Whether two LaTeX answers have the same value, or None when that took too long to decide."""
    with _LOCK:
        worker, verdict = _worker(), None
        try:
            verdict = worker.exchange(json.dumps([reference, answer]) + "\n")
        finally:
            # After a Ctrl-C too, since its late answer would be taken for the next one.
            if verdict is None:
                worker.close()
                _worker.cache_clear()
        return verdict
