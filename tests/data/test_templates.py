import json

import pytest
from support import cases
from support.cli import concretize as cli
from support.programs import assertions

import concretize
from concretize import InputError
from concretize.data.templates import read_templates
from concretize.logic.problem import ranges
from concretize.logic.reader import read_code

CNF = "p cnf 3 4\n1 -2 0\n2 0\n-1 2 -3 0\n-1 -3 0\n"
PYTHON = "from z3 import *\ns = Solver()\np, q = Bools('p q')\ns.add(Or(p, q), Not(q))\nprint(s.check())\n"


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return list(read_templates(tmp_path / name))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "c a comment\nc\n\n" + CNF.replace("2 0\n", "2 0 c and another\ncomment\n"),
        "p  cnf  3  4 \n 1\n-2 0 2 0 -1\n2 -3\n0 -1 -3 0",
        CNF + "%\n0\n\n",
        CNF + "0\n",
        CNF.removesuffix(" 0\n"),
        CNF.replace(" 0\n", "\n"),
        "\ufeff" + CNF.replace(" ", "\t").replace("\n", "\r\n") + "\x1a",
        CNF.replace("3 4", "9 2"),
        CNF.replace("3 4", "1 99"),
        CNF.removeprefix("p cnf 3 4\n"),
    ],
)
@pytest.mark.parametrize("name", ["rules.CNF", "rules.txt"])
def test_dimacs_as_people_save_it(read, text, name):
    (template,) = read(name, text)
    assert template == read("rules.cnf", CNF, "utf-16")[0]
    assert (template.family, template.size) == ("custom", "0i3b")
    assert template.solution == {"b1": True, "b2": True, "b3": False}
    assert template.code.splitlines()[3:5] == ["solver.add(Or(b1, Not(b2)))", "solver.add(b2)"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.cnf",
            "p cnf 2 1\n1 2 0\n",
            r"a.cnf: has more than one solution, such as \(b1=False, b2=True\) and \(b1=True, b2=False\)",
        ),
        ("a.cnf", "p cnf 1 2\n1 0\n-1 0\n", "a.cnf: has no solution"),
        ("a.cnf", "p cnf 1 2\n1 0\n0\n", "a.cnf: has no solution"),
        ("a.cnf", "p cnf 2 1\n\n1 x2 0\n", "a.cnf, line 3: cannot be read: 'x2' is not"),
        ("a.cnf", "p wcnf 2 1\n9 1 2 0\n", "a.cnf, line 1"),
        ("a.cnf", "c nothing\n", "no clauses"),
        ("a.cnf", "1 -2 0\n" * 30_000, "more than"),
        ("a.cnf", "1 -2 0\n" * 9_000, "longer than the limit"),
        ("a.py", PYTHON.replace(", Not(q)", ""), "more than one solution"),
        ("a.py", PYTHON + "r = Bool('r')", "add a constraint that settles r"),
        ("a.py", "s = Solver()\ns.add(Int('n') > 0)", "more than one solution"),
        ("a.py", "s = Solver()", "has no variables"),
        ("a.py", PYTHON.replace("Or(p, q)", "p or q"), "a.py, line 4: cannot be read"),
        ("a.jsonl", "\n", "holds no templates"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_logic_is_refused(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_a_program_is_printed_afresh_with_ranges_first(read):
    (template,) = read(
        "my puzzle.py",
        "import z3\ns = z3.Solver()\ng, m, n, k = z3.Ints(['dial', 'notches', 'n', 'k'])\nlit = z3.Bool('lit')\n"
        "s.add(z3.And(lit, n > -1, g + n == 2 + k*m), z3.Or(n == 0, n == 1, n == 2, n == 3), n >= 3)\n"
        "s.add(0 <= g, g <= m - 1, m >= 5, m < 8, k >= 0, 2*g + m == 13)\n",
    )
    assert template.code.splitlines()[5:] == [
        "solver.add(And(notches >= 5, notches <= 7))",
        "solver.add(And(dial >= 0, dial < notches))",
        "solver.add(And(n >= 0, n <= 3))",
        "solver.add(lit)",
        "solver.add((dial + n) % notches == 2)",
        "solver.add(n >= 3)",
        "solver.add(2*dial + notches == 13)",
    ]
    assert template.solution == {"dial": 4, "notches": 5, "n": 3, "lit": True}
    assert template.id.startswith("my-puzzle-")


def test_a_quantified_multiple_is_no_part_of_the_answer(read):
    code = "s = Solver()\nx, k = Ints('x k')\ns.add(x >= 0, x <= 4)\ns.add(Exists([k], x == 3 + 5*k))"
    assert read("a.py", code)[0].solution == {"x": 3}


def test_a_range_with_holes_keeps_them(read):
    (template,) = read("a.py", "s = Solver()\nx = Int('x')\ns.add(Or(x == 1, x == 5), x < 5)")
    assert template.solution == {"x": 1}
    assert template.code.splitlines()[3:5] == [
        "solver.add(And(x >= 1, x <= 5))",
        "solver.add(Or(x == 1, x == 5))",
    ]


def test_names_are_made_safe_and_stay_apart(read):
    names = ["x[0]", "x_0", "if", "And", "solver", "1st", "it's", "__class__", "é", "?", "!"]
    (template,) = read("a.py", f"s = Solver()\ns.add([Bool(name) for name in {names!r}])")
    assert list(template.solution) == [
        "x_0_2",
        "x_0",
        "v_if",
        "v_And",
        "v_solver",
        "v_1st",
        "it_s",
        "v_class",
        "é",
        "v_",
        "v__2",
    ]
    assert len(assertions(template.code)) == len(names)


@pytest.mark.parametrize("case", [c for c in cases("round-trips") if c["faithful"]], ids=lambda c: c["id"])
def test_printing_a_template_afresh_changes_nothing(read, case):
    (template,) = read("a.py", case["code"])
    assert (template.code, template.solution) == (case["code"], case["solution"])
    assert ranges(read_code(template.code)).keys() == {
        n for n, v in case["solution"].items() if type(v) is int
    }


def test_a_folder_is_read_in_order(tmp_path):
    for name, text in {
        "b.py": PYTHON,
        "a.cnf": CNF,
        "more/b.py": PYTHON,
        "notes.md": "#",
        "._b.py": "\0",
        "__init__.py": "",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [template.id.rpartition("-")[0] for template in read_templates(tmp_path)] == ["a", "b", "more-b"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere: cannot be read"):
        list(read_templates(tmp_path / "nowhere"))


ROW = {"id": "t", "family": "custom", "size": "0i2b", "code": PYTHON, "solution": {"p": True, "q": False}}


def test_generated_rows_are_read_as_they_are(read):
    templates = list(concretize.generate(family="abelian", n=3))
    assert read("t.json", "".join(json.dumps(t.row()) + "\n" for t in templates)) == templates


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "t"}, "the id 't' is used twice"),
        ({"code": "s.add("}, "'code', line 1: cannot be read"),
        ({"code": PYTHON.replace(", Not(q)", "")}, "more than one solution"),
        ({"solution": {"p": True, "q": True}}, "says q=True, but the code gives False"),
        ({"solution": {"p": 1, "q": 0}}, "says p=1, but the code gives True"),
        ({"solution": {"p": True}}, "lacks 'q'"),
        ({"solution": {"p": True, "q": False, "r": 1}}, "has 'r'"),
        ({"solution": None}, "correct 'solution'"),
    ],
)
def test_a_bad_row_is_named_after_the_good_ones_are_given(tmp_path, change, message):
    path = tmp_path / "t.jsonl"
    path.write_text(f"{json.dumps(ROW)}\n\n{json.dumps(ROW | {'id': 'u'} | change)}\n")
    templates = read_templates(path)
    assert next(templates).id == "t"
    with pytest.raises(InputError, match=f"t.jsonl, line 3.*{message}"):
        next(templates)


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
