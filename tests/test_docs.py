"""The manual's commands and examples, run with three pairs and with a scripted server in place of every model."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from support.cli import concretize
from support.server import ScriptedServer

import concretize as api
from concretize.cli.main import command_line

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SERVED = re.compile(r"(?:openai|deepseek|gemini|openrouter|ollama)/([\w.-]+)|server/([\w./-]+)@http[\w:/.]+")
# These need local weights or a benchmark's data. Here they are only parsed, and their own tests run them.
ELSEWHERE = ("explain", "diversity", "study", "suite", "train", "accelerate")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(block):
    lines = (line.removeprefix("$ ") for line in block.replace("\\\n", " ").splitlines())
    return [
        shlex.split(line, comments=True)[1:]
        for line in lines
        if line.startswith("concretize ") and "[" not in line
    ]


def parse(words):
    command = command_line()
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("concretize", words)


def small(words):
    if "-n" in words:
        words[words.index("-n") + 1] = "3"
    elif words[0] in ("run", "build", "diagnose"):
        words += ["-n", "3"]
    # A config names servers of its own, which must not be called.
    return words if "--config" in words else [word for word in words if word != "--dry-run"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPU_KEY", "key")
    Path("configs").symlink_to(ROOT / "configs")
    api.build(n=2, output="pairs.jsonl")
    for name in ("template.py", "reply.txt"):
        Path(name).write_text(next(api.generate()).code)
    with ScriptedServer(lambda request: "Final Answer: I do not know.") as server:
        yield server


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem != "gallery"], ids=lambda page: page.stem
)
def test_commands_and_examples_work(page, server):
    for language, block in blocks(page):
        block = SERVED.sub(lambda name: server.model(name[1] or name[2]), block)
        if language == "python" and re.match("import |from ", block):
            Path("example.py").write_text(block)
            runpy.run_path("example.py")
        for words in commands(block):
            parse(words)
            if words[0] in ELSEWHERE or words[:2] == ["export", "verl"]:
                continue
            for run in words[1:] if words[0] == "report" else ():
                if run == "RUN" or run.startswith("runs/"):
                    api.run(server.model(), family="sat", n=2, output=run)
            ran = concretize(*small(words))
            waits, barren = "batch/" in " ".join(words), "--translator" in words
            assert ran.status == (3 if waits else 2 if barren else 0), ran.err
            assert not barren or "nothing is being kept" in ran.err


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
