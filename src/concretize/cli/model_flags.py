"""The flags of every command that calls a model: the fields of `Model` and `Limits`, --set and --config."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

import typer

from concretize.core.errors import InputError
from concretize.core.files import PathLike
from concretize.core.options import Option, declared, heading

if TYPE_CHECKING:
    from concretize.api.config import RunConfig
    from concretize.models.settings import Limits, Model

_NAMES = "Such as openai/gpt-6-luna, server/NAME@URL, hf/REPO or batch/NAME@FOLDER."
ModelNames = Annotated[
    list[str] | None, typer.Option("--model", metavar="MODEL", help=f"{_NAMES} Repeatable.")
]
# A list, so that a second --model is refused and does not replace the first.
OneModelName = Annotated[list[str] | None, typer.Option("--model", metavar="MODEL", help=_NAMES)]
RunOutput = Annotated[Path, typer.Option("-o", "--output", help="The run folder.")]

_SECRETS = ("key_env", "headers")
_MODELS, _CALLS = "Model settings", "Calls and budgets"
_log = logging.getLogger(__name__)


@heading(_MODELS)
class _Flags(TypedDict, total=False):
    set: Annotated[
        str,
        Option(
            "One role's setting, such as solver.key_env=MY_KEY or judge.extra.top_k=20. Repeatable.",
            repeatable=True,
        ),
    ]
    config: Annotated[PathLike, Option("A TOML file with a table for each role, and any other options.")]
    dry_run: Annotated[
        bool, Option("Show a prompt, the number of calls and their cost, and stop.", heading=_CALLS)
    ]


def _split(flag: str, item: str, form: str) -> tuple[str, str]:
    cuts = [item.index(mark) for mark in "=:" if mark in item]
    if not cuts or min(cuts) == 0:
        # The item is not shown, since it may be a secret.
        raise InputError(f"{flag}: write each one as {form}")
    return item[: min(cuts)].strip(), item[min(cuts) + 1 :].strip()


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


class ModelFlags:
    """Turns the flags that were `given` into `Model`s and `Limits`. `group` declares the command's other options.

    The plain flags override a role's table in --config, and --set overrides both.
    """

    def __init__(self, given: dict[str, Any], group: Any) -> None:
        self.given = given
        self._options = declared(group) if group else {}
        self._hosts: dict[str, frozenset[tuple[str, str]]] = {}

    @staticmethod
    def options() -> dict[str, Option]:
        from concretize.models.settings import Limits, Model

        return {
            name: replace(option, heading=option.heading or title)
            for group, title in ((Model, _MODELS), (_Flags, _MODELS), (Limits, _CALLS))
            for name, option in declared(group).items()
        }

    @cached_property
    def config(self) -> "RunConfig":
        from concretize.api.config import read_config

        return read_config(self.given.get("config"), self._options)

    def models(self, names: list[str] | None) -> "list[Model]":
        """The models to measure: those of --model, or else those in the config."""
        models = self._models("model", names or [], auxiliary=False)
        # With `--model BASE --model TRAINED --trained-from BASE`, only the second was trained.
        return [
            m.model_copy(update={"trained_from": None}) if m.trained_from == m.name else m for m in models
        ]

    def one_model(self, names: list[str] | None, command: str) -> "Model":
        if len(models := self.models(names)) != 1:
            raise InputError(f"{command} takes one model; give --model once")
        return models[0]

    def limits(self) -> "Limits":
        from concretize.models.settings import Limits

        return self.config.limits_with(
            {name: self.given[name] for name in declared(Limits) if name in self.given}
        )

    def keywords(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords of the command's function: the config's, under `options`, with `limits` and `dry_run`."""
        calls = {"limits": self.limits(), "dry_run": self.given.get("dry_run", False)}
        return self.config.options | dict(options) | calls

    def roles(
        self, options: Mapping[str, Any], *roles: str, table: Mapping[str, Any] = {}, auxiliary: bool = True
    ) -> dict[str, Any]:
        """The model in each of `roles` that has one, named by `options`, a set's `table` or the config.

        An auxiliary role, such as the judge, does not take the sampling flags.
        """
        found: dict[str, Model] = {}
        for role in roles:
            names = [options[role]] if role in options else []
            models = self._models(role, names, auxiliary, table.get(role))
            if role == "back_translator" and not models and (translator := found.get("translator")):
                # It starts from the translator's settings, but has a temperature of its own.
                inherited = dict(translator) | {"temperature": None}
                models = self._models(role, [translator.name], auxiliary, table.get(role), inherited)
            if len(models) > 1:
                raise InputError(f"{self.config.source}: names {len(models)} models as '{role}'; keep one")
            if models:
                found[role] = models[0]
        return found

    def _models(
        self, role: str, names: list[str], auxiliary: bool, own: Any = None, base: Any = None
    ) -> "list[Model]":
        from concretize.api.config import with_settings

        tables = self.config.tables(role, names, own, base)
        overrides = self._overrides(role, auxiliary, [table["name"] for table in tables])
        models = [
            with_settings(table, settings, role) for table, settings in zip(tables, overrides, strict=True)
        ]
        self._keep_secrets_to_one_host(models, role)
        unused = not models and "config" not in self.given and role != "back_translator"
        if unused and any(owner == role for owner, *_ in self._sets()):
            raise InputError(f"--set {role}: there is no {role}; add --{role}, or drop the setting")
        return models

    def _keep_secrets_to_one_host(self, models: "list[Model]", role: str) -> None:
        flags = ["--key-env and --header"] * any(map(self.given.get, _SECRETS))
        flags += [
            f"--set {role}" for owner, setting, *_ in self._sets() if owner == role and setting in _SECRETS
        ]
        addresses = [model.address for model in models]
        hosts = frozenset((one.kind, one.place) for one in addresses if one.provider.remote)
        for flag in flags:
            self._hosts[flag] = self._hosts.get(flag, hosts) | hosts
            if len(self._hosts[flag]) > 1:
                raise InputError(
                    f"{flag} would send a key or header to more than one host; give each role its own with "
                    "--set ROLE.key_env=NAME, or each model its own in --config"
                )

    def _overrides(self, role: str, auxiliary: bool, names: list[str]) -> list[dict[str, Any]]:
        """What the flags say about each of the models `names`."""
        from concretize.models.settings import Model

        options = {
            name: option for name, option in declared(Model).items() if not (auxiliary and option.sampling)
        }
        settings = {name: self.given[name] for name in options if name in self.given}
        headers, extra = settings.pop("headers", ()), settings.pop("extra", ())
        each = {
            name: _paired(name, settings.pop(name), names)
            for name in list(settings)
            if options[name].repeatable
        }
        fields = (_split("--extra", item, "NAME=JSON") for item in extra)
        settings["headers"] = dict(_split("--header", item, "NAME=VALUE") for item in headers)
        settings["extra"] = {name: _value(text) for name, text in fields}
        for owner, setting, name, text in self._sets():
            if owner == role and name:
                settings[setting][name] = _value(text) if setting == "extra" else text
            elif owner == role:
                settings[setting] = text
        return [
            {name: values[index] for name, values in each.items()} | settings for index in range(len(names))
        ]

    def _sets(self) -> Iterator[tuple[str, str, str, str]]:
        """Each --set as role, setting, the name of a header or field if it is one, and value."""
        from concretize.api.config import ROLES

        for item in self.given.get("set", ()):
            path, text = _split("--set", item, "ROLE.SETTING=VALUE")
            owner, setting, name = [*path.split(".", 2), "", ""][:3]
            owner, setting = owner.replace("-", "_"), setting.replace("-", "_")
            if (
                owner not in ROLES
                or setting in ("", "name")
                or bool(name) != (setting in ("headers", "extra"))
            ):
                raise InputError(
                    f"--set {path}: write ROLE.SETTING, ROLE.headers.NAME or ROLE.extra.NAME, "
                    f"where ROLE is one of {', '.join(ROLES)}; a model is named by its role's own flag"
                )
            yield owner, setting, name, text


def _paired(setting: str, values: list[str], names: list[str]) -> list[str | None]:
    """A repeated flag's value for each model. An empty one leaves the setting out for that model."""
    flag, labels = f"--{setting.replace('_', '-')}", setting == "label"
    # Release 0.1.0 took the last of these two, and refused a model that was named twice.
    last_wins = setting in ("reasoning_effort", "revision") and len(set(names)) == len(names)
    if not names or last_wins or (len(values) == 1 and not labels):
        if names and len(set(values)) > 1:
            _log.warning(
                "%s is given %d times, and the last holds for every model. To compare values, name the model "
                "once for each, or give each model a table in --config.",
                *(flag, len(values)),
            )
        values = values[-1:] * len(names)
    if len(values) != len(names):
        raise InputError(
            f"{flag} is given {len(values)} time(s) for {len(names)} model(s); give it once for each --model"
        )
    return [value or None for value in values]
