"""What a set of templates promises: the same bytes, no repeats, and clear refusals."""

import hashlib
import os
import pickle
import subprocess
import sys
from itertools import islice

import pytest
from support import rows
from support.cli import concretize

from concretize import InputError, generate
from concretize.logic.families import FAMILIES
from concretize.logic.generate import Spec, take, templates
from concretize.logic.generators.fingerprint import fingerprint
from concretize.logic.problem import Problem

GOLDEN = {
    "--family sat --size 3x5": "a5aa0f7297861161",
    "--family int": "d319cfd102bb8be3",
    "--family abelian": "6005544cfa92fbf0",
    "--family sat3": "333c7b6ed8874212",
    "--family zebra --size 5x4": "b7ee431004256f2c",
    "--family abelian --size 4i2b2g --minimal --int-min -3 --mod-max 12": "4f05e09e013d880a",
}


def sha(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@pytest.mark.parametrize("options", GOLDEN)
def test_a_seed_gives_these_bytes(options, tmp_path):
    assert concretize("generate", *options.split(), "-n", 50, "--seed", 7, "-o", tmp_path / "t").status == 0
    assert sha(tmp_path / "t") == GOLDEN[options]


def test_the_bytes_need_neither_z3_nor_one_hash_seed(tmp_path):
    script = "import sys; sys.modules['z3'] = None; from concretize.cli.main import main; main()"
    arguments = ["generate", "--family", "abelian", "-n", "50", "--seed", "7", "-o", tmp_path / "t"]
    subprocess.run(
        [sys.executable, "-c", script, *arguments], env={**os.environ, "PYTHONHASHSEED": "9"}, check=True
    )
    assert sha(tmp_path / "t") == GOLDEN["--family abelian"]


@pytest.mark.parametrize("size", ["3x3", "3i3b", "3i3b3g"])
def test_a_short_set_starts_a_long_one_and_seeds_share_nothing(size):
    long = list(generate(size=size, n=60))
    assert list(generate(size=size, n=10)) == long[:10]
    assert not {t.id for t in long} & {t.id for t in generate(size=size, n=60, seed=1)}


def test_draws_made_elsewhere_are_the_same():
    def elsewhere(draw, indices):
        return map(pickle.loads(pickle.dumps(draw)), indices)

    spec = Spec("int", "2i2b", int_max=3)
    assert list(take(spec, 1, 5, elsewhere)) == list(take(spec, 1, 5))


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_familys_ladder_rises_through_its_default_size(family):
    variables = [len(Spec(family.name, size).schema.variables) for size in family.ladder]
    assert variables == sorted(set(variables)) and family.default_size in family.ladder


def test_a_huge_set_streams():
    assert list(islice(generate(n=50_000_000), 3)) == list(generate(n=3))


def content(template):
    lines = [line for line in template.code.splitlines() if "Not(And(" in line]
    return frozenset(frozenset(line.removeprefix("solver.add(Not(And(")[:-3].split(", ")) for line in lines)


def test_a_template_comes_once_and_has_one_id_in_any_set():
    first, second = ({content(t): t.id for t in generate(size="1x3", n=300, seed=seed)} for seed in (0, 1))
    assert len(first) == len(set(first.values())) == 300
    shared = first.keys() & second.keys()
    assert shared and all(first[key] == second[key] for key in shared)


def test_an_id_ignores_the_order_of_summands_and_branches():
    x, y, b = ("int", "x1"), ("int", "x2"), ("bool", "b1")

    def key(term):
        return fingerprint(Problem((x, y, b), (term,)))

    assert key(("<=", ("-", x, ("*", 2, y)), 3)) == key((">=", ("-", ("*", 2, y), x), -3))
    assert key(("<=", ("-", x, y), 3)) != key(("<=", ("-", y, x), 3))
    assert key(("==", ("if", b, x, y), 3)) == key(("==", ("if", ("not", b), y, x), 3))
    assert key(("==", ("if", b, x, y), 3)) != key(("==", ("if", b, y, x), 3))


def test_a_tiny_size_runs_out_and_is_refused_before_the_first_template():
    assert len(list(templates(Spec("sat", "1x2")))) == 4
    with pytest.raises(InputError, match="only 4 different"):
        generate(size="1x2", n=5)


def test_the_size_tells_the_family_and_there_are_defaults(tmp_path):
    assert concretize("generate", "--size", "2I2B", "-o", tmp_path / "t").status == 0
    made = rows(tmp_path / "t")
    assert made == [template.row() for template in generate("int", "2i2b", 100, 0)]
    assert list(made[0]) == ["format", "id", "family", "size", "code", "solution"]


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ("--family cnf", "sat, int, abelian"),
        ("--family sat --size 3i3b", "3x3"),
        ("--size 1x1", "2 to 200"),
        ("--size 27x1", "26 rows"),
        ("--size 99999999999x99999999999", "2 to 200"),
        ("--size 500i3b", "at most 26 integers"),
        ("--size 1i1b1g", "2i1b1g to"),
        ("--size 8i3b3g --int-max 50", "narrower ranges"),
        ("--size 2x2 -n 1000000", "ask for fewer"),
        ("--size 1i2b -n 20000", "little but repeats"),
        ("--size 1i1b -n 7", "only 6"),
        ("-n 0", "from 1 to"),
        ("--int-max 5", "leave it out"),
        ("--family int --int-min 5", "rising"),
        ("--family int --int-max 900", "2 to 20"),
        ("--family abelian --mod-min 1", "from 2 to"),
        ("--family abelian --max-constraints 3", "raise --max-constraints"),
        ("--generator z3", "fast or paper"),
    ],
)
def test_bad_options_get_one_line_and_keep_the_old_file(options, fix, tmp_path):
    (tmp_path / "t").write_text("old")
    ran = concretize("generate", *options.split(), "-o", tmp_path / "t")
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert fix in ran.err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t", "old")]
