"""Reads files as people save them, and writes files so that a crash leaves the old one whole."""

import glob
import io
import json
import os
import sys
import tomllib
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from pydantic_core import PydanticSerializationError, to_json

from concretize.core.errors import InputError, Unfinished
from concretize.core.version import FORMAT

PathLike = str | os.PathLike[str]
MAX_LINE = 64_000_000
_MAX_JSON = 2**31
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


@contextmanager
def open_text(path: PathLike, errors: str = "strict") -> Iterator[TextIO]:
    """Open UTF-8 or UTF-16 text, with or without a byte-order mark and with any line ending."""
    try:
        raw = Path(path).open("rb")  # noqa: SIM115 (the wrapper closes it)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    with io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), errors) as file:
        try:
            yield file
        except UnicodeError:
            raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from None


def read_text(path: PathLike, limit: int = MAX_LINE, errors: str = "strict") -> str:
    """The whole file, refused when it has more than `limit` characters. `errors` is as for `open`."""
    with open_text(path, errors) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path}: is longer than the limit of {limit:,} characters; use a smaller file")
    return text


def _parse(text: str, where: str, fix: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{where}: is not valid JSON (it is nested too deeply); {fix}") from None
    except ValueError as error:
        reason = getattr(error, "msg", str(error)).removesuffix(" at").removesuffix(" starting")
        if isinstance(error, json.JSONDecodeError) and "\n" in text.strip():
            where += f", line {error.lineno}"
        raise InputError(f"{where}: is not valid JSON ({reason}); {fix}") from None


def read_json(path: PathLike) -> Any:
    if Path(path).is_file() and Path(path).stat().st_size > _MAX_JSON:
        raise InputError(f"{path}: is larger than the limit of 2 GiB; split it, or save it as JSON Lines")
    return _parse(read_text(path, limit=_MAX_JSON), str(path), "repair or replace the file")


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply to be read; flatten it") from None
    except ValueError as error:
        raise InputError(f"{path}: is not valid TOML; repair it: {error}") from None


def read_lines(path: PathLike, errors: str = "strict") -> Iterator[str]:
    """Each line with its ending. One past the limit is refused before the rest of it is read."""
    # Release 0.1.0 put no limit on a reply's size, and its results must stay readable.
    limit = _MAX_JSON if Path(path).name == "results.jsonl" else MAX_LINE
    with open_text(path, errors) as file:
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), start=1):
            if len(line) > limit:
                raise InputError(
                    f"{path}, line {number}: is longer than the limit of {limit:,} characters; shorten it"
                )
            yield line


def read_jsonl(path: PathLike, *, may_be_cut: bool = False) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row with its line number. Blank lines are skipped, and with `may_be_cut` so is half a last line."""
    for number, line in enumerate(read_lines(path, "replace" if may_be_cut else "strict"), start=1):
        # Joining files with `cat` leaves byte-order marks in the middle.
        if text := line.lstrip("\ufeff").strip():
            try:
                row = _parse(text, f"{path}, line {number}", "write one whole JSON object on each line")
            except InputError:
                if may_be_cut and not line.endswith("\n"):
                    return
                raise
            if not isinstance(row, dict):
                raise InputError(
                    f"{path}, line {number}: is not a JSON object; write one object on each line"
                )
            yield number, row


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be made a folder ({error.strerror}); choose another output"
        ) from None


def _hold(scratch: BinaryIO) -> None:
    """Mark an open scratch file as in use, until it is closed. Windows never deletes an open file anyway."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(scratch, fcntl.LOCK_EX | fcntl.LOCK_NB)


def remove_scratch(folder: Path, names: str = "**/.*") -> None:
    """Delete the scratch files that a killed process left. Those of a live one stay."""
    for scratch in folder.glob(f"{names}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            with scratch.open("r+b") as file:
                _hold(file)
            scratch.unlink()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only when the block ends without an error."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device, which must not be replaced
        return
    path = path.resolve()
    make_folder(path.parent)
    remove_scratch(path.parent, glob.escape(f".{path.name}"))
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with scratch.open("xb") as held:
            with suppress(OSError):  # some network file systems have no locks
                _hold(held)
            yield scratch
            os.fsync(held.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: PathLike) -> Iterator[TextIO]:
    """Write text atomically. A lone surrogate, which models do emit, becomes its JSON escape."""
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def write_text(path: PathLike, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def write_json(path: PathLike, data: Mapping[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **data}, indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n")


def json_line(row: Mapping[str, Any]) -> str:
    """One row of a JSON Lines file. Characters that some readers take for line ends are escaped."""
    return _ended(_encode({"format": FORMAT, **row}))


def quick_json_line(row: Mapping[str, Any]) -> str:
    """The same line in about half the time, if the row has no float, which pydantic spells otherwise."""
    try:
        text = to_json({"format": FORMAT, **row}, indent=0)
    except PydanticSerializationError:  # a lone surrogate
        return json_line(row)
    # Only indented JSON has a space after each colon. A line break in a string is escaped, so it stays.
    return _ended(text.replace(b",\n", b", ").replace(b"\n", b"").decode())


def _ended(line: str) -> str:
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def write_jsonl(path: PathLike, rows: Iterable[Mapping[str, Any]]) -> int:
    """Stream rows to a file atomically, and count them."""
    count = 0
    with writing(path) as file:
        for row in rows:
            file.write(json_line(row))
            count += 1
    return count


@contextmanager
def locked(lock: Path, output: Path) -> Iterator[None]:
    """Hold `lock` so that no second process works on `output`. The system frees it if we are killed."""
    from filelock import FileLock, Timeout

    make_folder(lock.parent)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise Unfinished(f"{output}: another process is working on it; run this again when it ends") from None
    with held:
        yield
