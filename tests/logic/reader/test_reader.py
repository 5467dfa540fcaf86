import collections
import json
import warnings

import pytest
from support.bombs import BOMBS
from support.programs import HEAD, assertions, equivalent

from concretize.logic.printer import show, to_code
from concretize.logic.reader import Unreadable, read_code, read_reply

CODE = HEAD + "solver.add(Or(a, b))\nsolver.add(x < y)\n"
WANTED = ["Or(a, b)", "x < y"]


def shown(problem):
    return [show(term) for term in problem.constraints]


@pytest.mark.parametrize(
    "code",
    [
        "import math, time, sys\nfrom collections import defaultdict\n" + CODE,
        "import sys\n" + CODE + "if solver.check() != sat:\n    sys.exit(1)\nprint(solver.model())",
        "import sys\n" + CODE + "sys.exit()\nsolver.add(a)",
    ],
)
def test_an_import_that_states_no_constraint_changes_nothing(code):
    assert shown(read_code(code)) == WANTED


# Each is run by real Z3 too, and leaves its solver in `solver`.
PROGRAMS = [
    HEAD + "solver.add(ToReal(x) + y == RealVal(5), x < RealVal(3.0))\nhalf = RealVal(0.5)",
    HEAD + "from collections import *\nn = Counter('aab')\nsolver.add(x == n['a'] + n['z'], y == len(n))",
    HEAD
    + "from collections import *\nR = namedtuple('R', 'v, n')\nr = R(x, n=2)\nsolver.add(r.v == r.n + r[1])",
    HEAD + "from itertools import *\nv = iter([a, b, c])\nsolver.add(Or(*islice(v, 2)), next(v))",
    HEAD + "import operator\nsolver.add(*map(operator.itemgetter(1), [(a, b), (b, c)]))",
    HEAD + "k: solver.add(a) = 1\ndef f(p: solver.add(b), *q: solver.add(x > 0)) -> solver.add(c): pass",
    HEAD + "import itertools\nsolver.add(list(itertools.accumulate([x, y, 2]))[-1] == 7)",
    HEAD + "from itertools import *\nsolver.add(*starmap(Implies, zip_longest([a, b], [c], fillvalue=a)))",
    HEAD + "import math\nsolver.add(math.prod([x, 2]) == math.sqrt(16) + math.isqrt(5))",
    HEAD + "f = Function('f', IntSort(), IntSort())\nunused = f(1) > Real('r') / 2\nsolver.add(a)",
    "import z3\nsolver = z3.Solver()\nsolver.add(z3.Not(z3.Bool('p')))",
    "import z3 as smt\nsolver = smt.SolverFor('QF_LIA')\nsolver.add(smt.Int('n') > 1)",
    "from z3 import Solver as S, Bool, Real, Not as no\nsolver = S()\nsolver.add(no(Bool('p')))",
    "import z3\nfrom z3 import Or\nsolver = z3.Optimize()\nsolver.add(Or(z3.Bools(['p', 'q'])))",
    *(
        HEAD + body
        for body in [
            "v = IntVector('v', 3)\nw = BoolVector('w', 2)\nsolver.add(Distinct(v), Xor(*w))",
            "p, q = Consts('p q', BoolSort())\nsolver.add(p != q, Const('n', IntSort()) == IntVal(2))",
            "v = {f'{r}{i}': Bool(f'{r}{i}') for r in 'AB' for i in range(1, 3)}\nsolver.add(Or(v['A1'], v['B2']))",
            "g = [[Int('g_%d_%s' % (i, j)) for j in range(2)] for i in range(2)]\nsolver.add(g[0][1] < g[-1][0])",
            "v = [Int('{}{n:02d}'.format(chr(ord('A') + i), n=i)) for i in range(2)]\nsolver.add(v[0] > v[1])",
            "for i, (p, q) in enumerate(zip([a, b], [b, c]), start=1):\n    solver.add(Implies(p, x == i), q)",
            "for i in range(6):\n    if i % 2: continue\n    elif i > 3: break\n    solver.add(x != i)\nelse:\n"
            "    solver.add(a)",
            "i = 0\nwhile i < 3:\n    solver += x != i\n    i += 1",
            "def forbid(*ps, into=solver):\n    '''Never all.'''\n    into.add(Not(And(*ps)))\nforbid(a, b)\n"
            "forbid(c, into=solver)",
            "def lit(p, value: bool = True) -> object:\n    return p if value else Not(p)\n"
            "solver.add(lit(a), lit(b, value=False))",
            "within = lambda v, lo, hi: And(lo <= v, v <= hi)\n"
            "solver.add(list(map(lambda v: within(v, 0, 2), (x, y))))",
            "def main():\n    global solver\n    solver = Solver()\n    solver.add(a)\nif __name__ == '__main__':\n"
            "    main()",
            "def outer():\n    n = 0\n    def bump():\n        nonlocal n\n        n += 1\n    bump(); bump()\n"
            "    return n\nsolver.add(x == outer())",
            "from itertools import combinations, product\nfor p, q in combinations([a, b, c], 2): solver.add(Or(p, q))",
            "import itertools, functools\n"
            "solver.add(functools.reduce(Xor, [a, b, c]), *[x != i + j for i, j in itertools.product([1, 5], "
            "repeat=2)])",
            "rules = []\nrules.append(a)\nrules.extend([b, c])\nrules += [x > 0]\nrules.pop(0)\n"
            "solver.add(rules[::-1])",
            "first, *rest = x, y, z\nsolver.append(first == sum(rest), Product(rest) == 4, x**2 == 4, abs(y) == 1)",
            "d = dict(a=a)\nd['b'] = b\nd.update({'c': c})\nfor name, p in sorted(d.items(), key=lambda kv: kv[0]):\n"
            "    if name not in {'b'}: solver.add(p)",
            "cost = {x: 2, y: 3}\nsolver.add(Sum(cost[v] * v for v in cost) == 7)",
            "for pair in 'a-b,b-c'.split(','):\n    solver.add(Or([Bool(n.strip()) for n in pair.split('-')]))",
            "solver.add(a)\nsolver.push()\nsolver.add(b)\nsolver.pop()\nsolver.add(c)",
            "solver.add(a)\nsolver.reset()\nsolver.set('timeout', 10000)\nsolver.add(c)",
            "other = Solver()\nother.add(a, b)\nsolver.add(c)\nsolver.check()",
            "solver.add(a)\nprint(solver.check())\nsolver.add(b)",
            "solver.add(x == 1 or y == 1, x % -3 == -7 % 3, x / 2 == -7 // 2, a + b == 1, x == True)",
            "solver.add(IntVal(-7) / 2 == x, IntVal(7) % -2 == y, -IntVal(3) / 2 == z, Distinct(IntVal(1), 2))",
            "try:\n    solver.add(a)\nexcept Exception:\n    solver.add(b)\nfinally:\n    solver.add(c)",
            "open = Bool('open')\ninput: object = Bool('input')\nsolver.add(open != input)",
        ]
    ),
]


@pytest.mark.parametrize("code", PROGRAMS)
def test_a_program_means_what_it_does_under_z3(code):
    ours = assertions(to_code(read_code(code)))
    assert ours
    assert equivalent(assertions(code), ours)


def test_a_variable_is_known_by_its_z3_name():
    problem = read_code("s = Solver()\nA1, B1 = Bools('B1 A1')\ns.add(Implies(A1, Bool('A1')))")
    assert shown(problem) == ["Implies(B1, A1)"]


TAILS = [
    "if solver.check() == sat:\n    m = solver.model()\n    print({d.name(): m[d] for d in m.decls()})\nelse:\n"
    "    exit(1)",
    "print(solver.check())\nprint(solver.model())",
    "result = solver.check()\nprint(f'{result}')\nassert result == sat\nm = solver.model()\nprint(m[x].as_long() + 1)",
    "while solver.check() == sat:\n    m = solver.model()\n    solver.add(Or([v != m[v] for v in (a, b)]))",
    "solver.check()\nm = solver.model()\nsolver.add(Or(a != m[a], x != m.evaluate(x)))\nprint(solver.check())",
    "solver.check()\nm = solver.model()\nblock = []\nfor d in m:\n    block.append(d() != m[d])\nsolver.add(Or(block))",
    "solver.check()\nsolver.push()\nsolver.add(Not(a))\nprint(solver.check())\nsolver.pop()",
    "solver.check()\nfor p in (a, b):\n    solver.push()\n    solver.add(p)\n    if solver.check() == sat: print(p)\n"
    "    solver.pop()",
    "for p in (a, b):\n    solver.push()\n    solver.add(p)\n    if solver.check() == sat: print(p)\n    solver.pop()",
    "solver.check()\nother = Solver()\nother.add(solver.assertions())\nother.check()",
    "import json\nif solver.check() != unsat: print(json.dumps(str(solver.model())))",
    "solver.check()\nprint(solver.model())\nprint(solver.check(c))",
    "spare = Solver()",
]


@pytest.mark.parametrize("tail", TAILS)
def test_the_tail_is_ignored(tail):
    assert shown(read_code(CODE + tail)) == WANTED
    body = "".join(f"    {line}\n" for line in (CODE + tail).splitlines()[1:])
    assert shown(read_code(f"from z3 import *\ndef main():\n{body}main()")) == WANTED


def test_constraints_that_are_pushed_checked_and_popped_still_count():
    assert shown(read_code(HEAD + "solver.push()\nsolver.add(a)\nsolver.check()\nsolver.pop()")) == ["a"]
    assert shown(read_code("solve(Bool('a'), Int('x') > 1)")) == ["a", "x > 1"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("solver.add(a and b)", "no truth value"),
        ("solver.add(0 <= x <= 2)", "no truth value"),
        ("solver.add(x in range(3))", "Python's test"),
        ("solver.add(And(a, x))", "expects a Boolean"),
        ("solver.add(a == 1)", "expects a Boolean"),
        ("solver.add([a], [b])", "expects a Boolean"),
        ("solver.add(x // 2 == 1)", "'//' is not available"),
        ("solver.add(x == 0.5)", "reals are not supported"),
        ("solver.add(Implies(a))", "Implies() is called with the wrong arguments"),
        ("solver.add(d)", "'d' is not defined"),
        ("solver.add(Int('a') > 0)", "both as a Bool and as an Int"),
        ("solver.add(ForAll([x], x > 0))", "write a loop"),
        ("solver.add(Exists([x], x > y))", "only as a congruence"),
        ("solver.add([a, b][x])", "cannot be indexed by a Z3 expression"),
        ("solver.add([a][1])", "IndexError"),
        ("solver.maximize(x)", "objectives are not supported"),
        ("solver.pop()", "no push()"),
        ("solver.model()", "before check()"),
        ("p, q = Bools('p q r')", "3 values cannot be unpacked into 2 names"),
        ("with solver: pass", "With"),
        ("return a", "outside a function"),
        ("  solver.add(a)", "not valid Python"),
        ("import os; os.getcwd()", "os.getcwd is outside"),
        ("import sys; sys.modules", "sys.modules is outside"),
        ("import math; solver.add(x < math.pi)", "math.pi is outside"),
        ("from . import z3", "importing"),
        ("from .z3 import And", "importing"),
        ("__import__('os')", "'__import__'"),
        ("eval('1')", "'eval'"),
        ("solver.__class__", "'.__class__'"),
        ("solver.stated", "'.stated' of a solver"),
        ("a.term", "'.term' of a Z3 Boolean"),
        ("And.run", "'.run'"),
        ("'{0.term}'.format(a)", "ValueError"),
        ("'{0[0]}'.format([a])", "ValueError"),
        ("print(solver.check()); exec('1')", "'exec'"),
        ("print(solver.check()); solver.add(a and b)", "no truth value"),
        ("print(solver.check()); solver.add(d)", "'d' is not defined"),
    ],
)
def test_a_refusal_has_its_line_and_reason(line, reason):
    with pytest.raises(Unreadable) as refusal:
        read_code(f"{CODE}{line}\n")
    assert refusal.value.line == 7
    assert reason in refusal.value.reason


def test_a_constraint_in_a_loop_after_a_check_is_not_skipped_when_it_is_broken():
    with pytest.raises(Unreadable, match="no truth value"):
        read_code(CODE + "solver.check()\nfor p in (a, b):\n    solver.add(not p)")


def test_a_remembered_line_means_what_its_own_declarations_say():
    line = "s.add(Or(p, n - 1 == 2))"
    assert shown(read_code(f"s = Solver()\np, n = Bool('p'), Int('n')\n{line}")) == ["Or(p, n - 1 == 2)"]
    assert shown(read_code(f"s = Solver()\np, n = Bool('q'), 3\n{line}")) == ["Or(q, BoolVal(True))"]
    with pytest.raises(Unreadable):
        read_code(f"s = Solver()\np, n = Int('p'), Int('n')\n{line}")


def test_z3s_names_need_their_import_once_there_is_one():
    with pytest.raises(Unreadable, match="line 3: 'Not' is not defined"):
        read_code("from z3 import Solver, Bool\ns = Solver()\ns.add(Not(Bool('p')))")


def test_nothing_is_run_or_printed(tmp_path, capsys):
    mark = tmp_path / "mark"
    for line in (f"open({str(mark)!r}, 'w')", f"import pathlib\npathlib.Path({str(mark)!r}).touch()"):
        with pytest.raises(Unreadable):
            read_code(CODE + line)
    with warnings.catch_warnings(action="error"):
        assert shown(read_code(CODE + "print('\\d', 1if 1else 2)")) == WANTED
    assert not mark.exists()
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_unreadable(name):
    with pytest.raises(Unreadable) as refusal:
        read_reply(HEAD + BOMBS[name])
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 300


DRAFT = HEAD + "solver.add(c)\n"
INDENTED = "".join(f"    {line}\n" for line in CODE.splitlines())
ANSWERS = "a: True\nb: False\nx: 1\n"
REPLIES = [
    CODE.replace("\n", "\r\n"),
    "\ufeff" + CODE,
    INDENTED,
    f"Here's the code (it isn't long).\n\n{CODE}\nThat's all, and it's 100% right.",
    f"Here is the code:\n\n{INDENTED}\nDone.",
    f"{HEAD}\nThe first rule is a choice:\nsolver.add(Or(a, b))\n\n**Rule 2** orders them.\nsolver.add(x < y)",
    f"{CODE}\nx = 1, y = 2",
    f"{CODE}\nDone",
    f"{CODE}\nThe solution:\na = true\nx = 1",
    f"{CODE}\nsat\n[a = True, x = 1]",
    f"{CODE}\n(Note: `solver.add(c)` isn't needed.)\n- a is True\n1. x = 1",
    f"```\n{CODE}```",
    f"~~~python\n{CODE}~~~",
    f"Code: ```python\n{CODE.strip()}``` and that's it.",
    f"```python\n{CODE}",
    f"1. The code:\n    ```python\n{INDENTED}    ```",
    f"<code>\n{CODE}</code>",
    f"<answer>\n{CODE}</answer>",
    f"<think>\n```python\n{DRAFT}```\n</think>\n{CODE}",
    f"Final Z3 Code:\n{DRAFT}</think>\n```python\n{CODE}```",
    f"```python\n{DRAFT}```\nNo, that's wrong.\n```python\n{CODE}```",
    f"```python\n{DRAFT}```\nFinal Z3 Code:\n{CODE}",
    f"Final Z3 Code:\n{DRAFT}\nWait.\n\nFinal Z3 Code:\n{CODE}",
    f"```python\n{HEAD}```\nNow the rules.\n```python\nsolver.add(Or(a, b))\n```\n```\nsolver.add(x < y)\n```",
    "```python\nfrom z3 import *\n```\n```python\na, b = Bools('a b')\nx, y = Ints('x y')\n```\n```python\n"
    "s = Solver()\ns.add(Or(a, b), x < y)\n```",
    f"```python\n{HEAD}```\nFinal Z3 Code:\n```python\nsolver.add(Or(a, b))\nsolver.add(x < y)\n```",
    f"```bash\npip install z3-solver\n```\n```python\n{CODE}```\nIt prints\n```\n[a = True (or not)]\n```",
    f"```python\n{CODE}print(solver.check())\n```\nFor another, add\n```python\nsolver.add(Not(a))\n```",
    f"Final Z3 Code: {CODE}",
    f"So here it is. Final Z3 Code:\n{CODE}",
    f"Final Z3 Code:\n{CODE}\nThat is my Final Z3 Code: it has two rules.",
    f"Final Z3 Code:\n{CODE}\nFinal Answer:\n{ANSWERS}",
    f"Final Z3 Code:\n{CODE}Final Answer: a: True, b: False",
    f"{CODE}\nFinal Answer:\na = true\nx = 1 (the only one)",
    f"**Final Z3 Code:**\n```python\n{CODE}```\n**Final Answer:**\n```\n{ANSWERS}```",
    f"**Final Z3 Code**:\n{CODE}\n**Final Answer**:\n{ANSWERS}",
    f"### final z3 code\n{CODE}\n### Final Answer\n{ANSWERS}",
    f"```\nFinal Z3 Code:\n{CODE}\nFinal Answer:\n{ANSWERS}```",
    f"Final Answer:\n{ANSWERS}\nFinal Z3 Code:\n{CODE}",
    f"Final Answer:\n```python\n{CODE}```",
    f"```python\n{HEAD}solver.add(Or(a, b))\n# Final answer: see below\nsolver.add(x < y)\n```",
    f"{HEAD}solver.add(Or(a, b))\n# Final answer\nsolver.add(x < y)",
    f"{HEAD}solver.add(Or(a, b))  # Final Z3 Code: done\nsolver.add(x < y)",
    f"{HEAD}final_answer: list = [Or(a, b), x < y]\nsolver.add(final_answer)",
    f"Sure.\n{HEAD}solver.add(\nOr(a,\nb),  # it's (one\nx < y)\n'''\nA note\n'''\nThanks!",
]


@pytest.mark.parametrize("reply", REPLIES)
def test_the_final_code_is_found_in_a_reply(reply):
    assert shown(read_reply(reply)) == WANTED


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot do this (sorry).",
        f"Final Answer:\n{ANSWERS}",
        f"<think>{CODE}",
        f"<think>{CODE}</think>Final Answer:\n{ANSWERS}",
        f"```python\n{CODE}```\nBetter:\n```python\n{CODE}solver.add(Or(a,",
        f"```python\n{CODE}```\nFinal Z3 Code:\n```python\nfrom z3 import *\na, b = Bools('a",
        f"Final Z3 Code:\n{HEAD}solver.add(a b)\nsolver.add(c)",
        f"Final Z3 Code:\n{CODE}solver.add(a or b",
        f"Final Z3 Code:\n{CODE}for p in [a, b]\n    solver.add(p)",
        f"Final Z3 Code:\n{CODE}while True:\n    pass",
        f"Final Z3 Code:\nimport os\nos.getcwd()\n{CODE}",
        f"```python\n{CODE}this is not code\n```",
    ],
)
def test_a_reply_without_sound_final_code_is_unreadable(reply):
    with pytest.raises(Unreadable):
        read_reply(reply)


def test_lines_are_counted_from_the_start_of_the_reply():
    with pytest.raises(Unreadable, match="line 12: 'd' is not defined"):
        read_reply(f"<think>\nhm\n</think>\nFinal Z3 Code:\n```python\n{CODE}solver.add(d)\n```")


def test_the_public_programs_are_read_as_the_docs_say(public_data):
    outcomes = collections.Counter()
    for line in (public_data / "z3-programs" / "programs.jsonl").read_text().splitlines():
        try:
            outcomes["read"] += bool(read_code(json.loads(line)["code"]).constraints)
        except Unreadable as error:
            kinds = {
                "objectives": "objective",
                "reals": "sort",
                "arrays": "sort",
                "check() decides": "branch",
            }
            outcomes[next((kind for mark, kind in kinds.items() if mark in error.reason), "broken")] += 1
    assert outcomes == {"read": 43, "objective": 17, "sort": 2, "branch": 1, "broken": 9}


def test_names_from_an_alphabet_in_a_titled_fence_are_read():
    reply = (
        'Final Z3 Code:\n```python title="puzzle.py"\nimport random\nimport numpy as np\nimport string\n'
        "from z3 import *\ns = Solver()\ns.add(Or([Bool(f'{row}1') for row in string.ascii_uppercase[:2]]))\n```"
    )
    assert read_reply(reply).constraints == (("or", ("bool", "A1"), ("bool", "B1")),)
