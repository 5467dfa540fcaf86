import itertools
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cases

import concretize
from concretize import InputError, rewards


def templates(family, n=30):
    return list(concretize.generate(family=family, n=n))


def with_rules(template, rules):
    """The template's declarations and ranges, and then `rules`."""
    kept = [
        line
        for line in template.code.splitlines()
        if "solver.add" not in line or (">= " in line.partition(",")[0] and "And(" in line)
    ]
    return "\n".join([*kept, *(f"solver.add({rule})" for rule in rules)])


def literals(template):
    for name, value in template.solution.items():
        yield [name, f"Not({name})"] if isinstance(value, bool) else [f"{name} == {k}" for k in range(3)]


def every_clause(template):
    pairs = itertools.combinations(literals(template), 2)
    return [f"Not(And({a}, {b}))" for one, other in pairs for a in one for b in other]


def test_it_agrees_with_the_matching_cases():
    rows = [row for row in cases("matching") if not row["rename"]]
    paid = rewards.abstraction(
        completions=[row["candidate"] for row in rows], code=[row["template"] for row in rows]
    )
    assert paid == [float(row["expected"] == "same") for row in rows]


def test_completions_may_be_messages_and_other_columns_are_ignored():
    code = templates("sat", 1)[0].code
    said = [
        [{"role": "assistant", "content": f"<think>hm</think>Final Z3 Code:\n```python\n{code}```"}],
        [{"role": "assistant", "content": [{"type": "text", "text": code}]}],
        [{"role": "user", "content": code}, {"role": "assistant", "content": None}],
        f"<think>{code}",
        [],
    ]
    assert rewards.abstraction(prompts=[""] * 5, completions=said, code=[code] * 5, id=range(5)) == [
        1,
        1,
        0,
        0,
        0,
    ]


def test_partial_credit_rises_with_the_constraints_that_are_right():
    code = templates("sat", 1)[0].code
    replies = ["\n".join(code.splitlines()[: -cut or None]) for cut in (8, 4, 1, 0)]
    paid = rewards.abstraction(replies, [code] * 4, partial_credit=True)
    assert 0 < paid[0] < paid[1] < paid[2] < 0.5 and paid[3] == 1
    assert rewards.abstraction(replies, [code] * 4) == [0, 0, 0, 1]


@pytest.mark.parametrize("family", ["sat", "int", "abelian"])
def test_partial_credit_pays_nothing_for_shortcuts(family):
    for template in templates(family):
        stated = [f"{name} == {value}" for name, value in template.solution.items()]
        replies = [
            "",
            with_rules(template, []),
            with_rules(template, stated),
            with_rules(template, [f"And({', '.join(stated)})"]),
            with_rules(template, every_clause(template)),
        ]
        assert rewards.abstraction(replies, [template.code] * 5, partial_credit=True) == [0] * 5


def test_each_part_is_logged_apart():
    code, logged = templates("sat", 1)[0].code, defaultdict(list)
    replies = [code, code.rpartition("solver.add")[0], "no idea"]
    rewards.abstraction(replies, [code] * 3, log_metric=lambda name, value: logged[name].append(value))
    assert logged["reward/exact"] == [1, 0, 0]
    assert logged["reward/readable"] == [1, 1, 0]
    assert 0.5 < logged["reward/constraints"][1] < 1


def test_threads_get_the_same_rewards():
    codes = [template.code for family in ("sat", "int", "abelian") for template in templates(family, 8)]
    replies = [code if index % 2 else code.rpartition("solver.add")[0] for index, code in enumerate(codes)]
    with ThreadPoolExecutor(8) as pool:
        paid = list(pool.map(lambda _: rewards.abstraction(replies, codes, partial_credit=True), range(8)))
    assert paid == [rewards.abstraction(replies, codes, partial_credit=True)] * 8


def test_a_column_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="'code'"):
        rewards.abstraction(completions=["a", "b"], code="ab")


def test_importing_rewards_loads_no_torch():
    check = "import sys, concretize.rewards, concretize.integrations.verl; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
