"""What the first release wrote opens and continues with no call, and its seeded output keeps its bytes."""

import hashlib
import json
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from released.commands import COMMANDS, SEEDED
from support import rows
from support.cli import concretize as run

DATA = Path(__file__).parent / "data"
REPLY = ("id", "model", "method", "sample", "reply", "finish_reason", "completion_tokens", "status")


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    attempts = []

    def refuse(_socket, address):
        attempts.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DATA, tmp_path / "data"))


def ran(command):
    offline = ["--retries", "0"] if "server/" in command else []
    outcome = run(*command.split(), *offline)
    assert outcome.status == 0, outcome.err


def assert_same_bytes(*patterns):
    for pattern in patterns:
        files = list(DATA.glob(pattern))
        assert files, pattern
        for file in files:
            assert file.relative_to(DATA).read_bytes() == file.read_bytes(), file.name


def assert_same_journal(name):
    def replies(path):
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as journal:
            return sorted(journal.execute("SELECT key, cap, text FROM replies"))

    assert replies(Path(name)) == replies(DATA / name) != []


def results(folder):
    return [{field: row.get(field) for field in REPLY} for row in rows(folder / "results.jsonl")]


@pytest.mark.parametrize("command", SEEDED)
def test_seeded_output_keeps_its_bytes(command, tmp_path):
    ran(f"{command} -o {tmp_path / 'out.jsonl'}")
    digest = hashlib.sha256((tmp_path / "out.jsonl").read_bytes()).hexdigest()
    assert digest == json.loads((DATA / "digests.json").read_text())[command]


@pytest.mark.parametrize("name", ["generate", "narrator", "random", "translator", "search"])
def test_a_build_continues_with_the_same_pairs(folder, name):
    ran(COMMANDS[name])
    stem = COMMANDS[name].split()[-1].removesuffix(".jsonl")
    assert_same_bytes(f"{stem}*.jsonl")
    if "server/" in COMMANDS[name]:
        assert_same_journal(f"{stem}.journal.sqlite")


@pytest.mark.parametrize("name", ["run", "eval", "diagnose", "suite"])
def test_a_run_opens_and_continues_with_the_same_replies(folder, name):
    ran(f"report {name} -o opened")
    assert Path("opened/report.html").is_file()
    ran(COMMANDS[name])
    assert results(Path(name)) == results(DATA / name)
    assert_same_bytes(f"{name}/{'questions' if name == 'suite' else 'pairs'}.jsonl")
    assert_same_journal(f"{name}/journal.sqlite")


@pytest.mark.parametrize(
    "name", ["translator", "search", "run", "eval", "diagnose", "suite", "harder-answer", "audit-answer"]
)
def test_a_copy_without_its_journal_is_refused_and_left_whole(folder, name):
    for journal in list(Path().rglob("*journal.sqlite")):
        journal.unlink()
    outcome = run(*COMMANDS[name].split())
    assert (outcome.status, "paid for again" in outcome.err) == (2, True)
    assert_same_bytes("**/*.json*")


@pytest.mark.parametrize("kind", ["harder", "audit"])
def test_a_study_continues_with_the_same_answers(folder, kind):
    for name in (f"{kind}-score", kind, f"{kind}-answer", f"{kind}-score"):
        ran(COMMANDS[name])
    assert_same_bytes(f"{kind}/study.json", f"{kind}/answers/*.json")
    assert len(list(Path(kind, "answers").iterdir())) == len(list((DATA / kind / "answers").iterdir()))
    assert_same_journal(f"{kind}/journal.sqlite")


def test_a_training_run_keeps_its_weights_and_can_be_made_longer(folder):
    ran("report warmup abstraction -o opened")
    ran(COMMANDS["warmup"])
    ran(COMMANDS["abstraction"])
    assert_same_bytes("*/*.safetensors", "*/held-out.jsonl", "*/curves.jsonl")
    ran(f"{COMMANDS['abstraction']} --set steps=2")
    first, second = rows("abstraction/curves.jsonl")
    assert [first] == rows(DATA / "abstraction/curves.jsonl") and second["step"] == 2
