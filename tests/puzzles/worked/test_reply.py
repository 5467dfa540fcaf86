"""The checker here reads a reply's text and asks real Z3 about each step. It shares no code with the writer."""

import re

import pytest
import z3

import concretize
from concretize.puzzles.methods import METHODS
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.worked import worked_solution

SIZES = [("sat", "3x3"), ("int", "3i3b"), ("abelian", "2i2b2g"), ("sat3", "3x3"), ("zebra", "4x3")]


def pairs(family, size, n=4, **style):
    return [narrate(one, Style(**style)) for one in concretize.generate(family=family, size=size, n=n)]


def own(code, **fields):
    code = f"from z3 import *\nsolver = Solver()\n{code}"
    return concretize.Pair(
        id="own", family="custom", size="", code=code, content="A story.", definitions={}, **fields
    )


def follows(premises, conclusion):
    solver = z3.Solver()
    solver.add(*premises, z3.Not(conclusion))
    return solver.check() == z3.unsat


class Replay:
    """Only the product's own templates and replies are executed here."""

    def __init__(self, code):
        self.names = {}
        exec(code, self.names)  # noqa: S102
        self.constraints = list(self.names["solver"].assertions())
        self.ranges = [one for one in self.constraints if z3.is_and(one)]
        self.known, self.open, self.clashed = [], [], False

    def term(self, text):
        return eval(text, self.names)  # noqa: S307

    def facts(self, text):
        found = []
        for no, name, one, several in re.findall(r"(not )?(\w+)(?: = (-?\w+)| in \{(.*?)\})?", text):
            values = (one or several).split(", ")
            fact = z3.Or([self.term(f"{name} == {v}") for v in values]) if values[0] else self.term(name)
            found.append(z3.Not(fact) if no else fact)
        return found

    def run(self, reply):
        kind, listed, steps = re.search(
            r"(Never both|Rules):\n(.*?)\n\n(.*?)\n*Final Answer", reply, re.S
        ).groups()
        self.rules = [
            z3.Not(z3.And(self.facts(line))) if kind == "Never both" else self.term(line.partition(" ")[2])
            for line in listed.splitlines()
        ]
        assert len(self.rules) == len(self.constraints)
        assert all(any(follows([], rule == one) for one in self.constraints) for rule in self.rules)
        assert follows(self.rules, z3.And(self.constraints))
        for line in steps.splitlines():
            self.step(line.removesuffix("."))
        answer = re.findall(r"^(\w+): (\S+)$", reply.rpartition("Final Answer:")[2], re.M)
        assert self.clashed == (not answer) and not (self.clashed and self.open)
        assert all(follows(self.known + self.ranges, self.term(f"{n} == {v}")) for n, v in answer)

    def step(self, line):
        assert self.clashed == line.startswith("So "), line
        word, _, rest = line.partition(" ")
        if word == "Suppose":
            self.open.append((list(self.known), *self.facts(rest)))
            self.known += self.facts(rest)
        elif word == "So":
            self.known, refuted = self.open.pop()
            self.conclude([z3.Not(refuted)], rest, line)
        elif word == "Known:":
            self.conclude([], rest, line)
        elif word == "Rule":
            number, _, said = rest.partition(" ")
            forced = said.removeprefix("forces ") if said.startswith("forces") else ""
            self.conclude([self.rules[int(number) - 1]], forced, line)
        else:
            cause, _, forced = line.removesuffix(": clash").partition(" forces ")
            self.conclude([], cause, cause)
            forced = self.facts(forced.replace("nothing", ""))
            assert all(
                any(follows([*self.facts(cause), rule], one) for rule in self.rules) for one in forced
            ), line
            self.known += forced
            self.conclude([], "", line)

    def conclude(self, premises, text, line):
        self.clashed = line.endswith("clash")
        conclusion = z3.BoolVal(False) if self.clashed else z3.And(self.facts(text))
        assert follows([*self.known, *self.ranges, *premises], conclusion), line
        self.known += self.facts(text)


@pytest.mark.parametrize(("family", "size"), SIZES)
def test_every_step_follows_and_every_method_is_graded_right(family, size):
    for pair in pairs(family, size, n=3, wordings=("shuffle",)):
        for method in METHODS.values():
            reply = worked_solution(pair, method.name)
            scored = method.score(pair, reply)
            assert scored["status"] == "correct" and scored.get("faithful", True)
        Replay(pair.code).run(worked_solution(pair, "natural"))


@pytest.mark.parametrize(("family", "size"), SIZES[:2])
@pytest.mark.parametrize(
    ("old", "new"), [("forces not ", "forces "), ("Suppose", "Known:"), ("True", "False")]
)
def test_the_checker_catches_a_false_step(family, size, old, new):
    pair = pairs(family, size, n=1)[0]
    with pytest.raises(AssertionError):
        Replay(pair.code).run(worked_solution(pair, "formal").replace(old, new))


def test_the_key_is_never_read():
    pair = pairs("sat", "3x3", n=1)[0]
    wrong = pair.model_copy(update={"solution": {name: not value for name, value in pair.solution.items()}})
    assert worked_solution(wrong.row(), "abstract") == worked_solution(pair, "abstract")


def test_each_sentence_is_quoted_above_its_rule_in_the_order_of_the_story():
    for pair in pairs("sat", "2x3", wordings=("shuffle",), setting="farm"):
        quotes = re.findall(
            r"^> (.*)\nNever (?:not )?(\w+) \w+ with (?:not )?(\w+)", worked_solution(pair, "z3"), re.M
        )
        places = [pair.content.index(sentence) for sentence, _, _ in quotes]
        assert places == sorted(places) and len(places) == pair.code.count("solver.add")
        assert all(
            0 <= said.lower().index(a.lower()) < said.lower().index(b.lower()) for said, a, b in quotes
        )


def test_enumerations_and_problems_with_no_solution():
    code = "C, (red, blue) = EnumSort('C', ['red', 'blue'])\na, b, c = Consts('a b c', C)\n"
    solvable = own(
        code + "solver.add(a != b)\nsolver.add(b != c)\nsolver.add(c != red)\n", solution={"a": "x"}
    )
    reply = worked_solution(solvable, "natural")
    assert reply.endswith("a: blue\nb: red\nc: blue")
    Replay(solvable.code).run(reply)
    none = own(
        code + "solver.add(a != b)\nsolver.add(b != c)\nsolver.add(c != a)\n", solution={}, any_solution=True
    )
    assert METHODS["formal"].score(none, worked_solution(none, "formal"))["status"] == "correct"


@pytest.mark.parametrize(
    ("rules", "answer"),
    [
        ("ok == (age >= 18), Not(age != 34), fee == If(c == red, 2*age, 0), Implies(ok, c == red)", "68"),
        ("fee == age - 1, Or(age == 3, age == 70), ok == (c == red), fee > 9, ok", "69"),
        ("fee == If(ok, 1, 2), 2*age == fee, c == red", "2"),
        ("And(fee >= 0, fee <= 10**6), fee == 1000*age, age == 39, ok, c == red", "39000"),
    ],
)
def test_a_step_settles_an_integer_that_has_no_range(rules, answer):
    code = f"C, (red, blue) = EnumSort('C{answer}', ['red', 'blue'])\nc, ok = Const('c', C), Bool('ok')\n"
    pair = own(f"{code}age, fee = Ints('age fee')\nsolver.add({rules})\n", solution={"fee": 0})
    reply = worked_solution(pair, "formal")
    assert reply.endswith(f"fee: {answer}")
    Replay(pair.code).run(reply)


def test_it_says_when_there_is_none():
    template = next(concretize.generate(family="sat3", size="10x10", n=1))
    large = concretize.Pair(**template.row(), content="A story.", definitions={})
    with pytest.raises(concretize.InputError, match="would pass 60,000 characters"):
        worked_solution(large, "formal")
    with pytest.raises(concretize.InputError, match="no one rule settles x"):
        worked_solution(own("x = Int('x')\nsolver.add(x > 1)\n", solution={"x": 2}), "formal")
