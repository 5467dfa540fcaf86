"""The options that `build` and `run` share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from concretize.cli.options.model import Calling

_ROLES = ("translator", "back_translator", "solver", "auditor")


@dataclass(frozen=True)
class Building:
    n: Annotated[
        int | None, Option("-n", help="Pairs to keep in each set. Default: 100, or all of --templates.")
    ] = None
    seed: Annotated[int | None, Option(help="Chooses the templates and how they are told. Default: 0.")] = (
        None
    )
    templates: Annotated[
        Path | None, Option(help="Your own: JSON Lines, Z3 Python, DIMACS CNF, or a folder of those.")
    ] = None
    name: Annotated[str | None, Option(help="The set's name in reports. Default: family and size.")] = None
    tellings: Annotated[int | None, Option(help="Stories for each template. Default: 1.")] = None
    wordings: Annotated[
        list[str] | None,
        Option(
            "--wording",
            help="The narrator's switches, repeated or joined by commas: conditionals, double-negation, "
            "negated-definitions, aliases, dialogue, padding, distractors, symbols, typos, shuffle, or random.",
        ),
    ] = None
    half: Annotated[str | None, Option(help="Use only half a or half b of the narrator's wording.")] = None
    settings: Annotated[list[Path] | None, Option(help="A file of further settings for the narrator.")] = None
    search: Annotated[bool, Option("--search", help="Learn which wordings the solver fails on.")] = False
    translator: Annotated[
        str | None, Option(help="A model that writes the stories. Default: the narrator.")
    ] = None
    back_translator: Annotated[str | None, Option(help="Checks each story. Default: the translator.")] = None
    backgrounds: Annotated[
        str | None, Option(help="Scenes for the translator: a file, a folder or a Hub data set.")
    ] = None
    repairs: Annotated[int | None, Option(help="Further tries after a mismatch. Default: 2.")] = None
    allow_symbols: Annotated[
        bool, Option("--allow-symbols", help="Keep, and mark, stories that quote code or variable names.")
    ] = False
    solver: Annotated[str | None, Option(help="Keep only the puzzles that this model finds hard.")] = None
    rollouts: Annotated[int | None, Option(help="Tries that the solver gets. Default: 16.")] = None
    max_passes: Annotated[
        int | None, Option(help="Most passes that count as hard. Default: under half, so 7 in 16.")
    ] = None
    risk: Annotated[
        float | None,
        Option(help="Stop rollouts sooner and let this share of decisions differ, such as 0.01."),
    ] = None
    all_rollouts: Annotated[bool, Option("--all-rollouts", help="Never stop early: unbiased pass rates.")] = (
        False
    )
    control: Annotated[bool, Option("--control", help="The solver must also pass the formal twin.")] = False
    auditor: Annotated[str | None, Option(help="Another model that back-translates each kept pair.")] = None
    patience: Annotated[int | None, Option(help="Stop when this many stories give nothing. Default: 50.")] = (
        None
    )
    lookahead: Annotated[
        int | None, Option(help="Start this many more stories than can be needed: sooner, but dearer.")
    ] = None

    def options(self, calling: Calling, table: dict[str, Any], *, aside: bool) -> dict[str, Any]:
        """Keyword arguments of `build`: a set's `table` from the config, under the flags that were given."""
        given = {
            name: value for name, value in asdict(self).items() if value is not None and value is not False
        }
        roles = {
            role: calling.model(role, given.get(role), aside=aside, own=table.get(role)) for role in _ROLES
        }
        if (translator := roles["translator"]) and not roles["back_translator"]:
            # It starts from the translator's settings, but has a temperature of its own.
            inherited = dict(translator) | {"temperature": None}
            roles["back_translator"] = calling.model(
                "back_translator",
                translator.name,
                aside=aside,
                own=table.get("back_translator"),
                base=inherited,
            )
        return table | given | {role: model for role, model in roles.items() if model}
