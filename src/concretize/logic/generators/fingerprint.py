"""A digest of a template that ignores the order of its constraints, literals and summands."""

import hashlib
from functools import lru_cache

from concretize.logic.printer import show
from concretize.logic.problem import Problem
from concretize.logic.terms import Node

_MIRROR = {"==": "==", "<=": ">=", ">=": "<="}


def fingerprint(problem: Problem) -> str:
    lines = sorted(set(map(_spelling, problem.constraints)))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]


@lru_cache(1 << 13)
def _spelling(term: Node) -> str:
    match term:
        case ("not", inner):
            return f"Not({_spelling(inner)})"
        case ("and" | "or" as op, *parts):
            return f"{op}({', '.join(sorted(map(_spelling, parts)))})"
        case ("==", ("if", ("not", fact), then, otherwise), value):
            return show(("==", ("if", fact, otherwise, then), value))
        case ("==", ("%", total, _), residue):
            return f"{_weights(total, 1)} mod {residue}"
        case ("==" | "!=" as relation, ("int", _) as a, ("int", _) as b):
            return show((relation, *sorted((a, b))))
        case (relation, ("abs", ("-", a, b)), distance):
            return show((relation, ("abs", ("-", *sorted((a, b)))), distance))
        case (relation, ("+" | "-", *_) as total, int(bound)):
            sign = 1 if _weights(total, 1)[0][1] > 0 else -1
            return f"{_weights(total, sign)} {relation if sign > 0 else _MIRROR[relation]} {sign * bound}"
    return show(term)


def _weights(total: Node, sign: int) -> list[tuple[str, int]]:
    if total[0] in ("+", "-"):
        return sorted(_weights(total[1], sign) + _weights(total[2], sign if total[0] == "+" else -sign))
    return _weights(total[2], sign * total[1]) if total[0] == "*" else [(total[1], sign)]
