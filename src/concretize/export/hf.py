"""Writes pairs as a Hugging Face data set: one config with every field, and one in chat format for each method.

It streams. A first pass checks each pair, notes what the splits and the card need, and spools it to a temporary
file. A second pass writes each split from that file, a batch at a time.
"""

import json
import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Unpack

from concretize.core.errors import InputError, require_extra
from concretize.core.files import PathLike, write_text
from concretize.core.options import checked, documents
from concretize.core.records import Pair
from concretize.data.pairs import iter_pairs
from concretize.export.card import DEFAULT_CONFIG, Card
from concretize.export.folder import exporting
from concretize.export.options import HfOptions
from concretize.export.splits import PairKey, read_shares, split
from concretize.models.address import without_place
from concretize.models.calls import well_formed
from concretize.puzzles.methods import DEFAULT_METHODS, FORMAL, METHODS, NATURAL
from concretize.puzzles.prompts import Prompts, user
from concretize.puzzles.worked import worked_solution
from concretize.runs.grid import read_methods

_BATCH = 2000
_MODELS = {"made": ("writer", "back_translator", "auditor"), "difficulty": ("solver",)}
_IN_EXTRA = {"any_solution", "solution_count", "dead_ends"}

_log = logging.getLogger(__name__)
_Row = dict[str, Any]


@documents(HfOptions)
def export_hf(
    pairs: PathLike | Iterable[Pair], *, output: PathLike, **options: Unpack[HfOptions]
) -> dict[str, int]:
    """Write parquet splits and a data card that `datasets.load_dataset(output)` opens. Nothing is uploaded.

    `load_dataset(output, METHOD)` gives `prompt` and `completion` as chat messages, with the `code` and
    `solution` that `concretize.rewards` need. Returns the number of pairs in each split.

    No two splits share a template, under any renaming of its variables.

    Options:
        {options}
    """
    require_extra("data", "export hf", "pyarrow")
    options = checked(HfOptions, options, "export hf")
    shares, texts = read_shares(options["splits"]), Prompts.load(options["prompts"])
    chosen = read_methods(options["methods"] or DEFAULT_METHODS, METHODS)
    seed, worked = options["seed"], options["worked"]
    card, keys, offsets = Card(seed, worked), [], []
    with tempfile.TemporaryFile() as spool:
        for pair in iter_pairs(pairs):
            card.add(pair)
            keys.append(PairKey.of(pair))
            offsets.append(spool.tell())
            spool.write(json.dumps(pair.row()).encode() + b"\n")
        divided = split(keys, shares, seed)
        with exporting(Path(output), "hf") as place:
            readme, left_out = place("README.md"), Counter[str]()
            for name, members in divided.items():
                spooled = _spooled(spool, [offsets[index] for index in members])
                left_out += _write_split(place, name, spooled, chosen, worked, texts)
            by_split = {name: [keys[index] for index in members] for name, members in divided.items()}
            write_text(readme, card.text(by_split, chosen, left_out))
    for method, count in left_out.items():
        _log.warning(
            "%d pair(s) are left out of '%s': their worked solutions would be too long", count, method
        )
    return {name: len(members) for name, members in divided.items()}


def _spooled(spool: IO[bytes], offsets: Iterable[int]) -> Iterator[Pair]:
    for offset in offsets:
        spool.seek(offset)
        yield Pair.model_validate(json.loads(spool.readline()))


def _write_split(
    place: Callable[[str], Path],
    name: str,
    pairs: Iterable[Pair],
    methods: Sequence[str],
    worked: bool,
    prompts: Prompts,
) -> Counter[str]:
    """Returns, by method, how many pairs were left out."""
    left_out: Counter[str] = Counter()
    with ExitStack() as opened:
        files = {
            config: opened.enter_context(_ParquetFile(place(Card.path(config, name))))
            for config in (DEFAULT_CONFIG, *methods)
        }
        for pair in pairs:
            files[DEFAULT_CONFIG].add(row := _row(pair, prompts))
            for method in methods:
                prompt = prompts.solve(pair, method)
                if completion := _completion(pair, method, worked):
                    files[method].add(_chat_row(row, prompt, completion))
                else:
                    left_out[method] += 1
        if empty := [config for config, file in files.items() if not file.count]:
            raise InputError(
                f"no pair of the {name} split has a worked solution for '{empty[0]}' that is short enough; "
                "use smaller problems, or drop --worked"
            )
    return left_out


class _ParquetFile:
    """Writes rows in batches. Every column is text, apart from `format` and lists of messages."""

    def __init__(self, path: Path) -> None:
        self._path, self.count = path, 0
        self._rows: list[_Row] = []
        self._writer: Any = None

    def __enter__(self) -> "_ParquetFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._flush()
        if self._writer:
            self._writer.close()

    def add(self, row: _Row) -> None:
        self._rows.append(row)
        self.count += 1
        if len(self._rows) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        import pyarrow
        import pyarrow.parquet

        if not self._rows:
            return
        if self._writer is None:
            # Stated, so that a split in which some field is always null has the same types as the others.
            message = pyarrow.struct({"role": pyarrow.string(), "content": pyarrow.string()})
            types = {int: pyarrow.int64(), list: pyarrow.list_(message)}
            schema = {name: types.get(type(value), pyarrow.string()) for name, value in self._rows[0].items()}
            self._writer = pyarrow.parquet.ParquetWriter(self._path, pyarrow.schema(schema))
        self._writer.write_table(pyarrow.Table.from_pylist(self._rows, self._writer.schema))
        self._rows = []


def _completion(pair: Pair, method: str, worked: bool) -> str | None:
    if not worked:
        return METHODS[method].ideal_reply(pair)
    try:
        return worked_solution(pair, method)
    except InputError:
        return None


def _chat_row(row: _Row, prompt: str, completion: str) -> _Row:
    return {
        "prompt": user(well_formed(prompt)),
        "completion": [{"role": "assistant", "content": well_formed(completion)}],
        **{name: row[name] for name in ("code", "solution", "id", "template_id", "family", "set", "format")},
    }


def _row(pair: Pair, prompts: Prompts) -> _Row:
    """Nested fields are JSON text, since Arrow would give every row the variables of all the others."""
    row = pair.row()
    row["extra"] = {
        **pair.model_dump(include=_IN_EXTRA, exclude_none=True),
        **(pair.model_extra or {}),
    } or None
    for field, roles in _MODELS.items():
        for role in row.get(field, {}).keys() & roles:
            row[field][role] = without_place(row[field][role])
    texts = {
        "id": pair.id,
        "template_id": pair.cluster,
        "family": pair.family,
        "size": pair.size,
        "set": pair.set_name,
        "code": pair.code,
        "content": pair.content,
        "formal_prompt": prompts.solve(pair, FORMAL.name),
        "natural_prompt": prompts.solve(pair, NATURAL.name),
        "answer": NATURAL.ideal_reply(pair),
    }
    nested = ("definitions", "solution", "made", "difficulty", "spans", "extra")
    return {
        **{name: well_formed(text) for name, text in texts.items()},
        **{name: None if row.get(name) is None else json.dumps(row[name]) for name in nested},
        "format": row["format"],
    }
