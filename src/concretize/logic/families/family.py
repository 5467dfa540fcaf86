"""The record that defines a family, and helpers for checking its size and options."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from string import ascii_uppercase

from concretize.core.errors import InputError
from concretize.logic.generators.base import Generator, Schema

_MAX_MAGNITUDE = 1000


@dataclass(frozen=True, kw_only=True)
class Family:
    """A kind of template.

    Attributes:
        size_format: How a size is spelt, with `{}` for each of its numbers.
        schema: Takes the size's numbers, and `options` as keywords. It checks them and fills in defaults.
        options: Those of `GeneratorOptions` that only some families take, and that this one does.
        generators: By the name that `--generator` gives. The default is `fast`.
        hint: What a prompt that asks for code says about the constraints.
        example: That prompt's lines of example code. Their names must occur in no generated template.
        ladder: Sizes from easy to hard, `default_size` among them.
        largest_probe: The size at which `diagnose` stops climbing the ladder, if not at its top.
        paper_sizes: Its sets in `--preset paper`.
        in_default_run: Whether `run` builds a set of it when no set is named.
    """

    name: str
    size_format: str
    default_size: str
    schema: Callable[..., Schema]
    options: tuple[str, ...] = ()
    generators: Mapping[str, Callable[[Schema], Generator]]
    hint: str
    example: tuple[str, ...]
    ladder: tuple[str, ...]
    largest_probe: str | None = None
    paper_sizes: tuple[str, ...] = ()
    in_default_run: bool = False

    def parse_size(self, size: str) -> list[int] | None:
        found = re.fullmatch(self.size_format.replace("{}", "([0-9]{1,30})"), size)
        return [int(number) for number in found.groups()] if found else None


class SizeLimitError(Exception):
    """A size is outside a family's limits. The message states them."""


def require_size(holds: bool, limit: str) -> None:
    if not holds:
        raise SizeLimitError(limit)


def numbered(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{number}" for number in range(1, count + 1))


def grid_names(rows: int, columns: int, fewest: int, most: int) -> tuple[str, ...]:
    """`A1`, `A2`, ..., `B1`, ...: a letter for each row and a number for each column."""
    fits = rows <= len(ascii_uppercase) and fewest <= rows * columns <= most
    require_size(fits, f"{fewest} to {most} variables in at most {len(ascii_uppercase)} rows")
    return tuple(name for letter in ascii_uppercase[:rows] for name in numbered(letter, columns))


def option_range(
    flags: str, low: int | None, high: int | None, default: range, least: int, most: int
) -> range:
    """The range between two options, either of which may be left to `default`."""
    low = default[0] if low is None else low
    high = default[-1] if high is None else high
    if not least <= low <= high <= most:
        raise InputError(f"{flags}: are {low} and {high}; give two rising numbers from {least} to {most}")
    return range(low, high + 1)


def dead_ends_option(given: int | None, most: int) -> int:
    """`most` is a little above what the generator has been seen to reach, so as to refuse the hopeless at once."""
    if (given or 0) > most:
        raise InputError(f"--min-dead-ends {given}: give 0 to {most:,} at this size, or a larger size")
    return given or 0


def integer_values(family: str, low: int | None, high: int | None, default: range, widths: range) -> range:
    """The range of `--int-min` and `--int-max`, whose length must be one of `widths`."""
    flags = "--int-min and --int-max"
    values = option_range(flags, low, high, default, -_MAX_MAGNITUDE, _MAX_MAGNITUDE)
    if len(values) not in widths:
        raise InputError(f"{flags}: span {len(values)} values; {family} takes {widths[0]} to {widths[-1]}")
    return values
