import json

import pytest
from support.cli import concretize as cli

PYTHON = "from z3 import *\ns = Solver()\np, q = Bools('p q')\ns.add(Or(p, q), Not(q))\nprint(s.check())\n"
ROW = {"id": "t", "family": "custom", "size": "0i2b", "code": PYTHON, "solution": {"p": True, "q": False}}


@pytest.fixture
def verify(tmp_path):
    def verify(template, candidate, *options):
        (tmp_path / "template.py").write_text(template)
        (tmp_path / "reply.txt").write_text(candidate)
        return cli("verify", tmp_path / "template.py", tmp_path / "reply.txt", *options)

    return verify


def test_the_command_prints_its_verdict_and_exits_by_it(verify, monkeypatch):
    same = verify(PYTHON, f"Final Z3 Code:\n```python\n{PYTHON}```")
    assert (same.status, same.out) == (0, "same\n")
    swapped = PYTHON.replace("Not(q)", "Not(p)")
    different = verify(PYTHON, swapped)
    assert different.status == 1
    assert different.out.splitlines()[1:] == ["  missing: solver.add(Not(q))", "  extra: solver.add(Not(p))"]
    renamed = verify(PYTHON, swapped, "--rename")
    assert (renamed.status, renamed.out) == (0, "same\n  p -> q\n  q -> p\n")
    assert (
        verify(
            PYTHON, PYTHON.replace("Or(p, q), Not(q)", "And(Or(p, q), Not(q))"), "--match", "strict"
        ).status
        == 1
    )
    monkeypatch.setattr("concretize.logic.work.MAX_WORK", 1)
    assert verify(PYTHON, swapped).status == 3


def test_the_command_names_the_file_that_is_unreadable(verify):
    for files, name in (
        ((PYTHON, "s = Solver(); s.add(p)"), "reply.txt"),
        (("s = Solver(); s.add(p)", PYTHON), "template.py"),
    ):
        ran = verify(*files)
        assert ran.status == 2
        assert name in ran.err
        assert "line 1: 'p' is not defined" in ran.err
        assert len(ran.err.splitlines()) == 1


def test_the_command_takes_one_row_as_its_template(tmp_path):
    (tmp_path / "reply.py").write_text(PYTHON)
    for rows, status in (([ROW], 0), ([ROW, ROW | {"id": "u"}], 2)):
        (tmp_path / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        assert cli("verify", tmp_path / "t.jsonl", tmp_path / "reply.py").status == status


@pytest.mark.parametrize(
    "rules", ["p cnf 2 1\n-1 2 0\n", "(declare-const b1 Bool)(declare-const b2 Bool)(assert (=> b1 b2))"]
)
def test_the_command_knows_a_format_by_how_it_starts(tmp_path, rules):
    (tmp_path / "rules.txt").write_text(rules)
    (tmp_path / "reply.py").write_text("solve(Implies(*Bools('b1 b2')))")
    assert cli("verify", tmp_path / "rules.txt", tmp_path / "reply.py").out == "same\n"


@pytest.mark.parametrize(("name", "verdict"), [("mine.smt2", "same\n"), ("reply.txt", "unreadable\n")])
def test_a_candidate_is_read_as_smtlib_only_by_its_name(tmp_path, name, verdict):
    (tmp_path / "rules.cnf").write_text("p cnf 2 1\n-1 2 0\n")
    (tmp_path / name).write_text("(declare-const b1 Bool)(declare-const b2 Bool)(assert (=> b1 b2))")
    assert cli("verify", tmp_path / "rules.cnf", tmp_path / name).out == verdict
