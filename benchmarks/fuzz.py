"""Fuzzes the reader of model-written code with atheris, which is installed apart.

    python benchmarks/fuzz.py runs/corpus -max_total_time=1200

A finding is an exception other than `Unreadable`, or code that reads differently line by line and whole. The
corpus starts from the reader's own tests. Further arguments are libFuzzer's.
"""

import contextlib
import random
import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["concretize.logic.reader"]):
    from concretize.logic.reader import Unreadable, line_cache, read_reply

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "logic" / "reader"))
from test_reader import CODE, PROGRAMS

SEEDS = [*PROGRAMS, f"<think>so</think>\nFinal Z3 Code:\n```python\n{CODE}```\nThat is all."]
TOKEN = re.compile(r"\w+|\s+|.")
TOKENS = sorted({token for seed in SEEDS for token in TOKEN.findall(seed)})
LINES = sorted({line for seed in SEEDS for line in seed.splitlines(keepends=True)})


def mutate(data, longest, seed):
    """Mostly by whole tokens and lines, since changed bytes seldom leave valid Python."""
    rng, text = random.Random(seed), data.decode(errors="ignore")
    if rng.random() < 0.2:
        return atheris.Mutate(data, longest)
    parts, spare = (TOKEN.findall(text), TOKENS) if rng.random() < 0.7 else (text.splitlines(True), LINES)
    place = rng.randint(0, len(parts))
    parts[place : place + rng.randint(0, 1)] = rng.sample(spare, rng.choice([0, 1, 1, 1]))
    return "".join(parts).encode()[:longest]


def outcome(read, code):
    try:
        return read(code).problem()
    except Unreadable:
        return None


def check(data):
    text = data.decode(errors="ignore")
    with contextlib.suppress(Unreadable):
        read_reply(text)
    code = text.replace("\r", "").replace("\ufeff", "")
    if outcome(line_cache.read_program, code) != outcome(line_cache.read_whole, code):
        raise RuntimeError(f"reads differently line by line and whole:\n{code}")


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, program in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_text(program)
    atheris.Setup([*sys.argv, "-max_len=700", f"-artifact_prefix={corpus}-"], check, custom_mutator=mutate)
    atheris.Fuzz()
