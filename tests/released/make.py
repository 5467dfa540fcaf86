"""Writes `data` with the first release, against scripted models. It need never be run again.

git worktree add ../released ddf4d06
PYTHONPATH=../released/src:tests python -m released.make
"""

import contextlib
import hashlib
import json
import random
import re
import shutil
from pathlib import Path

from released.commands import COMMANDS, PORT, SEEDED
from support import rows
from support.cli import concretize as run
from support.server import ScriptedServer, completion, prompt

import concretize

DATA = Path(__file__).parent / "data"
TEMPLATES = [template.row() for template in concretize.generate(size="1x3", n=20)]
QUESTIONS = [
    {"question": "A shelf holds 7 jars and another holds 5. How many jars are there?", "answer": "12"},
    {"question": "Nine boats leave a harbour of 20 boats. How many boats remain?", "answer": "11"},
]
SHARED = """pairs = "random.jsonl"
held_out = {n = 2, size = "1x3", seed = 5}
log_to = []
precision = "fp32"
"""
WARMUP = """steps = 2
batch = 2
[architecture]
model_type = "llama"
vocab_size = 300
hidden_size = 8
intermediate_size = 8
num_hidden_layers = 1
num_attention_heads = 2
"""
ABSTRACTION = """model = "warmup"
steps = 1
save_every = 1
batch = 1
rollouts = 2
micro_batch = 2
max_tokens = 4
lora = {rank = 1}
"""
# Every command writes these anew, and they are most of a folder's size.
DERIVED = (".html", ".svg", ".png", ".pdf", ".tex", ".md", ".csv")


def known_pair(text):
    if tale := re.search(r"Tale (\d+)", text):
        return TEMPLATES[int(tale[1])]
    pairs = [*TEMPLATES, *rows("narrated.jsonl")]
    return next((pair for pair in pairs if pair["code"] in text or pair.get("content", "\0") in text), None)


def solve(text, rng):
    """Right on code, often wrong on a story, and sometimes cut off."""
    pair = known_pair(text)
    if pair is None and "A1" not in text:
        return "The answer is 12."
    solution = dict(pair["solution"]) if pair else {f"A{i}": rng.random() < 0.5 for i in (1, 2, 3)}
    if (
        pair
        and pair["code"] not in text
        and ("at dusk" in text or ("Tale" not in text and rng.random() < 0.5))
    ):
        name = next(name for name, value in solution.items() if isinstance(value, bool))
        solution[name] = not solution[name]
    if "Tale" not in text and rng.random() < 0.08:
        return completion("Suppose that", "length")
    code = f"Final Z3 Code:\n{(pair or TEMPLATES[0])['code']}\n\n" if "Final Z3 Code" in text else ""
    return code + "Final Answer:\n" + "\n".join(f"{name}: {value}" for name, value in solution.items())


def answer(request):
    text, rng = prompt(request), random.Random(request["seed"])
    if request["model"] == "solver":
        return solve(text, rng)
    if request["model"] == "reader":
        return f"Final Z3 Code:\n{known_pair(text)['code']}"
    if request["model"] == "writer":
        story = f"Tale {TEMPLATES.index(known_pair(text))}, told at {rng.choice(['dawn', 'dusk'])}."
        definitions = "A1: The sun is out.\nA2: It is foggy.\nA3: The pond is frozen."
        return f"Natural Language Content:\n{story}\n\nDefinitions:\n{definitions}"
    if "## To decide" in text:
        return (
            f"Harder: A\nGrammar: pass\nClarity: {rng.choice(['pass', 'fail'])}\nCues: pass\nOverall: valid"
        )
    return "Verdict: misunderstood"


def ran(command):
    outcome = run(*command.split())
    assert outcome.status == 0, (command, outcome.err)


def tidy():
    """An adapter names its base by its whole path. Make that relative, and check that no other path is left."""
    here = f"{Path.cwd()}/".encode()
    for file in [file for file in Path().rglob("*") if file.is_file()]:
        if file.suffix in DERIVED or file.name.endswith(".lock"):
            file.unlink()
            continue
        if file.suffix == ".json":
            file.write_bytes(file.read_bytes().replace(here, b""))
        assert here not in file.read_bytes(), file


def main():
    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    server = ScriptedServer(answer)
    server.port = PORT
    with contextlib.chdir(DATA), server:
        Path("questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in QUESTIONS))
        Path("warmup.toml").write_text(SHARED + WARMUP)
        Path("abstraction.toml").write_text(SHARED + ABSTRACTION)
        for command in COMMANDS.values():
            ran(command)
        digests = {}
        for command in SEEDED:
            ran(f"{command} -o seeded/out.jsonl")
            digests[command] = hashlib.sha256(Path("seeded/out.jsonl").read_bytes()).hexdigest()
            shutil.rmtree("seeded")
        Path("digests.json").write_text(json.dumps(digests, indent=1) + "\n")
        tidy()


if __name__ == "__main__":
    main()
