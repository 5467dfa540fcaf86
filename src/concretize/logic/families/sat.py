"""`sat`: a grid of Booleans, and constraints that each forbid a pair of values."""

from concretize.logic.families.family import Family, grid_names
from concretize.logic.generators.base import Schema, paper_generator
from concretize.logic.generators.forbidden_pairs import PairGenerator


def _schema(rows: int, columns: int) -> Schema:
    return Schema(booleans=grid_names(rows, columns, fewest=2, most=200))


FAMILY = Family(
    name="sat",
    size_format="{}x{}",
    default_size="3x3",
    schema=_schema,
    generators={"fast": PairGenerator, "paper": paper_generator},
    hint="Every rule forbids one combination of the values of two variables.",
    example=("p, q = Bools('p q')", "solver.add(Not(And(p, Not(q))))"),
    ladder=("1x3", "2x2", "2x3", "3x3", "3x5", "5x5", "6x6", "7x7", "8x9", "10x10", "12x12", "10x20"),
    largest_probe="5x5",
    paper_sizes=("3x3", "3x5", "5x5"),
    in_default_run=True,
)
