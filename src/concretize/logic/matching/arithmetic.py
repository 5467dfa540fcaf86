"""Integer terms as sums, so that rearranged comparisons come out alike."""

import math

from concretize.logic.terms import FALSE, TRUE, Node, Term, variables

# Each part that is not a sum, with its coefficient. The constant is the coefficient of 1.
Sum = dict[Term, int]

OPPOSITE = {"==": "!=", "!=": "==", "<=": ">", ">": "<=", "<": ">=", ">=": "<"}


def summed(term: Term) -> Sum:
    found: Sum = {}
    _gather(term, 1, found)
    return {part: factor for part, factor in found.items() if factor}


def _gather(term: Term, factor: int, found: Sum) -> None:
    if isinstance(term, int):
        found[1] = found.get(1, 0) + factor * term
    elif term[0] == "+":
        for part in term[1:]:
            _gather(part, factor, found)
    elif term[0] == "-":
        _gather(term[1], factor, found)
        _gather(term[2], -factor, found)
    elif term[0] == "neg":
        _gather(term[1], -factor, found)
    else:
        for part, own in _parts(term).items():
            found[part] = found.get(part, 0) + factor * own


def _parts(term: Node) -> Sum:
    if term[0] not in ("*", "%", "/"):
        return {term: 1}
    left, right = summed(term[1]), summed(term[2])
    if term[0] != "*":
        return {(term[0], written(left), written(right)): 1}
    if right.keys() <= {1}:
        left, right = right, left
    if left.keys() <= {1}:
        return {part: left.get(1, 0) * factor for part, factor in right.items()}
    if len(left) == len(right) == 1:
        return {("*", *sorted([*left, *right], key=repr)): math.prod([*left.values(), *right.values()])}
    return {("*", *sorted([written(left), written(right)], key=repr)): 1}


def written(total: Sum) -> Term:
    parts = [
        factor if part == 1 else part if factor == 1 else ("*", factor, part)
        for part, factor in sorted(total.items(), key=repr)
    ]
    return ("+", *parts) if len(parts) > 1 else parts[0] if parts else 0


def comparison(op: str, left: Term, right: Term) -> Node:
    """`left op right` as (`==`, `!=`, `<=` or `>`, a sum, a number), in lowest terms and led by a plus."""
    total = summed(("-", left, right))
    bound = -total.pop(1, 0)
    if op in ("<", ">="):
        op, bound = "<=" if op == "<" else ">", bound - 1
    if not total:
        return TRUE if {"==": bound == 0, "!=": bound != 0, "<=": bound >= 0, ">": bound < 0}[op] else FALSE
    divisor = math.gcd(*total.values())
    is_order = op in ("<=", ">")
    if bound % divisor and not is_order:
        return FALSE if op == "==" else TRUE
    bound //= divisor
    if min(total.items(), key=repr)[1] < 0:
        divisor = -divisor
        op, bound = (OPPOSITE[op], -bound - 1) if is_order else (op, -bound)
    return (op, written({part: factor // divisor for part, factor in total.items()}), bound)


def multiple(equation: Node, k: Node) -> tuple[Term, Term] | None:
    """`(e, m)` if the equation says `e == k*m`, where `m` is another variable or a number above 1."""
    if equation[0] != "==":
        return None
    total = summed(("-", equation[1], equation[2]))
    holding = [part for part in total if k in variables(part)]
    if len(holding) != 1 or isinstance(part := holding[0], int):
        return None
    factor = total.pop(part)
    rest = written({other: -own if factor > 0 else own for other, own in total.items()})
    if part == k:
        return (rest, abs(factor)) if abs(factor) > 1 else None
    if part[0] != "*" or abs(factor) != 1 or k not in part[1:]:
        return None
    modulus = part[1] if part[2] == k else part[2]
    return (rest, modulus) if modulus != k and modulus[0] == "int" else None
