"""`concretize export hf` as a function."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from concretize.core.errors import require_extra
from concretize.core.files import PathLike, write_text
from concretize.core.records import Pair
from concretize.data.pairs import read_pairs
from concretize.export.card import card
from concretize.export.folder import exporting
from concretize.export.splits import DEFAULT_SPLITS, read_shares, split
from concretize.models.calls import well_formed
from concretize.puzzles.parse_story import answer_text
from concretize.puzzles.prompts import Prompts

_BATCH = 2000
_MODELS = {"made": ("writer", "back_translator", "auditor"), "difficulty": ("solver",)}


def export_hf(
    pairs: PathLike | Iterable[Pair],
    *,
    output: PathLike,
    splits: str | Mapping[str, float] = DEFAULT_SPLITS,
    seed: int = 0,
) -> dict[str, int]:
    """Write parquet splits and a data card that `datasets.load_dataset(output)` opens. Nothing is uploaded.

    `splits` gives each split's share. No two splits share a template, under any renaming of its variables,
    and `seed` decides which templates go where. Returns the number of pairs in each split.
    """
    require_extra("data", "export hf", "pyarrow")
    shares = read_shares(splits)
    divided = split(read_pairs(pairs), shares, seed)
    paths = {name: f"data/{name}.parquet" for name in divided}
    with exporting(Path(output), "hf") as place:
        write_text(place("README.md"), card(divided, paths, seed))
        for name, members in divided.items():
            _write_parquet(place(paths[name]), members)
    return {name: len(members) for name, members in divided.items()}


def _write_parquet(path: Path, pairs: Sequence[Pair]) -> None:
    import pyarrow
    import pyarrow.parquet

    # Stated, so that a split in which some field is always null has the same types as the others.
    schema = pyarrow.schema({name: "int64" if name == "format" else "string" for name in _row(pairs[0])})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for start in range(0, len(pairs), _BATCH):
            writer.write_table(
                pyarrow.Table.from_pylist(list(map(_row, pairs[start : start + _BATCH])), schema)
            )


def _row(pair: Pair) -> dict[str, Any]:
    """Nested fields are JSON text, since Arrow would give every row the variables of all the others."""
    row: dict[str, Any] = pair.row() | {"extra": pair.model_extra or None}
    for field, roles in _MODELS.items():
        for role in row.get(field, {}).keys() & roles:
            row[field][role] = row[field][role].partition("@")[0]
    texts = {
        "id": pair.id,
        "template_id": pair.cluster,
        "family": pair.family,
        "size": pair.size,
        "set": pair.set_name,
        "code": pair.code,
        "content": pair.content,
        "formal_prompt": Prompts().solve(pair, "formal"),
        "natural_prompt": Prompts().solve(pair, "natural"),
        "answer": answer_text(pair.solution),
    }
    nested = ("definitions", "solution", "made", "difficulty", "spans", "extra")
    return {
        **{name: well_formed(text) for name, text in texts.items()},
        **{name: None if row.get(name) is None else json.dumps(row[name]) for name in nested},
        "format": pair.format,
    }
