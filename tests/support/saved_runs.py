"""Evaluation run folders, written straight from the records."""

from concretize.core.records import Pair, Result, write_records
from concretize.core.runs import PAIRS, RESULTS, Manifest, ModelUse, write_manifest

CODE = """from z3 import *
solver = Solver()
x1 = Int('x1')
b1, b2, b3 = Bools('b1 b2 b3')
solver.add(And(x1 >= 0, x1 <= 4))
solver.add(x1 == 3)
solver.add(And(b1, b2))
solver.add(Not(b3))
"""
SOLUTION = {"x1": 3, "b1": True, "b2": True, "b3": False}
_STATUS = {"1": "correct", "0": "wrong", "f": "format_error", "t": "truncated", "e": "error"}


def pair(id, **fields):
    definitions = {name: f"what {name} means" for name in SOLUTION}
    usual = {"family": "int", "size": "1i3b", "code": CODE, "solution": SOLUTION, "content": f"Story {id}."}
    return Pair(**{"id": str(id), "definitions": definitions, **usual, **fields})


def results(method, marks, *, model="m", sample=0, start=0, **fields):
    """A row for each mark, on pairs `start` onwards: 1 right, 0 wrong, f format, t cut off, e failed, - none."""
    answers = {"1": {"answer": SOLUTION}, "0": {"answer": SOLUTION | {"b3": True}, "violated": (3,)}}
    call = {"model": model, "method": method, "sample": sample}
    return [
        Result(
            **{
                "id": str(i),
                "status": _STATUS[m],
                "reply": f"{method} {i}",
                **call,
                **answers.get(m, {}),
                **fields,
            }
        )
        for i, m in enumerate(marks, start=start)
        if m != "-"
    ]


def save(run, rows, pairs=None, *, uses=None, **manifest):
    """`uses` maps a model's name to the other fields of its `ModelUse`."""
    names = dict.fromkeys([*(row.model for row in rows), *(uses or {})])
    models = [ModelUse(name=name, **(uses or {}).get(name, {})) for name in names]
    methods = list(dict.fromkeys(row.method for row in rows))
    write_records(run / PAIRS, pairs or map(pair, dict.fromkeys(row.id for row in rows)))
    write_records(run / RESULTS, rows)
    write_manifest(run, Manifest(kind="eval", models=models, methods=methods, **manifest))
    return run


def both(formal, natural, **fields):
    return results("formal", formal, **fields) + results("natural", natural, **fields)


def only(rows, **wanted):
    """The one row of a summary's list that has these fields."""
    (row,) = [row for row in rows if all(row[name] == value for name, value in wanted.items())]
    return row


def codes(summary):
    return [warning["code"] for warning in summary["warnings"]]
