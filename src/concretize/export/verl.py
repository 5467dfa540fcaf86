"""Writes a config of `concretize train` as the files that verl needs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from concretize.core.errors import InputError, require_extra
from concretize.core.files import PathLike
from concretize.export.verl_config import write_export
from concretize.training.config import Grpo, read_train_config
from concretize.training.inputs import read_inputs


def export_verl(
    kind: str,
    config: PathLike | Mapping[str, Any],
    *,
    output: PathLike,
    frozen_url: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Write a config of `train` as verl's parquet files, reward settings and launch scripts.

    `kind` is `abstraction` or `translators`, and `config` and `overrides` are as for `train`. Each phase gets
    a folder in `output`; their launch scripts are returned in the order to run them. `frozen_url` is the
    OpenAI-compatible server that will hold the frozen translator while the other one trains.
    """
    if kind not in ("abstraction", "translators"):
        raise InputError(f"{kind!r} cannot be exported to verl; choose abstraction or translators")
    settings = read_train_config(kind, config, {**(overrides or {}), "output": output})
    assert isinstance(settings, Grpo)
    require_extra("data", "export verl", "pyarrow")
    return write_export(settings, read_inputs(settings), settings.output, frozen_url)
