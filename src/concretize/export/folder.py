"""The folder that an export writes: it replaces only an earlier export, and only when every file is ready."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from concretize.core.errors import InputError
from concretize.core.files import read_json, replacing, write_json

_MARK = ".concretize-export.json"


@contextmanager
def exporting(folder: Path, kind: str) -> Iterator[Callable[[str], Path]]:
    """Writes an export whole or not at all. Yields a function from a file's name to its scratch path.

    Files that the earlier export wrote and this one does not are removed. A user's other files stay.
    """
    earlier, names = _earlier_files(folder, kind), []
    with ExitStack() as staged:

        def place(name: str) -> Path:
            if name not in earlier and (folder / name).exists():
                raise InputError(
                    f"{folder / name}: is not from an earlier export; move it or choose another -o"
                )
            names.append(name)
            return staged.enter_context(replacing(folder / name))

        yield place
        write_json(folder / _MARK, {"kind": kind, "files": sorted({*earlier, *names})})
    for name in earlier - set(names):
        (folder / name).unlink(missing_ok=True)
    write_json(folder / _MARK, {"kind": kind, "files": sorted(names)})


def _earlier_files(folder: Path, kind: str) -> set[str]:
    if not (folder / _MARK).is_file():
        return set()
    mark = read_json(folder / _MARK)
    if not isinstance(mark, dict) or mark.get("kind") != kind or not isinstance(mark.get("files"), list):
        raise InputError(f"{folder}: holds an export of another kind; choose another folder with -o")
    return {
        str(name) for name in mark["files"] if (folder / str(name)).resolve().is_relative_to(folder.resolve())
    }
