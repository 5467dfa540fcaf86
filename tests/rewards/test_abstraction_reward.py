import itertools
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support import cases

import concretize
from concretize import InputError, rewards
from concretize.logic.printer import to_code
from concretize.logic.reader import read_code
from concretize.logic.terms import variables
from concretize.rewards.spelt_out import settled_groups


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


@pytest.mark.parametrize("family", ["sat", "int", "abelian", "sat3", "zebra"])
def test_partial_credit_pays_nothing_for_shortcuts(family):
    for template in templates(family, 10):
        stated = [f"{name} == {value}" for name, value in template.solution.items()]
        replies = [
            "",
            with_rules(template, []),
            with_rules(template, stated),
            with_rules(template, [f"And({', '.join(stated)})"]),
            with_rules(template, every_clause(template)),
        ]
        assert rewards.abstraction(replies, [template.code] * 5, partial_credit=True) == [0] * 5


def spelt_out(template):
    """Programs in which one equation on the values stands for the rules of a group that they settle."""
    problem = read_code(template.code)
    for group in settled_groups(template.code):
        kept = [term for term in problem.constraints if set(variables(term)) != group or term[0] == "and"]
        if len(kept) == len(problem.constraints):
            continue  # the group's pieces come from wider rules, which would all stay
        digits = [(name, 10**k) for k, (sort, name) in enumerate(sorted(group))]
        total = " + ".join(f"{name} * {weight}" for name, weight in digits)
        value = sum(template.solution[name] * weight for name, weight in digits)
        start = to_code(replace(problem, constraints=tuple(kept)))
        yield f"{start}solver.add({total} == {value})"
        yield f"{start}solver.add({total} >= {value})\nsolver.add({total} <= {value})"


def test_an_equation_that_spells_out_values_earns_nothing():
    tried = [(template.code, reply) for template in templates("abelian") for reply in spelt_out(template)]
    codes, replies = zip(*(case for case in tried if concretize.verify(*case).status == "same"), strict=True)
    assert len(set(codes)) >= 5
    assert set(rewards.abstraction(replies, codes, partial_credit=True)) == {0}


def test_the_rules_of_a_settled_group_may_be_spelt_in_any_way():
    start = "x, y = Ints('x y')\ns = Solver()\ns.add(And(x >= 0, x <= 9))\ns.add(And(y >= 0, y <= 9))\n"
    code = start + "s.add(x + y == 5)\ns.add(x - y == 1)"
    rules = [
        "And(5 - x == y, x == y + 1)",
        "x + y >= 5, x + y <= 5, y + 1 == x",
        "x + y == 5, 10*x + y == 32",
    ]
    assert rewards.abstraction([f"{start}s.add({rule})" for rule in rules], [code] * 3) == [1, 1, 0]


def test_a_rule_that_settles_its_variables_alone_must_keep_its_sum():
    start = "x, y = Ints('x y')\ns = Solver()\ns.add(And(x >= 0, x <= 9))\ns.add(And(y >= 0, y <= 9))\n"
    rules = ["23 - 7*y == 3*x", "3*x + 7*y >= 23, 6*x + 14*y <= 46", "10*x + y == 32"]
    replies, codes = [f"{start}s.add({rule})" for rule in rules], [f"{start}s.add(3*x + 7*y == 23)"] * 3
    assert {concretize.verify(*case).status for case in zip(codes, replies, strict=True)} == {"same"}
    assert rewards.abstraction(replies, codes) == [1, 1, 0]


def test_forbidden_pairs_may_be_merged_but_not_into_a_sum():
    start = "x = Int('x')\nb = Bool('b')\ns = Solver()\ns.add(And(x >= 0, x <= 2))\n"
    pairs = ["x == 0, b", "x == 0, Not(b)", "x == 1, b", "x == 2, b", "x == 2, Not(b)"]
    rules = [
        "Or(x == 1, b), Or(x == 1, Not(b)), Not(And(x == 1, b))",
        "10*x + If(b, 1, 0) >= 10, 10*x + If(b, 1, 0) <= 10",
    ]
    replies = [f"{start}s.add({rule})" for rule in rules]
    codes = [start + "".join(f"s.add(Not(And({pair})))\n" for pair in pairs)] * 2
    assert {concretize.verify(*case).status for case in zip(codes, replies, strict=True)} == {"same"}
    assert rewards.abstraction(replies, codes) == [1, 0]


def test_a_draft_earns_nothing_when_the_prompt_opened_the_reasoning():
    code = templates("sat", 1)[0].code
    replies, prompts = [code, f"hm</think>{code}", code], ["assistant\n<think>\n"] * 2 + ["assistant\n"]
    assert rewards.abstraction(replies, [code] * 3, prompts=prompts) == [0, 1, 1]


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
