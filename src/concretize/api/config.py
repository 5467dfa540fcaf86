"""The TOML file of `--config`: a table for each role, the limits, the sets of a run, and other options."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from concretize.core.errors import InputError
from concretize.core.files import PathLike, read_toml
from concretize.core.options import Option, declared
from concretize.core.validation import validated
from concretize.models.settings import Limits, Model
from concretize.pipeline.options import RecipeOptions, RunOptions

ROLES = ("model", "translator", "back_translator", "solver", "auditor", "judge")
Table = dict[str, Any]


def _merged(table: Mapping[str, Any], overrides: Mapping[str, Any]) -> Table:
    both = {**table, **overrides}
    for key in ("headers", "extra"):
        if isinstance(table.get(key), dict) and key in overrides:
            both[key] = {**table[key], **overrides[key]}
    return both


def _names(tables: Sequence[Table]) -> list[str]:
    return [table["name"] for table in tables if "name" in table]


class RunConfig(BaseModel):
    """A parsed config file. A role is a model's name, a table of `Model`'s fields, or a list of those."""

    model_config = ConfigDict(extra="forbid")

    model: list[Table] = []
    translator: list[Table] = []
    back_translator: list[Table] = []
    solver: list[Table] = []
    auditor: list[Table] = []
    judge: list[Table] = []
    limits: Table = {}
    sets: list[Table] = []
    options: Table = {}
    source: str = Field(default="", exclude=True)

    @field_validator(*ROLES, mode="before")
    @classmethod
    def _role(cls, given: Any) -> list[Any]:
        listed = given if isinstance(given, list) else [given]
        return [{"name": one} if isinstance(one, str) else one for one in listed]

    def tables(
        self, role: str, names: Sequence[str], own: Any = None, base: Table | None = None
    ) -> list[Table]:
        """The settings of the models `names`, or else of those that the file names for `role`.

        A table without a name serves every model of its role. One with a name serves that model alone, and a
        model that is named several times takes its tables in turn. `own` is one set's entry for the role, which
        overrides the file's. Both override `base`.
        """
        where = f"{self.source}, [{role}]"
        tables: list[Table] = getattr(self, role)
        in_set: list[Table] = getattr(validated(RunConfig, {role: own or []}, where), role)
        names = list(names) or _names(in_set) or _names(tables)
        found = []
        for index, name in enumerate(names):
            named = [table for table in tables if table.get("name") == name]
            if len(named) == names.count(name):
                named = [named[names[:index].count(name)]]
            settings = (base or {}) | {"name": name}
            for table in (*(table for table in tables if "name" not in table), *named, *in_set):
                if table.get("name", name) == name:
                    settings = _merged(settings, table)
            validated(Model, settings, where if self.source else f"the model for '{role}'")
            found.append(settings)
        return found

    def limits_with(self, overrides: Mapping[str, Any]) -> Limits:
        validated(Limits, self.limits, f"{self.source}, [limits]")
        return validated(Limits, {**self.limits, **overrides}, "the options")


def with_settings(table: Table, settings: Table, role: str) -> Model:
    return validated(Model, _merged(table, settings), f"the options for '{role}'")


def read_config(file: PathLike | None, command: Mapping[str, Option]) -> RunConfig:
    """Read a config for a command with these options.

    A key outside the tables is an option. One of `run` that `command` lacks is ignored, so one file serves both.
    """
    if file is None:
        return RunConfig()
    path, known = Path(file), declared(RunOptions) | dict(command)
    keys = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    tables = {key: keys.pop(key) for key in (*ROLES, "limits", "sets") if key in keys}
    config = validated(RunConfig, {**tables, "source": str(path)}, str(path))
    config.options = {key: value for key, value in _options(keys, known, path, "").items() if key in command}
    config.sets = [_options(table, declared(RecipeOptions), path, ", [[sets]]") for table in config.sets]
    return config


def _options(table: Table, known: Mapping[str, Option], path: Path, part: str) -> Table:
    """Check the keys of `table`. A path is taken relative to the config's folder, if there is such a file."""
    if unknown := sorted(table.keys() - known.keys()):
        raise InputError(f"{path}{part}: '{unknown[0]}' is not a setting; correct or remove it")

    def found(given: Any) -> Any:
        if isinstance(given, list):
            return list(map(found, given))
        return (
            str(path.parent / given) if isinstance(given, str) and (path.parent / given).exists() else given
        )

    return {key: found(value) if known[key].is_path else value for key, value in table.items()}
