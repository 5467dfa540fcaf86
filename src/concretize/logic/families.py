"""The three families: their sizes, variables, default ranges and limits."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase

from concretize.core.errors import InputError
from concretize.logic.problem import Problem, range_term
from concretize.logic.terms import Node

FAMILIES = ("sat", "int", "abelian")
DEFAULT_SIZES = {"sat": "3x3", "int": "3i3b", "abelian": "3i3b3g"}
GENERATORS = ("fast", "paper")

_SIZES = {
    "sat": r"([0-9]{1,30})x([0-9]{1,30})",
    "int": r"([0-9]{1,30})i([0-9]{1,30})b",
    "abelian": r"([0-9]{1,30})i([0-9]{1,30})b([0-9]{1,30})g",
}
_RANGE_OPTIONS = {
    "int_min": ("int", "abelian"),
    "int_max": ("int", "abelian"),
    "mod_min": ("abelian",),
    "mod_max": ("abelian",),
    "min_constraints": ("abelian",),
    "max_constraints": ("abelian",),
}
# Past these, proving that a solution is unique no longer takes a fraction of a second.
MAX_BOOLEANS = 200
MAX_INT_FAMILY_VALUES = 80
MAX_ABELIAN_SIZE = (8, 12, 8)
MAX_ABELIAN_COMBINATIONS = 10**8
MAX_VALUES = {"int": 20, "abelian": 101}
MAX_MAGNITUDE = 1000
MAX_MODULUS = 24
MAX_MODULI = 12
MAX_CONSTRAINTS = 100


@dataclass(frozen=True)
class Variables:
    """The variables of a template, with every default filled in."""

    integers: tuple[str, ...]
    booleans: tuple[str, ...]
    group: tuple[str, ...]
    values: range
    moduli: range
    counts: range

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        cyclic = (*self.group, "MOD") if self.group else ()
        return (
            *(("int", name) for name in self.integers),
            *(("bool", name) for name in self.booleans),
            *(("int", name) for name in cyclic),
        )

    @cached_property
    def ranges(self) -> tuple[Node, ...]:
        return (
            *([range_term("MOD", self.moduli[0], self.moduli[-1])] if self.group else []),
            *(range_term(name, self.values[0], self.values[-1]) for name in self.integers),
            *(range_term(name, 0, "MOD") for name in self.group),
        )

    def problem(self, constraints: list[Node]) -> Problem:
        return Problem(self.variables, (*self.ranges, *constraints))


@dataclass(frozen=True)
class Spec:
    """Which templates to make. It is checked, and `family` and `size` are filled in, on construction."""

    family: str | None = None
    size: str | None = None
    minimal: bool = False
    generator: str = "fast"
    int_min: int | None = None
    int_max: int | None = None
    mod_min: int | None = None
    mod_max: int | None = None
    min_constraints: int | None = None
    max_constraints: int | None = None
    layout: Variables = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        family, numbers = _read_size(self.family, self.size)
        letters = ("x", "") if family == "sat" else "ibg"
        object.__setattr__(self, "family", family)
        object.__setattr__(self, "size", "".join(f"{n}{c}" for n, c in zip(numbers, letters, strict=False)))
        _check_options(self)
        makers: dict[str, Callable[..., Variables]] = {
            "sat": _sat_layout,
            "int": _int_layout,
            "abelian": _abelian_layout,
        }
        object.__setattr__(self, "layout", makers[family](self, *numbers))


def _read_size(family: str | None, size: str | None) -> tuple[str, list[int]]:
    """With no family given, the size's spelling tells it."""
    if family is not None and family not in FAMILIES:
        raise InputError(f"--family {family!r}: is not a family; choose one of {', '.join(FAMILIES)}")
    text = DEFAULT_SIZES[family or "sat"] if size is None else str(size).strip().lower()
    candidates = [family] if family else list(FAMILIES)
    for name in candidates:
        if found := re.fullmatch(_SIZES[name], text.replace("\N{MULTIPLICATION SIGN}", "x")):
            return name, [int(number) for number in found.groups()]
    examples = " or ".join(f"{DEFAULT_SIZES[name]} for {name}" for name in candidates)
    raise InputError(
        f"--size {text[:40]!r}: is not a size of {family or 'any family'}; write it like {examples}"
    )


def _check_options(spec: Spec) -> None:
    if spec.generator not in GENERATORS:
        raise InputError(f"--generator {spec.generator!r}: is not known; choose {' or '.join(GENERATORS)}")
    for option, families in _RANGE_OPTIONS.items():
        value, flag = getattr(spec, option), "--" + option.replace("_", "-")
        if value is not None and type(value) is not int:
            raise InputError(f"{flag} {value!r}: give a whole number")
        if value is not None and spec.family not in families:
            raise InputError(f"{flag}: is for {' and '.join(families)}, not {spec.family}; leave it out")


def _span(flags: str, low: int | None, high: int | None, default: range, least: int, most: int) -> range:
    low = default[0] if low is None else low
    high = default[-1] if high is None else high
    if not least <= low <= high <= most:
        raise InputError(f"{flags}: are {low} and {high}; give two rising numbers from {least} to {most}")
    return range(low, high + 1)


def _values(spec: Spec, default: range, fewest: int) -> range:
    flags, most = "--int-min and --int-max", MAX_VALUES[str(spec.family)]
    values = _span(flags, spec.int_min, spec.int_max, default, -MAX_MAGNITUDE, MAX_MAGNITUDE)
    if not fewest <= len(values) <= most:
        raise InputError(f"{flags}: span {len(values)} values; {spec.family} takes {fewest} to {most}")
    return values


def _require(holds: bool, spec: Spec, limit: str) -> None:
    if not holds:
        raise InputError(f"--size {spec.size}: is outside the limits of {spec.family}; use {limit}")


def _names(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{number}" for number in range(1, count + 1))


def _sat_layout(spec: Spec, rows: int, columns: int) -> Variables:
    fits = rows <= len(ascii_uppercase) and 2 <= rows * columns <= MAX_BOOLEANS
    _require(fits, spec, f"2 to {MAX_BOOLEANS} variables in at most {len(ascii_uppercase)} rows")
    names = tuple(name for letter in ascii_uppercase[:rows] for name in _names(letter, columns))
    return Variables((), names, (), range(0), range(0), range(0))


def _int_layout(spec: Spec, integers: int, booleans: int) -> Variables:
    values = _values(spec, range(3), fewest=2)
    _require(integers >= 1 and integers + booleans >= 2, spec, "at least 1 integer and 2 variables in all")
    most = MAX_INT_FAMILY_VALUES // len(values)
    limit = f"at most {most} integers of {len(values)} values, and {MAX_BOOLEANS // 4} Booleans"
    _require(integers <= most and booleans <= MAX_BOOLEANS // 4, spec, limit)
    return Variables(_names("x", integers), _names("b", booleans), (), values, range(0), range(0))


def _abelian_layout(spec: Spec, integers: int, booleans: int, group: int) -> Variables:
    # A lone integer could be fixed only by stating its value.
    sizes = zip((2, 1, 1), (integers, booleans, group), MAX_ABELIAN_SIZE, strict=True)
    _require(all(a <= n <= b for a, n, b in sizes), spec, "2i1b1g to {}i{}b{}g".format(*MAX_ABELIAN_SIZE))
    values = _values(spec, range(10), fewest=3)
    moduli = _span("--mod-min and --mod-max", spec.mod_min, spec.mod_max, range(5, 10), 2, MAX_MODULUS)
    if len(moduli) > MAX_MODULI:
        raise InputError(f"--mod-min and --mod-max: span {len(moduli)} values; give at most {MAX_MODULI}")
    fits = max(len(values) ** integers, moduli[-1] ** group) <= MAX_ABELIAN_COMBINATIONS
    limit = f"at most {MAX_ABELIAN_COMBINATIONS:,} combinations of the integers, and of the group's variables"
    _require(fits, spec, f"fewer variables or narrower ranges, with {limit}")
    counts = _counts(spec, integers + booleans + group)
    return Variables(_names("x", integers), _names("b", booleans), _names("g", group), values, moduli, counts)


def _counts(spec: Spec, variables: int) -> range:
    """11 to 14 constraints, and more in proportion above 9 variables. A default yields to a given end."""
    low, high = (math.ceil(count * max(variables, 9) / 9) for count in (11, 14))
    default = range(min(low, spec.max_constraints or low), max(high, spec.min_constraints or high) + 1)
    flags = "--min-constraints and --max-constraints"
    return _span(flags, spec.min_constraints, spec.max_constraints, default, 1, MAX_CONSTRAINTS)
