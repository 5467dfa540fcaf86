"""What several test files share."""

import json
from pathlib import Path


def rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def cases(name):
    return rows(Path(__file__).parent.parent / "cases" / f"{name}.jsonl")
