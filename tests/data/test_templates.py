import json
from pathlib import Path

import pytest
from support import cases
from support.programs import assertions

import concretize
from concretize import InputError
from concretize.data.templates import read_templates
from concretize.logic.names import telling_names
from concretize.logic.problem import ranges, satisfies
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


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("old.cnf", b"c by Ren\xe9\x85 1 2\rp cnf 3 3\r1 0\r2 0\r3 0\r"),
        ("says.py", b"solve(Bools('a b c'))\nprint('r\xe9solu')"),
        ("old.py", b"# -*- coding: latin-1 -*-\n# by Ren\xe9\n" + b"solve(Bools('a b c'))"),
    ],
)
def test_a_file_with_latin_1_in_a_comment_is_read(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    (template,) = read_templates(tmp_path / name)
    assert list(template.solution.values()) == [True] * 3


@pytest.mark.parametrize(
    "code",
    [
        "solve(Bool('café'))",
        "café = Bool('a')\nsolve(café)",
        "v = {'é': Bool('a'), 'è': Bool('b')}\nsolve(Bool('a'), Bool('b'), Or(v['é'], Not(v['è'])))",
    ],
)
def test_a_name_in_another_encoding_is_refused(read, code):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read("a.py", f"# coding: latin-1\n{code}", "latin-1")


FILES = Path(__file__).parent.parent / "cases" / "files"


@pytest.mark.parametrize(
    ("name", "count", "values"),
    [
        ("colours.py", 1, {"alice": "blue", "bob": "green", "carol": "red"}),
        ("conflict.cnf", 0, {}),
        ("deps.cnf", 1, {"numpy": True, "pandas": True, "pyarrow": False}),
        ("eligibility.py", 1, {"age": 34, "income": 39000, "eligible": True}),
        ("flags.smt2", 1, {"sso": True, "audit": True}),
        ("houses.py", 1, {"zebra": 5, "water": 1}),
        ("roster.py", 2, {"Ana_Mon": False, "Ben_Mon": True}),
    ],
)
def test_a_users_own_files(name, count, values):
    (template,) = read_templates(FILES / name, any_solution=True)
    assert (template.any_solution, template.solution_count) == (True, count)
    assert template.solution.items() >= values.items()
    assert satisfies(read_code(template.code), template.solution) == bool(count)
    if count == 1:
        assert next(read_templates(FILES / name)).solution == template.solution
    else:
        with pytest.raises(InputError, match="pass --any-solution"):
            list(read_templates(FILES / name))


def test_a_fixed_value_is_a_rule_and_not_a_range(read):
    (template,) = read(
        "a.py", "age, ok = Int('age'), Bool('ok')\nsolve(age >= 0, age == 34, ok == (age >= 18))"
    )
    assert not ranges(read_code(template.code))
    assert concretize.verify(template.code, template.code.replace(">= 18", "> 17")).status == "same"
    assert concretize.verify(template.code, template.code.replace(">= 18", ">= 21")).status == "different"


def test_a_fixed_modulus_is_still_a_range(read):
    (template,) = read("a.py", "g, MOD = Ints('g MOD')\nsolve(MOD == 7, g >= 0, g < MOD, 2*g % MOD == 1)")
    assert ranges(read_code(template.code)).keys() == {"g", "MOD"}


@pytest.mark.parametrize(
    ("comments", "names"),
    [
        ("c 1 = numpy\nc 2: pandas\nc 3 -> py-arrow", "numpy pandas py_arrow"),
        ("c var 1 numpy\nc\tvariable 2\tpandas\nc x3 arrow>=2 ", "numpy pandas arrow_2"),
        ("c numpy 1\nc pandas = 2\nc arrow: 3", "numpy pandas arrow"),
        ("c 1 Ana works\nc 2$ Zoé works\nc 3 Ana works", "Ana_works Zoé_works Ana_works_2"),
        ("c 3 variables\nc 2 b1\nc 9 unused", "b1 b1_2 b3"),
        ("c 3 variables, 4 clauses\nc 1 2 0\nc seed 2\nc clause length = 3\nc version 1", "b1 b2 b3"),
        ("c 2 implies 1", "b1 b2 b3"),
    ],
)
def test_dimacs_comments_name_variables(read, comments, names):
    assert list(read("a.cnf", f"{comments}\n{CNF}")[0].solution) == names.split()


def test_a_row_may_have_several_solutions(tmp_path):
    path, row = tmp_path / "t.jsonl", ROW | {"code": PYTHON.replace(", Not(q)", "")}
    path.write_text(json.dumps(row) + "\n" + json.dumps(row | {"id": "u", "solution": None}))
    first, second = read_templates(path, any_solution=True)
    assert (first.solution, first.solution_count) == (ROW["solution"], 3)
    assert any(second.solution.values())
    path.write_text(json.dumps(row | {"any_solution": True, "solution": {"p": False, "q": False}}))
    with pytest.raises(InputError, match="is not a solution"):
        list(read_templates(path))


def test_a_folders_bad_files_are_all_named_and_can_be_skipped(tmp_path):
    rows = f"{json.dumps(ROW | {'code': '('})}\n{json.dumps(ROW)}"
    files = {"a.py": PYTHON, "b.cnf": "1 2 0", "c.jsonl": rows, "d.smt2": "\n(assert (> 0.5 1))"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=r"(?s)--skip-bad.*b\.cnf.*c\.jsonl, line 1.*d\.smt2, line 2.*reals"):
        next(read_templates(tmp_path))
    skipped = []
    assert [template.id[0] for template in read_templates(tmp_path, skip=skipped.append)] == ["a", "t"]
    assert len(skipped) == 3


def test_neutral_names_keep_the_problem():
    (told,), (neutral,) = (read_templates(FILES / "colours.py", neutral_names=n) for n in (False, True))
    assert "alice" in telling_names(read_code(told.code))
    assert not telling_names(read_code(neutral.code))
    old = neutral.original_names
    assert {old[name]: old[value] for name, value in neutral.solution.items()} == told.solution
    assert concretize.verify(told.code, neutral.code, rename=True).status == "same"


@pytest.mark.parametrize("family", ["sat", "int", "abelian", "sat3", "zebra"])
def test_generated_names_are_not_telling(family):
    assert not telling_names(read_code(next(concretize.generate(family)).code))


def test_a_roster_with_wide_counts_is_solved(tmp_path):
    (tmp_path / "month.py").write_text(
        "on = [BoolVector(f'day{d}', 12) for d in range(30)]\ns = Solver()\n"
        "for day in on: s.add(PbEq([(p, 1) for p in day], 4))\n"
        "for person in zip(*on): s.add(Sum([If(p, 1, 0) for p in person]) <= 11)"
    )
    (template,) = read_templates(tmp_path / "month.py", any_solution=True)
    assert sum(template.solution.values()) == 120
    assert satisfies(read_code(template.code), template.solution)


def test_the_manuals_roster_is_read(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "own-logic.md").read_text(encoding="utf-8")
    (tmp_path / "roster.py").write_text(page.split("```")[1].removeprefix("text"))
    assert next(read_templates(tmp_path, any_solution=True)).solution_count == 4
