"""`server/` against `transformers serve` on loopback."""

import os
import socket
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from support.asking import ask
from support.tiny import tiny_model

from concretize.core.errors import ModelError


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def served(tmp_path):
    for module in ("fastapi", "uvicorn"):
        pytest.importorskip(module, reason="transformers[serving] is not installed")
    folder, port, log = tiny_model(tmp_path / "model", initializer_range=0.3), free_port(), tmp_path / "log"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--device", "cpu"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--log-level", "info"]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 600
            while f"127.0.0.1:{port}" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield folder, f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_a_real_server_gives_what_the_same_weights_give_here(journal, served):
    folder, url = served
    prompts = ["one", "two words", "three more words"]
    remote = ask(journal, f"server/{folder}@{url}", prompts, max_tokens=6)
    local = ask(journal, f"hf/{folder}", prompts, max_tokens=6, device="cpu")
    assert remote.error is None
    for there, here in zip(remote.outcomes, local.outcomes, strict=True):
        assert (there.text, there.finish_reason) == (here.text, "length")
        assert (there.prompt_tokens, there.completion_tokens) == (here.prompt_tokens, 6)
    streamed = ask(journal.with_name("streamed"), remote.model.name, prompts, max_tokens=6, stream=True)
    for piecewise, whole in zip(streamed.outcomes, remote.outcomes, strict=True):
        # The server never streams last bytes that make no character, which random weights do write.
        assert piecewise == replace(whole, text=whole.text.rstrip("\ufffd"))
    for wrong in (f"server/another@{url}", f"server/{folder}@{url.removesuffix('/v1')}"):
        assert isinstance(ask(journal, wrong).error, ModelError)
