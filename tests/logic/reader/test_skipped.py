"""A statement is skipped only if it cannot add a constraint, and faithful code is read however it is dressed."""

import pytest

import concretize
from concretize.logic.reader import Unreadable, read_code

HEAD = "from z3 import *\ns = Solver()\na, b, c = Bools('a b c')\nx = Int('x')\n"
RULES = "s.add(Or(a, b))\ns.add(Implies(a, c))\ns.add(x >= 0, x <= 9)\n"
CODE = HEAD + RULES + "s.add(x + 1 == 6)\n"
ASKED = "import shelve\nprint(s.check(), 1)\nm = s.model()\n"
UNKNOWN = "shelve.rule(a)"


def status(candidate):
    return concretize.verify(CODE, candidate).status


@pytest.mark.parametrize(
    "tail",
    [
        f"add = s.add\nadd({UNKNOWN})",
        f"def need(rule): s.add(rule)\nneed({UNKNOWN})",
        f"def need(rule): s.add(rule)\ndef outer(rule): need(rule)\nouter({UNKNOWN})",
        f"def need(rule, put=s.append): put(rule)\nneed({UNKNOWN})",
        f"def need(solver, rule): solver += rule\nneed(s, {UNKNOWN})",
        f"table = {{'go': [s.add]}}\ntable['go'][0]({UNKNOWN})",
        f"def adder(): return s.add\nadder()({UNKNOWN})",
        f"from functools import partial\npin = partial(s.add, a)\npin({UNKNOWN})",
        "from functools import cache\nimport dataclasses\n@dataclasses.dataclass\ndef pin(): s.add(a)\npin()",
        "class Rules:\n  def pin(self): s.append(a)\nRules().pin()",
        "shelve.apply(s.append, a)",
        "import json\njson.dumps([a], default=s.append)",
        "shelve.fill(s)",
        "[shelve.fill(s) for s in [s]]",
        "shelve.call(lambda s=s: s.append(a))",
        "import typing\ntyping.cast(Solver, s).append(a)",
        "import copy\nt = copy.copy(s)\nt.append(a)\nt.check()",
        "import collections\ncollections.deque([s]).pop().append(a)",
        f"s += {UNKNOWN}",
        f"globals()['s'].append({UNKNOWN})",
        "vars()['s'].append(a)",
        f"rules = []\nrules.append({UNKNOWN})\ns.add(rules)",
        f"rules = []\nsame = rules\nrules.append({UNKNOWN})\ns.add(same)",
        f"rules = []\ndef note(rule): rules.append(rule)\nnote({UNKNOWN})\nfor rule in rules: s.add(rule)",
        f"def rule(): return {UNKNOWN}\ns.add(rule())",
        f"try:\n  {UNKNOWN}\nexcept Exception:\n  s.add(a)",
        "print(m[a], s.add(a))",
        "s.add(a, b != m[b])",
        "def pin(value): s.add(a)\npin(m[a])",
        "m[a] and s.add(a)",
        "[s.add(a) for d in m]",
        "s.add(a) if s.check() == sat else None",
        "rule = True\nif s.check() == sat:\n  rule = a\ns.add(rule)",
        "rules = []\nif s.check() == sat:\n  rules.append(a)\ns.add(rules)",
        f"solve({UNKNOWN})",
        "s.assert_and_track(Or(a, b), 'c')",
        "s.assert_and_track(Or(a, b), 'p')\ns.add(Not(Bool('p')))",
    ],
)
def test_what_might_add_a_constraint_is_never_skipped(tail):
    assert status(CODE + ASKED + tail) in ("different", "unreadable")


@pytest.mark.parametrize(
    "tail",
    [
        "print(s, s.statistics(), f'{s}', shelve.stamp())",
        "def show(solver): return shelve.table(solver.model())\nprint(show(s))",
        "for name in 'abc': print(name, m[globals()[name]])",
        "def block(rule): s.add(Not(rule))\nblock(And([v == m[v] for v in (a, b)]))",
        "s += a != m[a]",
        "rows = [shelve.row(s) for s in 'abc']\nrows.sort(key=lambda s: s.name)",
        "seen = set()\nseen.add(str(m[a]))\ns.add(Or([v != m[v] for v in (a, b)]))",
        "if s.check(Not(m[a])) == unsat: print('unique')",
        "try:\n  print(m[a])\nexcept Exception as error:\n  print(error)",
        "s.push()\nif s.check() == sat:\n  s.pop()\nelse:\n  s.pop()",
    ],
)
def test_what_cannot_add_a_constraint_is_skipped(tail):
    assert status(CODE + ASKED + tail) == "same"


@pytest.mark.parametrize(
    "use",
    ["print(run()[0])", "first, second = run()", "if run() is None: exit()", "for d in run(): print(d)"],
)
def test_a_function_may_build_the_solver_and_return_its_model(use):
    body = "".join(f"  {line}\n" for line in CODE.splitlines()[1:])
    assert status(f"from z3 import *\ndef run():\n{body}  s.check()\n  return s.model()\n{use}") == "same"


@pytest.mark.parametrize(
    "last",
    [
        "s.add(x + 1.0 == 12 / 2)",
        "s.add(If(True, x, 0.0) == Sum(2.5, 2.5))",
        "import math\ns.add(x == math.floor(5.5))",
        "import operator\ns.add(operator.eq(x, round(4.9)))",
        "numbers = iter([1, 6])\ns.add(x + next(numbers) == next(numbers), next(numbers, True))",
        "numbers = iter([1, 6])\nfor p, q in zip(numbers, numbers): s.add(x + p == q)",
        "rules = (rule for rule in [a, x == 5])\nnext(rules)\ns.add(list(rules))",
        "s.add([x == n for n in frozenset([4, 5]).intersection({5, 6})])",
        "import collections\nn = collections.defaultdict(lambda: 4)\nn['x'] += 1\ns.add(x == n.get('x'))",
        "s.add(x == dict.fromkeys('x', 5)['x'])",
        "globals()['n'] = Int('x')\ns.add(n == 5)",
        "s.assert_and_track(x == 5, 'rule 4')",
        "s.assert_and_track(x == 5, Bool('label'))",
    ],
)
def test_other_spellings_of_a_rule(last):
    assert status(HEAD + RULES + last) == "same"


@pytest.mark.parametrize(
    "unused",
    [
        "import os.path, numpy as np\nfrom pathlib import Path\nfrom typing import *",
        "import logging, time\nlog = logging.getLogger(__name__)\nstart = time.time()\nlog.info('go')",
        "p, q = Reals('p q')\nr = RealVector('r', 2)\nu, v = BitVecs('u v', 8)",
        "Guest = DeclareSort('Guest')\ng, h = Consts('g h', Guest)\nf = Function('f', Guest, IntSort())",
        "t = Array('t', IntSort(), BoolSort())\nColor, _ = EnumSort('Color', ['red'])\ne = Const('e', Color)",
        "from enum import Enum, auto\nclass Day(Enum):\n  MON = auto()",
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass Rule:\n  text: str",
        "import collections, random, typing\nRule = collections.namedtuple('Rule', ['a'])\nrandom.seed(0)\n"
        "Rules = typing.List[Rule]",
        "def helper(**options):\n  ...",
    ],
)
def test_what_is_unused_changes_nothing(unused):
    assert status(CODE.replace(RULES, f"{unused}\n{RULES}")) == "same"


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("r = Real('r')\ns.add(r > x)", "reals are not supported"),
        ("pass\ns.add(x / 2.0 == 2)", "works on reals"),
        ("n = x + 0.0\ns.add(n / 2 == 2)", "works on reals"),
        ("t = String('t')\ns.add(t == 'a')", "strings are not supported"),
        ("f = Function('f', IntSort(), IntSort())\ns.add(f(x) == 1)", "functions are not supported"),
        ("f = Function('f', IntSort(), IntSort())\ns.add(Distinct(f(1), f(2)))", "functions are not"),
        ("import time\ns.add(x < time.time())", "time.time is outside"),
        ("from sympy import Or\ns.add(Or(a, b))", "sympy.Or is outside"),
        ("pass\nfrom sympy import *", "may replace Z3's names"),
        ("pass\ns.add(...)", "expects a Boolean"),
        ("pass\nnext([1])", "not an iterator"),
    ],
)
def test_what_cannot_be_read_is_refused_where_it_is_used(lines, reason):
    with pytest.raises(Unreadable, match=f"line 6: .*{reason}"):
        read_code(HEAD + lines)


REASONING = [
    "Or(a, b) with b = False gives a = True.",
    "x + 1 == 6 -> x = 5\nx = 5 (forced)\nImplies(a, c): if a, then c",
    "a = True\ns.add(Implies(a, c))\nc = True",
    "s.add(Or(a, b)) and s.add(Implies(a, c)) leave c = True.",
    "Not(And(a, b) is unbalanced\nso a = False",
    "if a is True:\n    then c is True\nelse: b",
    "a, b = True, False\nx = 6 - 1 = 5\nc = a => c",
    "for a to hold, c must: see above\nimport of rule 2 is clear",
    "Look again at\n```python\ns.add(Or(a, b))\n```\nwhich holds.",
    "\u2026\n(a, b) = (T, F)\n[x = 5]",
]


@pytest.mark.parametrize("gap", ["\n", "\nSolving:\n", "...\n\n**Step 2.** Solve it.\n"])
@pytest.mark.parametrize("reasoning", REASONING)
def test_reasoning_may_follow_unfenced_code(gap, reasoning):
    assert status(f"Final Z3 Code:\n{CODE}{gap}{reasoning}\n\nFinal Answer:\na: True\nx: 5") == "same"


def test_reasoning_needs_no_blank_line_before_it():
    assert status(f"Final Z3 Code:\n{CODE}{REASONING[0]}\nc = True") == "same"


def test_a_long_declaration_is_not_prose():
    names = [f"unused_variable_{i}" for i in range(200)]
    declaration = f"{', '.join(names)} = Bools('{' '.join(names)}')\ns.add(Or({names[0]}, True))\n"
    assert status(f"Final Z3 Code:\n{CODE}{declaration}") == "same"


@pytest.mark.parametrize(
    "rest",
    ["s.add(a)", "s.add(a b)", "need(a)", "need(a b)", "need(a and b)", "rule = a or b\nneed(rule)"],
)
def test_a_constraint_among_reasoning_is_not_lost(rest):
    reply = f"Final Z3 Code:\n{CODE}need = s.add\n\nSolving:\na = True\n{rest}\nSo it is."
    assert status(reply) in ("different", "unreadable")
