"""The options of every command that generates templates."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Option


@dataclass(frozen=True)
class Templating:
    family: Annotated[str | None, Option(help="sat, int or abelian. Default: that of --size, or sat.")] = None
    size: Annotated[str | None, Option(help="Default: 3x3 for sat, 3i3b for int, 3i3b3g for abelian.")] = None
    minimal: Annotated[bool, Option("--minimal", help="Remove redundant constraints.")] = False
    generator: Annotated[
        str | None, Option(help="fast (the default), or paper for the paper's algorithms on Z3.")
    ] = None
    int_min: Annotated[int | None, Option(help="The integers' least value. Default: 0.")] = None
    int_max: Annotated[
        int | None, Option(help="The integers' greatest value. Default: 2 for int, 9 for abelian.")
    ] = None
    mod_min: Annotated[int | None, Option(help="The least MOD, for abelian. Default: 5.")] = None
    mod_max: Annotated[int | None, Option(help="The greatest MOD, for abelian. Default: 9.")] = None
    min_constraints: Annotated[
        int | None, Option(help="For abelian. Default: 11, and more above 9 variables.")
    ] = None
    max_constraints: Annotated[
        int | None, Option(help="For abelian. Default: 14, and more above 9 variables.")
    ] = None

    def options(self) -> dict[str, Any]:
        """Those that were given, as keyword arguments of `generate` and `Spec`."""
        return {
            name: value for name, value in asdict(self).items() if value is not None and value is not False
        }
