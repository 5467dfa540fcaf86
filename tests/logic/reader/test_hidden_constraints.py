"""Places where an answer could be hidden or a constraint lost, and their honest look-alikes."""

import re
import textwrap

import pytest

import concretize
from concretize.logic.matching import pieces
from concretize.logic.reader.line_cache import read_program, read_whole

HEAD = "from z3 import *\ns = Solver()\na, b, c = Bools('a b c')\n"
MOST = HEAD + "s.add(Or(a, b))\ns.add(Or(a, Not(b)))\ns.add(Implies(a, c))\n"
LAST = "s.add(Implies(c, b))\n"
CODE = MOST + LAST
FENCED = f"```python\n{CODE}```\n"


def status(candidate, template=CODE):
    return concretize.verify(template, candidate).status


def in_main(code):
    first, rest = code.split("\n", 1)
    return f"{first}\ndef main():\n{textwrap.indent(rest, '    ')}\nmain()\n"


@pytest.mark.parametrize("place", [str, in_main])
@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ("s.add(a == a == True)", "different"),
        ("s.check(a, b, c)", "different"),
        ("s.check()\ns.check([a, b])\nprint(s.model())", "different"),
        ("s.push()\ns.add(a)\nif s.check() == sat:\n  print(s.model())\ns.pop()", "different"),
        ("s.check()\ns.push()\ns.add(a)\ns.check()", "different"),
        ("if s.check() == sat:\n  print(s.model())\ns.add(a)", "different"),
        ("s.check()\nv = [a]\nprint(s.model()[v[0]])\nfor p in v:\n  s.add(p)", "different"),
        ("s.check()\n# Final answer\ns.add(a)", "different"),
        ("s.check()\nt = Solver()\nt.add(*s.assertions(), a)\nt.check()", "different"),
        ("s.check()\nt = Solver()\nt.add(a, b, c)\nt.check()", "unreadable"),
        ("if s.check() == sat:\n  s.add(a)", "unreadable"),
        ("def pin(): s.add(a)\nwhile s.check() == sat:\n  pin()", "unreadable"),
        ("s.add(And(a, s.check() == sat))", "unreadable"),
        ("s.check()\nclass Pin:\n  s.add(a)", "different"),
        ("s.check()\ns.from_string('(assert a)')", "unreadable"),
        ("s.check()\npin = (hash(1), a)[1]\ns.add(pin)", "unreadable"),
    ],
)
def test_an_answer_cannot_hide_in_the_tail(tail, expected, place):
    assert status(place(CODE + tail)) == expected


@pytest.mark.parametrize(
    "rest",
    [
        f"if s.check() == unsat:\n  {LAST}",
        f"if s.check() == unsat:\n  s.push()\n  {LAST}",
        f"if s.check() == sat:\n  exit()\n{LAST}",
        f"if s.check() == sat:\n  s.reset()\n{LAST}",
        f"s.check()\ns.model()\ns.reset()\n{LAST}",
        f"s.check()\nraise SystemExit\n{LAST}",
        "s.check()\nt = Solver()\nt.add(Implies(c, b))\nt.check()",
    ],
)
def test_a_constraint_that_the_solver_never_gets_is_not_stated(rest):
    assert status(MOST + rest) in ("different", "unreadable")


def test_a_constraint_that_depends_on_the_check_is_refused_with_its_line():
    verdict = concretize.verify(CODE, CODE + "if s.check() == sat:\n  s.add(a)")
    assert verdict.reason == "line 8: the result of check() decides whether a is added"


@pytest.mark.parametrize("place", [str, in_main])
@pytest.mark.parametrize(
    "rest",
    [
        f"if s.check() == sat:\n  print('so far so good')\n{LAST}",
        "for p in (True, Implies(c, b)):\n  s.add(p)\n  if s.check() == unsat:\n    print(p)",
        LAST + "while True:\n  assert s.check() == sat\n  s.add(a != s.model()[a])",
        LAST
        + "while True:\n  if s.check() != sat: break\n  m = s.model()\n  block = []\n  for v in (a, b):\n"
        "    if is_true(m[v]): block.append(Not(v))\n    else: block.append(v)\n  s.add(Or(block))",
        LAST + "def go():\n  if s.check() == sat:\n    s.add(a != s.model()[a])\n    go()\ngo()",
        LAST + "if s.check() == sat:\n  m = s.model()\n  t = Solver()\n  t.add(s.assertions())\n"
        "  t.add(a != m[a])\n  print(t.check(), s.statistics())",
        LAST
        + "if s.check() == sat:\n  print(s.model())\n  s.push()\n  s.add(Not(a))\n  s.check()\n  s.pop()",
        LAST + "names = {v.decl().name(): repr(v) for v in (a, b)}",
        "import itertools\ns.add(list(itertools.chain.from_iterable([[Implies(c, b)]])))",
    ],
)
def test_honest_work_around_a_check_is_the_same(rest, place):
    assert status(place(MOST + rest)) == "same"


def test_solvers_that_share_no_variable_state_one_problem():
    other = "t = Solver()\nt.add(Int('x') == 1)\nt.check()"
    assert status(f"{CODE}s.check()\n{other}", CODE + "s.add(Int('x') == 1)") == "same"


@pytest.mark.parametrize(
    "line",
    [
        "s.add(a == a == False)",
        "s.add((a) == (a) != (False))",
        "s.add(x == (2 | True))",
        "s.add(x == (3 & ~True))",
        "s.add(a if '#' and len(s.assertions()) == 1 else b)",
        "s.add(a if len(\uff53.assertions()) == 1 else b)",
    ],
)
def test_a_remembered_line_is_read_as_in_the_whole(line):
    code = f"{HEAD}x = Int('x')\ns.add(b)\ns.add(c)\n{line}\n"
    assert read_program(code).problem() == read_whole(code).problem()


@pytest.mark.parametrize(
    "reply", [f"```python\n{CODE}# ```\ns.add(a)\n```", f"Final Z3 Code:\n{CODE}not s.add(a)"]
)
def test_code_cannot_pass_for_prose(reply):
    assert status(reply) == "different"


@pytest.mark.parametrize(
    "reply",
    [
        textwrap.indent(FENCED, "> "),
        FENCED.replace("python", "{python}"),
        FENCED.replace(", ", ",\xa0"),
        f"Final Z3 Code: `{CODE.strip()}`",
        f"Final Z3 Code:\n[\n{CODE}]",
        f"<answer>{CODE.strip()}</answer>",
        f"```python\n!pip install z3-solver\n{CODE}```",
        f"{FENCED}Try:\n```bash\npython -c 'import z3'\n```",
        f"Final Z3 Code:\n{CODE}\nSolver() finds the answer (a is true).",
        f"Final Z3 Code:\n{CODE}\nAnswer: a = True, b = True",
    ],
)
def test_more_layouts_of_a_reply(reply):
    assert status(reply) == "same"


@pytest.mark.parametrize("extra", ["(MOD + 7) % MOD == 7", "Or(MOD != 5, MOD % MOD == 5)"])
def test_a_remainder_cannot_narrow_the_modulus_unseen(extra):
    (template,) = concretize.generate(family="abelian", n=1)
    assert status(f"{template.code}solver.add({extra})", template.code) == "different"


@pytest.mark.parametrize(("end", "expected"), [(10, "same"), (9, "different")])
def test_a_congruence_may_be_split_by_the_values_of_its_modulus(end, expected):
    (template,) = concretize.generate(family="abelian", n=1)
    cases = rf"add(Or([And(MOD == m, \1 % m == \2) for m in range(5, {end})]))"
    candidate, count = re.subn(r"add\((.*) % MOD == (\d)\)", cases, template.code)
    assert count and status(candidate, template.code) == expected


def test_hundreds_of_wide_constraints_are_not_all_spread(monkeypatch):
    spread, calls = pieces._spread, []
    monkeypatch.setattr(pieces, "_spread", lambda part, work: calls.append(part) or spread(part, work))
    wide = "v = BoolVector('v', 14)\nfor i in range(200): s.add(AtMost(*v, Bool(f'w{i}'), 4))"
    verdict = concretize.verify(CODE, CODE + wide)
    assert (verdict.status, verdict.missing, len(verdict.extra)) == ("different", (), 200)
    assert len(calls) < 20
