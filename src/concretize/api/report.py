"""`concretize report` as a function."""

import importlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from concretize.core.errors import InputError, Unfinished, require_extra
from concretize.core.files import PathLike, read_json, write_json, write_text
from concretize.core.runs import MANIFEST, PAGE, SUMMARY, read_manifest
from concretize.core.version import FORMAT
from concretize.report.eval.gate import is_above, why_unseen, without_gap
from concretize.report.frame import call_rows
from concretize.report.page import Part, notebook_html, write_page
from concretize.report.text import listed, printable

if TYPE_CHECKING:
    import pandas

# In the order of the page. Each is a module of `concretize.report` with a function `part`.
_KINDS = ("eval", "diagnose", "ladder", "suite", "train", "explain", "diversity")
_COMBINED = "combined"


@dataclass(frozen=True)
class Report:
    """The report on one or more runs.

    `summary` is what summary.json holds, `page` is the HTML file, and `terminal` is the short version.
    """

    summary: dict[str, Any] = field(repr=False)
    page: Path
    terminal: str = field(repr=False)
    _runs: tuple[Path, ...] = field(default=(), repr=False, compare=False)
    _html: str | None = field(default=None, repr=False, compare=False)

    def gaps_above(self, limit: float, *, end: Literal["low", "high"] = "low") -> list[dict[str, Any]]:
        """The rows of `summary["gaps"]` that fail `--fail-if-gap` at `limit` (a fraction).

        With `low` these gaps are shown to be above the limit; with `high` they are not shown to be within it.
        A row also fails if such a gap could not be seen in it: the model is at chance on code, or replies with
        no answer could hide it.

        Raises:
            InputError: When no row fails but a model has no gap on some set, so that it never passes for lack of one.
            Unfinished: In its place, when calls are missing.
        """
        if not 0 <= limit <= 1 or end not in ("low", "high"):
            raise InputError(
                f"limit {limit!r}, end {end!r}: give a fraction from 0 to 1, and 'low' or 'high'"
            )
        rows = self.summary["gaps"] if "eval" in self.summary["kinds"] else []
        failed = [row for row in rows if is_above(row, limit, end) or why_unseen(row, limit, end)]
        lacking = without_gap(self.summary) if rows else []
        if failed or (rows and not lacking):
            return failed
        words = "there is no gap to check" + (f" for {listed(lacking)}" if lacking else "")
        if not self.summary.get("complete", True):
            raise Unfinished(f"{words} yet; finish the run first", self)
        advice = ", or leave that run out" if lacking else ""
        raise InputError(f"{words}; evaluate pairs with the methods formal and natural{advice}")

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each call, with its result and its pair's set, size, setting and wordings.

        The rows are read from the run folders now. `correct` is missing for a call with no grade, so its mean
        leaves those out, as the report does.
        """
        require_extra("pandas", "to_pandas", "pandas")
        import pandas

        frame = pandas.DataFrame(call_rows(self._runs, keep_reruns_apart="compare" in self.summary["kinds"]))
        return frame if frame.empty else frame.astype({"correct": "boolean"})

    def _repr_html_(self) -> str | None:
        return self._html


R = TypeVar("R", bound=Report)


def write_report(runs: PathLike | Iterable[PathLike], *, output: PathLike | None = None) -> Report:
    """Write report.html, summary.json, and the tables and figures, from saved runs. No model is called.

    `runs` is a run folder or several, of any kinds; the shards of one run are merged. The files go in the
    folder `output`: by default the run itself, or, with several runs, `combined` inside the first. An
    `output` that ends in `.html` gets the page alone.
    """
    folders = distinct_runs(runs)
    by_kind = _by_kind(folders)
    alone = folders[0] if len(folders) == 1 else None
    target = (alone or folders[0] / _COMBINED) if output is None else output_path(output, alone)
    parts = {
        kind: importlib.import_module(f"concretize.report.{kind}").part(of) for kind, of in by_kind.items()
    }
    return publish(Report, _with_own_files(parts), folders, target)


def publish(kind: type[R], parts: dict[str, Part], runs: list[Path], target: Path) -> R:
    """Write the parts to `target`, a folder or a page."""
    summary = _merged(parts)
    page = target if _is_page(target) else target / PAGE
    write_page(page, list(parts.values()))
    if page != target:
        _write_beside(target, parts, summary)
    terminal = "\n\n".join(part.terminal.strip("\n") for part in parts.values() if part.terminal)
    html = notebook_html(list(parts.values()), page)
    return kind(summary, page, printable(terminal), tuple(run.resolve() for run in runs), html)


def distinct_runs(runs: PathLike | Iterable[PathLike]) -> list[Path]:
    folders: dict[Path, Path] = {}
    for run in map(Path, [runs] if isinstance(runs, str | os.PathLike) else runs):
        folders.setdefault(run.resolve(), run)
    if not folders:
        raise InputError("there is no run to report on; give at least one run folder")
    return list(folders.values())


def _by_kind(folders: list[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {kind: [] for kind in _KINDS}
    for folder in folders:
        kind = read_manifest(folder).kind
        if kind not in found:
            raise InputError(f"{folder}: a run of {kind!r} has no report; give runs of {', '.join(_KINDS)}")
        found[kind].append(folder)
    return {kind: runs for kind, runs in found.items() if runs}


def _is_page(target: Path) -> bool:
    return target.suffix.lower() in (".html", ".htm") and not target.is_dir()


def output_path(output: PathLike, own_run: Path | None = None) -> Path:
    """`output`, unless a report there would replace that of a run other than `own_run`."""
    target = Path(output)
    home = target.parent if target.name == PAGE else target
    if (home / MANIFEST).exists() and not (own_run and home.resolve() == own_run.resolve()):
        raise InputError(f"{home}: is a run, whose own report would be replaced; choose another -o")
    return target


def _with_own_files(parts: dict[str, Part]) -> dict[str, Part]:
    """The parts, with the kind put before each file name that an earlier part has taken."""
    taken: set[str] = set()
    renamed = {}
    for kind, part in parts.items():
        files = {f"{kind}-{name}" if name in taken else name: text for name, text in part.files.items()}
        taken |= set(files)
        renamed[kind] = replace(part, files=files)
    return renamed


def _merged(parts: dict[str, Part]) -> dict[str, Any]:
    """One summary. `warnings` are joined; any other key that is taken gets its kind put before it."""
    files = [name for part in parts.values() for name in part.files]
    summary: dict[str, Any] = {"format": FORMAT, "kinds": list(parts), "files": files}
    for kind, part in parts.items():
        for key, value in part.summary.items():
            if key == "warnings":
                summary[key] = [*summary.get(key, []), *value]
            elif key != "format":
                summary[f"{kind}_{key}" if key in summary else key] = value
    return summary


def _write_beside(folder: Path, parts: dict[str, Part], summary: dict[str, Any]) -> None:
    """Write the files and the summary. A table or figure that only an earlier report had would mislead."""
    try:
        stale = set(read_json(folder / SUMMARY)["files"]) - set(summary["files"])
    except (InputError, KeyError, TypeError):
        stale = set()
    for part in parts.values():
        for name, content in part.files.items():
            write_text(folder / name, content)
    for path in folder.iterdir():
        if path.name in stale and path.suffix in (".csv", ".md", ".tex", ".svg"):
            path.unlink()
    write_json(folder / SUMMARY, summary)
