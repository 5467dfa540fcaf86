"""The `verifiers` environment, run by the real `vf-eval` against a scripted model.

Its pins conflict with those of other extras, so it needs an environment of its own, with uv and the core of
concretize. Set `VF_EVAL` to that environment's `vf-eval` to run this.
"""

import os
import subprocess
from pathlib import Path

import pytest
from support import rows
from support.server import ScriptedServer, chunks_of, completion, events, prompt

import concretize
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import narrate
from concretize.puzzles.prompts import Prompts

pytestmark = pytest.mark.skipif("VF_EVAL" not in os.environ, reason="VF_EVAL does not name a vf-eval")

# Without these, vf-eval would use its maker's inference, sandboxes and upload of results.
LOCAL = "--client.api-key-var LOCAL_KEY --env.agent.runtime.type subprocess --no-push --no-rich"


def streamed(reply):
    head = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    *chunks, _usage = chunks_of(reply)
    chunks[0]["choices"][0]["delta"]["role"] = "assistant"
    return events(*(head | chunk for chunk in chunks))


@pytest.mark.parametrize(("reward", "method"), [("answer", "natural"), ("abstraction", "z3")])
def test_only_a_finished_right_reply_is_paid(tmp_path, reward, method):
    pairs = [narrate(template) for template in concretize.generate(size="2x2", n=3)]
    right = [METHODS[method].ideal_reply(pair) for pair in pairs]
    replies = [completion(right[0]), completion(right[0]), completion(right[2], "length")]
    known = {Prompts().solve(pair, method): reply for pair, reply in zip(pairs, replies, strict=True)}
    program = Path(os.environ["VF_EVAL"])
    source = Path(concretize.__file__).parent.parent
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    with ScriptedServer(lambda request: streamed(known[prompt(request)])) as server:
        options = f"--env.taskset.reward {reward} --env.taskset.size 2x2 --env.taskset.n 3"
        ran = subprocess.run(
            [
                program,
                *f"concretize-env -m scripted --client.base-url {server.url} {LOCAL} {options}".split(),
            ],
            cwd=tmp_path,
            env=os.environ | {"LOCAL_KEY": "none", "PYTHONPATH": str(source), "PATH": path},
            capture_output=True,
            text=True,
        )
    assert ran.returncode == 0, ran.stderr
    (saved,) = tmp_path.rglob("traces.jsonl")
    traces = [trace for episode in rows(saved) for trace in episode["traces"]]
    paid = {trace["task"]["data"]["id"]: trace["rewards"]["correct"]["score"] for trace in traces}
    assert paid == dict(zip((pair.id for pair in pairs), (1, 0, 0), strict=True))
