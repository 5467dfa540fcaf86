import pytest
import z3
from support.programs import assertions, equivalent

from concretize.logic.printer import to_code
from concretize.logic.reader import Unreadable
from concretize.logic.smtlib import read_smtlib
from concretize.logic.solver import solutions

HEAD = "(declare-const p Bool)(declare-const q Bool)(declare-fun r () Bool)(declare-const n Int)\n"


@pytest.mark.parametrize(
    "commands",
    [
        "(assert (=> p q r))(assert (xor p q (not r)))",
        "(assert (= p q r))(assert (< 0 n 5))",
        "(assert (let ((m (* 2 n 3))) (distinct (abs (- m 1 n)) (- 3) (- n))))",
        "(assert (> (mod n (- 3)) (div n 2) (ite p 1 (+ n 1))))",
        "(define-fun both ((a Bool) (b Bool)) Bool (and a b true))(assert (! (both p q) :named rule))",
        "(assert ((_ at-most 1) p q r))(assert ((_ pbge 2 2 1 1) p q r))",
        "(push 2)(assert p)(check-sat)(pop 2)(assert q) ; a (comment\n(declare-const unused Real)",
    ],
)
def test_a_file_means_what_z3_makes_of_it(commands):
    ours = assertions(to_code(read_smtlib(HEAD + commands + "(check-sat)(get-model)")))
    assert ours
    assert equivalent(list(z3.parse_smt2_string(HEAD + commands)), ours)


def test_each_test_of_a_constructor_keeps_its_own_value():
    problem = read_smtlib(
        "(declare-datatype Tier ((free) (pro) (team) (top)))(declare-const tier Tier)(declare-const n Int)\n"
        "(assert (= n (match tier ((free 1) (pro 2) (team 3) (top 4)))))"
    )
    found = {one["tier"]: one["n"] for one in solutions(problem, 5)}
    assert found == {"free": 1, "pro": 2, "team": 3, "top": 4}


def test_datatypes_without_fields_are_enumerations():
    problem = read_smtlib(
        "(declare-datatypes () ((Shift early |late shift|)))(declare-datatype Tier ((free) (pro)))\n"
        "(declare-const tier Tier)(declare-const ana Shift)(declare-const ben Shift)\n"
        "(assert (distinct ana ben))(assert ((_ is early) ben))(assert (= tier (ite (is-early ana) free pro)))"
    )
    assert [list(found.items()) for found in solutions(problem)] == [
        [("tier", "pro"), ("ana", "late shift"), ("ben", "early")]
    ]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("(declare-const x Real)(assert (> x 1))", "reals are not supported"),
        ("(assert (> n 0.5))", "reals are not supported"),
        ("(declare-const v (_ BitVec 8))(assert (= v #x01))", "BitVec"),
        ("(declare-fun f (Int) Int)(assert (= (f n) 1))", "functions are not supported"),
        ("(declare-datatype B ((box (size Int))))(declare-const b B)(assert (= (size b) n))", "has fields"),
        ("(assert (forall ((k Int)) (> k n)))", "quantifiers"),
        ("(maximize n)", "objectives"),
        ("(check-sat-assuming (p))", "assert them"),
        ('(include "other.smt2")', "'include' cannot be read"),
        ("(assert s)", "unknown constant s"),
        ("(assert (and p", "never closed"),
        ("assert p", "outside any command"),
        (f"(assert (= n {'9' * 5000}))", "larger than the limit"),
        (f"(assert {'(not ' * 3000}p{')' * 3000})", "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_has_its_line_and_reason(command, reason):
    with pytest.raises(Unreadable, match=f"line 4: .*{reason}"):
        read_smtlib(f"{HEAD}(assert\n  p)\n{command}")
