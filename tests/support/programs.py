"""Random Z3 programs and respellings for property tests, and real Z3 as their oracle.

Real Z3 runs only code that is written here, in the tests or by the generator: never a model's.
"""

import random
import re

import z3

from concretize.logic.printer import show
from concretize.logic.reader import read_code
from concretize.logic.terms import substituted

HEAD = "from z3 import *\nsolver = Solver()\na, b, c = Bools('a b c')\nx, y, z = Ints('x y z')\n"
RANGES = (
    "solver.add(And(x >= -2, x <= 2))\nsolver.add(And(y >= 0, y <= 3))\nsolver.add(And(z >= 1, z <= 3))\n"
)

_BOOLEAN = [
    *(
        "Not({B})",
        "And({B}, {B})",
        "Or({B}, {B})",
        "Or([{B}, {B}, {B}])",
        "Implies({B}, {B})",
        "Xor({B}, {B})",
    ),
    *("If({B}, {B}, {B})", "({B}) == ({B})", "({B}) != ({B})", "({B}) == True", "({B}) & ({B})", "~({B})"),
    *(
        "({B}) | ({B})",
        "Or(And(a, {B}), And(Not(a), {B}))",
        "And([p for p in ({B}, {B})])",
        "Implies({B}, False)",
    ),
    *(
        "AtMost({B}, {B}, {B}, {K})",
        "AtLeast({B}, {B}, {B}, {K})",
        "PbEq([({B}, 1), ({B}, 1), ({B}, 1)], {K})",
    ),
    *("PbLe([({B}, {N}), ({B}, {N}), ({B}, 2)], {N})", "Sum([If(p, 1, 0) for p in ({B}, {B}, {B})]) != {K}"),
    *(
        "Distinct({I}, {I}, {I})",
        "{I} == {I}",
        "{I} != {N}",
        "{I} < {I}",
        "{N} <= {I}",
        "{I} > {N}",
        "{I} >= {I}",
    ),
    *("{I} == {N}", "{I} <= {N}"),
]
_INTEGER = [
    *("({I} + {I})", "({I} - {N})", "({N} - {I})", "({I} - {I})", "({N} * {I})", "({I} * {I})", "(-{I})"),
    *("({I} % 3)", "({I} % -2)", "({I} % z)", "({I} / 2)", "({I} / -3)", "({I} / z)", "Abs({I})"),
    *("If({B}, {I}, {N})", "If({B}, {N}, {N})", "Sum({I}, {I}, {N})", "sum([{I}, {I}])", "(({B}) * {N})"),
    *("({I} + ({N} % 3))", "({I} + {N} // 2)"),
]


def expression(rng, sort="B", depth=3, slips=0.0):
    """Code of one sort. With `slips`, a part sometimes has the wrong one."""
    if sort in "BI" and rng.random() < slips:
        sort = rng.choice("BIN")
    if sort in "NK":
        return str(rng.randint(-3, 4) if sort == "N" else rng.randint(0, 3))
    if depth == 0 or rng.random() < 0.15:
        return rng.choice("abc" if sort == "B" else "xyz")
    shape = rng.choice(_BOOLEAN if sort == "B" else _INTEGER)
    return re.sub(r"\{(\w)\}", lambda hole: expression(rng, hole[1], depth - 1, slips), shape)


def assertions(code):
    names = {"__name__": "__main__"}
    exec(code, names)  # noqa: S102
    return list(names["solver"].assertions())


def equivalent(left, right, given=()):
    solver = z3.Solver()
    solver.add(*given, z3.And(left) != z3.And(right))
    return solver.check() == z3.unsat


def head_of(code):
    return code[: code.index("solver.add(")]


def program(head, terms):
    return head + "".join(f"solver.add({show(term)})\n" for term in terms)


_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def _spellings(term, rng):
    match term:
        case ("bool", _):
            return [("==", term, ("and",)), ("not", ("not", term)), ("!=", term, ("or",))]
        case ("not", ("and", *ps)):
            return [("or", *(("not", p) for p in ps)), ("atmost", len(ps) - 1, *ps)]
        case ("not", p):
            return [("implies", p, ("or",)), ("xor", p, ("and",)), ("if", p, ("or",), ("and",))]
        case ("or", p, *rest) if rest:
            count = ("+", *(("if", q, 1, 0) for q in term[1:]))
            return [
                ("implies", ("not", p), ("or", *rest)),
                ("or", *rest, p),
                (">=", count, 1),
                ("atleast", 1, *term[1:]),
            ]
        case ("and", (">=", x, int(low)), ("<=", y, int(high))) if x == y:
            return [
                ("or", *(("==", x, value) for value in range(low, high + 1))),
                ("not", ("or", ("<", x, low), (">", x, high))),
            ]
        case ("==", ("if", p, x, y), int(k)):
            then, otherwise = ("==", x, k), ("==", y, k)
            return [
                ("if", p, then, otherwise),
                ("and", ("implies", p, then), ("or", p, otherwise)),
                ("or", ("and", p, then), ("and", ("not", p), otherwise)),
                ("==", ("+", ("*", ("if", p, 1, 0), x), ("*", ("if", p, 0, 1), y)), k),
            ]
        case ("==", ("%", total, modulus), int(k)):
            return [
                ("==", ("%", ("-", total, k), modulus), 0),
                ("==", ("%", ("-", k, total), modulus), 0),
                ("==", ("%", total, modulus), ("%", k, modulus)),
                ("==", ("%", ("+", total, modulus), modulus), k),
                ("==", ("-", total, ("*", ("/", total, modulus), modulus)), k),
            ]
        case (op, left, right) if op in _OPPOSITE and not isinstance(left, int):
            shift = rng.randint(1, 5)
            ways = [(_MIRRORED[op], right, left), ("not", (_OPPOSITE[op], left, right))]
            ways += [(op, ("+", left, shift), ("+", right, shift)), (op, ("*", 3, ("-", left, right)), 0)]
            return ways + [("and", ("<=", left, right), (">=", left, right))] * (op == "==")
    return []


def respell(term, rng):
    if term[0] in ("not", "and", "or") and rng.random() < 0.4:
        return (term[0], *(respell(part, rng) for part in term[1:]))
    return rng.choice([term, *_spellings(term, rng)])


def respelt(code, seed):
    """The same constraints: each in another spelling, shuffled, and some merged or repeated."""
    rng = random.Random(seed)
    terms = [respell(term, rng) for term in read_code(code).constraints]
    rng.shuffle(terms)
    terms[:3] = [("and", *terms[:3]), terms[0]] if rng.random() < 0.5 else terms[:3]
    return program(head_of(code), terms)


def renamed(code, seed):
    """The code with its variables permuted within each sort."""
    rng, problem = random.Random(seed), read_code(code)
    renaming = {}
    for sort in ("bool", "int"):
        own = [variable for variable in problem.variables if variable[0] == sort]
        renaming |= zip(own, rng.sample(own, len(own)), strict=True)
    return program(head_of(code), [substituted(term, renaming) for term in problem.constraints])
