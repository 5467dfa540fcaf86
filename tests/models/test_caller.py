"""Ctrl-C, kill -9, a full disk and a second process, each against a real process."""

import asyncio
import signal
import subprocess
import sys
import threading
from contextlib import aclosing
from pathlib import Path

import pytest
from support.asking import ask, user
from support.server import ScriptedServer, prompt

from concretize.core.errors import Unfinished
from concretize.models.caller import Caller
from concretize.models.concurrency import in_order
from concretize.models.settings import Limits, Model
from concretize.models.sync import run_blocking

PROGRAM = """
import asyncio, resource, sys
from support.asking import ask
from concretize.models import caller

journal, model, mode = sys.argv[1:]
caller.GRACE = 3600 if mode == "patient" else 0.05
if mode == "small disk":
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

def work():
    asked = ask(journal, model, range(20), limits={"concurrency": 2}, progress=mode == "patient")
    print(20 - asked.caller.deferred, asked.error)
    sys.exit(asked.error.exit_status)

async def cell():
    work()

asyncio.new_event_loop().run_until_complete(cell()) if mode == "notebook" else work()
"""


def start(journal, server, mode="script"):
    command = [sys.executable, "-B", "-c", PROGRAM, journal, server.model(), mode]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=Path(__file__).parent.parent, text=True, **pipes)


@pytest.fixture
def stalling():
    """Answers six calls and holds the others. `stalled` is set once two are held."""
    release = threading.Event()

    def answer(request):
        if int(prompt(request)) >= 6 and not release.is_set():
            held.append(request)
            if len(held) >= 2:
                server.stalled.set()
            release.wait()
        return prompt(request)

    held = []
    with ScriptedServer(answer) as server:
        server.stalled, server.release = threading.Event(), release
        yield server
        release.set()


def assert_only_calls_in_flight_were_lost(journal, server):
    server.release.set()
    assert ask(journal, server.model(), range(20)).texts == [str(number) for number in range(20)]
    assert len(server.requests) == 22


@pytest.mark.parametrize(
    ("mode", "number"), [("script", signal.SIGINT), ("notebook", signal.SIGINT), ("script", signal.SIGTERM)]
)
def test_an_interrupt_ends_the_work_cleanly(journal, stalling, mode, number):
    with start(journal, stalling, mode) as process:
        assert stalling.stalled.wait(120)
        process.send_signal(number)
        assert process.communicate(timeout=120) == ("6 interrupted; the same command continues\n", "")
    assert process.returncode == 3
    assert_only_calls_in_flight_were_lost(journal, stalling)


def test_calls_given_up_in_flight_count_at_their_worst_case(journal, stalling):
    with start(journal, stalling) as process:
        assert stalling.stalled.wait(120)
        process.send_signal(signal.SIGINT)
    stalling.release.set()
    asked = ask(journal, stalling.model(), range(20), limits={"max_tokens_total": 2 * 32768})
    assert "65,794 tokens assumed" in str(asked.error)
    assert len(stalling.requests) == 8


def test_a_second_ctrl_c_does_not_wait(journal, stalling):
    with start(journal, stalling, "patient") as process:
        assert stalling.stalled.wait(120)
        process.send_signal(signal.SIGINT)
        assert any("stopping" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
    assert_only_calls_in_flight_were_lost(journal, stalling)


def test_a_second_process_is_kept_out_until_the_first_is_killed(journal, stalling):
    ask(journal, stalling.model(), range(6))
    with start(journal, stalling) as process:
        try:
            assert stalling.stalled.wait(120)
            with pytest.raises(Unfinished, match="another process"):
                ask(journal, stalling.model(), range(6))
        finally:
            process.kill()
    assert_only_calls_in_flight_were_lost(journal, stalling)


def test_kill_9_keeps_every_reply_that_had_come(journal, stalling):
    with start(journal, stalling) as process:
        assert stalling.stalled.wait(120)
        process.kill()
    assert_only_calls_in_flight_were_lost(journal, stalling)


def test_calls_in_flight_at_a_kill_9_count_at_their_worst_case(journal, stalling):
    with start(journal, stalling) as process:
        assert stalling.stalled.wait(120)
        process.kill()
    stalling.release.set()
    asked = ask(journal, stalling.model(), range(20), limits={"max_tokens_total": 2 * 32768})
    assert "65,794 tokens assumed" in str(asked.error)
    assert len(stalling.requests) == 8


def test_a_full_disk_stops_the_spending(journal):
    with ScriptedServer(lambda _: "x" * 10_000) as server:
        with start(journal, server, "small disk") as process:
            out, err = process.communicate(timeout=120)
        kept, paid = int(out.split()[0]), len(server.requests)
        assert (process.returncode, err, "free some space" in out) == (3, "", True)
        assert 0 < kept < paid <= kept + 2
        assert ask(journal, server.model(), range(20)).error is None
    assert len(server.requests) == paid + 20 - kept


def test_a_pipeline_that_has_enough_keeps_what_was_sent_and_sends_no_more(journal, stalling):
    async def first_six():
        async with Caller(journal, Limits(concurrency=2), progress=False) as caller:
            model = Model(name=stalling.model())
            async with aclosing(
                in_order(range(20), lambda n: caller.ask(model, "test", user(n)), 10)
            ) as replies:
                await anext(replies)
                await asyncio.to_thread(stalling.stalled.wait)
            stalling.release.set()
        caller.finish()

    run_blocking(first_six())
    assert len(stalling.requests) == 8
    assert ask(journal, stalling.model(), range(20), dry_run=True).caller.deferred == 12
