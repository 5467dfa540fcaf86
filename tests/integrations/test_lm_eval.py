"""An exported folder, run by lm-evaluation-harness itself against a scripted server."""

import shutil

import pytest
from support import rows
from support.cli import concretize
from support.server import Response, ScriptedServer, prompt


def test_lm_eval_runs_an_exported_folder_after_it_has_moved(known, file, tmp_path, monkeypatch):
    evaluator = pytest.importorskip("lm_eval.evaluator")
    from lm_eval.tasks import TaskManager

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "timeout=3600" in concretize("export", "lm-eval", file, "-o", tmp_path / "first").out
    shutil.move(tmp_path / "first", tmp_path / "my tasks")

    def answer(request):
        return Response({"choices": [{"index": 0, "message": {"content": known[prompt(request)]}}]})

    with ScriptedServer(answer) as server:
        results = evaluator.simple_evaluate(
            "local-chat-completions",
            {"model": "scripted", "base_url": f"{server.url}/chat/completions", "timeout": 3600},
            tasks=["concretize"],
            task_manager=TaskManager(include_path=str(tmp_path / "my tasks"), include_defaults=False),
            apply_chat_template=True,
        )["results"]
    scores = {task: (found["acc,none"], found["no_answer,none"]) for task, found in results.items()}
    assert scores == {"concretize_formal": (1, 0), "concretize_natural": (0.5, 0.25)}
    assert {request["max_tokens"] for request in server.requests} == {32768}
    assert not any("\n\n" in (request.get("stop") or []) for request in server.requests)


def test_an_export_replaces_its_own_files_and_no_others(file, tmp_path):
    folder = tmp_path / "tasks"
    assert concretize("export", "lm-eval", file, "-o", folder).status == 0
    (folder / "concretize_abstract.yaml").write_text("mine")
    assert concretize("export", "lm-eval", file, "-o", folder, "--methods", "z3").status == 0
    kept = {"concretize_abstract.yaml", "concretize_hooks.py", "concretize_z3.jsonl", "concretize_z3.yaml"}
    assert {path.name for path in folder.glob("[!.]*")} == kept
    refused = concretize("export", "lm-eval", file, "-o", folder, "--methods", "formal,abstract")
    assert refused.status == 2 and "concretize_abstract.yaml" in refused.err
    assert {path.name for path in folder.iterdir()} == {*kept, ".concretize-export.json"}
    assert [row["id"][:3] for row in rows(folder / "concretize_z3.jsonl")[:2]] == ["sat", "abe"]
