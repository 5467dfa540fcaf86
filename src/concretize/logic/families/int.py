"""`int`: small integers and Booleans, and constraints that each forbid a pair of values."""

from concretize.logic.families.family import Family, integer_values, numbered, require_size
from concretize.logic.generators.base import Schema, paper_generator
from concretize.logic.generators.forbidden_pairs import PairGenerator

# Past these, proving that a solution is unique no longer takes a fraction of a second.
_MAX_INTEGER_VALUES = 80
_MAX_BOOLEANS = 50


def _schema(integers: int, booleans: int, int_min: int | None, int_max: int | None) -> Schema:
    values = integer_values("int", int_min, int_max, default=range(3), widths=range(2, 21))
    require_size(integers >= 1 and integers + booleans >= 2, "at least 1 integer and 2 variables in all")
    most = _MAX_INTEGER_VALUES // len(values)
    limit = f"at most {most} integers of {len(values)} values, and {_MAX_BOOLEANS} Booleans"
    require_size(integers <= most and booleans <= _MAX_BOOLEANS, limit)
    return Schema(numbered("x", integers), numbered("b", booleans), values=values)


FAMILY = Family(
    name="int",
    size_format="{}i{}b",
    default_size="3i3b",
    schema=_schema,
    options=("int_min", "int_max"),
    generators={"fast": PairGenerator, "paper": paper_generator},
    hint="State each integer's range. Every other rule forbids one combination of the values of two variables.",
    example=(
        "n = Int('n')",
        "p = Bool('p')",
        "solver.add(And(n >= 0, n <= 4))",
        "solver.add(Not(And(p, n == 3)))",
    ),
    ladder=("1i2b", "2i2b", "3i3b", "4i4b", "5i5b", "7i7b", "10i10b", "14i14b", "19i19b", "26i26b"),
    largest_probe="5i5b",
    paper_sizes=("3i3b",),  # the paper gives no size for this set
    in_default_run=True,
)
