"""Times `concretize.verify` beside a plain version of the paper's check (Algorithms 2, 4 and 6).

    python benchmarks/verify.py [-n 300] [--warm-up 1000]

Each candidate is a template with one constraint a line, shuffled and respelt here. No timed template was seen
before. "warm" follows a warm-up on other templates, as in a training run; "empty cache" forgets everything
before each call. Times are CPU time, with the two checks taking turns. The baseline executes code, so it is
given only what the generator and this file print.
"""

import argparse
import functools
import gc
import random
import time

import z3

import concretize
from concretize.logic.printer import show
from concretize.logic.reader import read_code

TARGET = 20
TURN = 20
SETS = [("sat", "3x3"), ("sat", "5x5"), ("int", "3i3b"), ("abelian", "3i3b3g")]
MIRRORED = {"==": "==", "<=": ">=", ">=": "<=", "<": ">"}


def canonical(formula):
    """Sorts the arguments of a simplified formula, where their order does not matter."""
    if not formula.num_args():
        return formula.sexpr()
    name, parts = formula.decl().name(), [canonical(child) for child in formula.children()]
    return (name, *(sorted(parts, key=str) if name in ("and", "or", "+", "*", "=") else parts))


def papers_check(template, candidate, nnf):
    def constraints(code):
        names = {}
        exec(code, names)  # noqa: S102
        solver = [value for value in names.values() if isinstance(value, z3.Solver)][-1]
        return {canonical(z3.simplify(nnf(c).as_expr())) for c in solver.assertions()}

    return constraints(template) == constraints(candidate)


def opposite(literal):
    if literal[0] == "==":
        return ("!=", *literal[1:])
    return literal[1] if literal[0] == "not" else ("not", literal)


def spellings(term, rng):
    """Some ways in which a model might write one of the generator's constraints."""
    match term:
        case ("not", ("and", *literals)):
            return spellings(("or", *map(opposite, literals)), rng)
        case ("or", *literals):
            first, *rest = rng.sample(literals, len(literals))
            others = ("or", *rest) if len(rest) > 1 else rest[0]
            flipped = [("==", *p[1:]) if p[0] == "!=" else opposite(p) for p in (first, *rest)]
            return [("or", first, *rest), ("implies", flipped[0], others), ("not", ("and", *flipped))]
        case ("and", (">=", x, low), (op, _, high)):
            return [
                ("and", ("<=", low, x), (op, x, high)),
                ("and", (MIRRORED[op], high, x), (">", x, low - 1)),
            ]
        case ("==", ("if", p, x, y), k):
            cases = ("implies", p, ("==", x, k)), ("implies", opposite(p), ("==", y, k))
            return [("if", p, ("==", x, k), ("==", y, k)), ("and", *cases)]
        case ("==", ("%", total, modulus), k):
            return [("==", ("%", ("-", total, k), modulus), 0), ("==", k, ("%", total, modulus))]
        case (op, ("+" | "-" as sign, rest, last), k):
            return [(MIRRORED[op], k, (sign, rest, last)), (op, rest, ("-" if sign == "+" else "+", k, last))]
    return [term]


def respelt(code, rng):
    lines = [f"solver.add({show(rng.choice(spellings(c, rng)))})\n" for c in read_code(code).constraints]
    rng.shuffle(lines)
    return code[: code.index("solver.add(")] + "".join(lines)


def our_caches():
    wrapper = type(functools.cache(len))
    return [c for c in gc.get_objects() if type(c) is wrapper and c.__module__.startswith("concretize.logic")]


def seconds(check, pairs, before=lambda: None):
    total = 0
    for pair in pairs:
        before()
        start = time.process_time()
        check(*pair)
        total += time.process_time() - start
    return total


def verify(template, candidate):
    status = concretize.verify(template, candidate).status
    if status != "same":
        raise SystemExit(f"a faithful respelling is {status}:\n{template}\n{candidate}")


def measure(family, size, n, warm_up):
    """Milliseconds a call: (ours, the baseline's) when warm, and the same with an empty cache."""
    rng = random.Random(0)
    templates = concretize.generate(family=family, size=size, n=warm_up + n, seed=0)
    pairs = [(template.code, respelt(template.code, rng)) for template in templates]
    baseline = functools.partial(papers_check, nnf=z3.Tactic("nnf"))
    verify(*pairs[0])
    baseline(*pairs[0])
    caches = our_caches()

    def forget():
        for cache in caches:
            cache.cache_clear()

    def in_turns(before):
        turns = [pairs[start : start + TURN] for start in range(warm_up, len(pairs), TURN)]
        times = [(seconds(verify, turn, before), seconds(baseline, turn)) for turn in turns]
        return [1000 * sum(column) / n for column in zip(*times, strict=True)]

    forget()
    seconds(verify, pairs[:warm_up])
    return in_turns(lambda: None), in_turns(forget)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-n", type=int, default=300, help="templates timed in each set")
    parser.add_argument("--warm-up", type=int, default=1000, help="other templates checked first")
    options = parser.parse_args()
    print(f"| set | the paper's check | warm | ratio (target {TARGET}) | empty cache | ratio |")
    print("|---|---|---|---|---|---|")
    missed = False
    for family, size in SETS:
        (warm, theirs), (cold, theirs_again) = measure(family, size, options.n, options.warm_up)
        missed |= theirs / warm < TARGET
        print(
            f"| {family} {size} | {theirs:.1f} ms | {warm:.3f} ms | {theirs / warm:.0f} "
            f"| {cold:.2f} ms | {theirs_again / cold:.1f} |"
        )
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
