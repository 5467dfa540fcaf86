"""The manual's commands and examples, run with three pairs and with a scripted server in place of every model."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import rows
from support.cli import concretize
from support.server import ScriptedServer, prompt

import concretize as api
from concretize.cli.main import command_line
from concretize.logic.reader import read_code
from concretize.puzzles.parse_story import answer_text, code_text, story_text

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SERVED = re.compile(r"(?:openai|deepseek|gemini|openrouter|ollama)/([\w.-]+)|server/([\w./-]+)@http[\w:/.]+")
# These need local weights or a benchmark's data. Here they are only parsed, and their own tests run them.
ELSEWHERE = ("demo", "explain", "diversity", "study", "suite", "train", "accelerate")


def blocks(text):
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(block):
    lines = (line.removeprefix("$ ") for line in block.replace("\\\n", " ").splitlines())
    return [
        shlex.split(line, comments=True)[1:]
        for line in lines
        if line.startswith("concretize ") and "[" not in line
    ]


def parse(words):
    command = command_line(words[0])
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


class Models:
    """As a translator it spells out the code's place in a list, and as a back-translator it looks that up.

    Its every answer is wrong, so that a solver finds each puzzle hard.
    """

    def __init__(self):
        self.codes = []

    def __call__(self, request):
        text = prompt(request)
        if forms := re.findall(r"^(\w+): <(.*)>$", text.partition("Final Answer:")[2], re.MULTILINE):
            return answer_text({name: False if "True" in form else -1 for name, form in forms})
        if tale := re.search(r"Tale number (\d+)", text):
            return code_text(self.codes[int(tale[1])])
        if code := re.search(r"(?ms)^from z3 import.*^solver\.add\([^\n]*$", text):
            self.codes.append(code[0])
            variables = read_code(code[0]).variables
            definitions = {name: f"Fact number {k}." for k, (_, name) in enumerate(variables)}
            return story_text(f"Tale number {self.codes.index(code[0])}.", definitions)
        return "Final Answer: I do not know."


def perfect_run(output):
    """For the examples of `report`: a run that passes a gate."""
    pairs = [api.Pair(**row) for row in rows(api.build(n=30, output="perfect.jsonl").path)]
    methods = ("formal", "natural")
    replies = {api.prompt(pair, method): answer_text(pair.solution) for pair in pairs for method in methods}
    model = api.Model(name="perfect", function=lambda messages: replies[messages[-1]["content"]])
    api.evaluate(pairs, model, methods=methods, output=output)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPU_KEY", "key")
    Path("configs").symlink_to(ROOT / "configs")
    shutil.copy(ROOT / "tests" / "cases" / "files" / "roster.py", ".")
    api.build(n=2, output="pairs.jsonl")
    for name in ("template.py", "reply.txt"):
        Path(name).write_text(next(api.generate()).code)
    with ScriptedServer(Models()) as server:
        yield server


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem not in ("gallery", "extending")], ids=lambda page: page.stem
)
def test_commands_and_examples_work(page, server):
    for language, block in blocks(page.read_text(encoding="utf-8")):
        block = SERVED.sub(lambda name: server.model(name[1] or name[2]), block)
        if language == "python" and re.match("import |from ", block):
            Path("example.py").write_text(block)
            runpy.run_path("example.py")
        for words in commands(block):
            parse(words)
            assert all(Path(word).exists() for word in words if word.startswith("configs/")), words
            if words[0] in ELSEWHERE or words[:2] == ["export", "verl"]:
                continue
            for run in words[1:] if words[0] == "report" else ():
                if run == "RUN" or run.startswith("runs/"):
                    perfect_run(run)
            ran = concretize(*small(words))
            assert ran.status == (3 if "batch/" in " ".join(words) else 0), (words, ran.err)
            if "--translator" in words and words[0] == "build" and not ran.status:
                pairs = rows(words[words.index("-o") + 1])
                assert [pair["content"][:11] for pair in pairs] == ["Tale number"] * 3


def patch(file, diff):
    text = file.read_text(encoding="utf-8")
    for hunk in diff.split("@@\n"):
        old, new = (
            "".join(f"\n{line[1:]}" for line in hunk.splitlines() if line[0] != other) for other in "+-"
        )
        assert text.count(f"{old}\n") == 1, (file.name, old)
        text = text.replace(f"{old}\n", f"{new}\n")
    file.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("kind", "asked"),
    [
        ("family", "solver.add(Xor(c"),
        ("method", "Restate each rule"),
        ("wording", "Could it be both"),
        ("provider", "Final Answer:"),
        ("benchmark", " times "),
    ],
)
def test_an_extension_works_and_touches_at_most_two_files(kind, asked, server):
    page = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    *edits, (_, script) = blocks(page.split(f"## A {kind}\n")[1].split("\n## ")[0])
    assert 1 <= len(edits) <= 2
    shutil.copytree(ROOT / "src", "src", ignore=shutil.ignore_patterns("demo_models"))
    for language, block in edits:
        name, _, body = block.removeprefix("# ").partition("\n")
        patch(Path(name), body) if language == "diff" else Path(name).write_text(body, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": "src", "ACME_BASE_URL": server.url, "ACME_API_KEY": "key"}
    for words in commands(SERVED.sub(server.model(), script)):
        ran = subprocess.run(
            [sys.executable, "-m", "concretize", *small(words)], env=environment, capture_output=True
        )
        assert ran.returncode == 0, ran.stderr
    assert any(asked in prompt(request) for request in server.requests)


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
