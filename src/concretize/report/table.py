"""One table as HTML, CSV, Markdown, LaTeX and terminal text. A cell's text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from rich.cells import cell_len

from concretize.report.page import render
from concretize.report.text import NOTHING, one_line

Cell = str | int | float | None

# Made only of digits and signs, such as "-3.0 [-9.1, +2.2]", so it can call or link nothing.
_FIGURES = re.compile(r"[-+]?\d[\d.,%]*( \[[-+\d., ]+\])?")
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},  # after a line break these would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\ufffd": "?",
    NOTHING: "--",
}


@dataclass(frozen=True)
class Table:
    """A table of results. The first `labels` columns name a row, and the others hold figures."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1
    caption: str = ""

    def html(self, number: str = "") -> Markup:
        """`number`, from a template's `numbered`, goes before the caption."""
        head, *body = self._texts()
        shown = [head, *(without_repeats(body) if self.labels > 1 else body)]
        head_cells, *rows = [[_split_limits(str(text)) for text in row] for row in shown]
        return render(
            "table.html", head=head_cells, rows=rows, labels=self.labels, caption=self.caption, number=number
        )

    def plain_html(self) -> Markup:
        """A bare `<table>`, for a page that has its own styles."""
        head, *rows = self._texts()
        cells = [Markup().join(Markup("<th>{}</th>").format(text) for text in head)]
        cells += [Markup().join(Markup("<td>{}</td>").format(text) for text in row) for row in rows]
        body = Markup().join(Markup("<tr>{}</tr>").format(row) for row in cells)
        return Markup("<table>{}</table><p><small>{}</small></p>").format(body, self.caption)

    def csv(self) -> str:
        """Numbers keep all their digits. Text that a spreadsheet would run gets a leading apostrophe."""
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(map(_csv, row) for row in [self.columns, *self.rows])
        return out.getvalue()

    def markdown(self) -> str:
        head, *body = [[_markdown(text) for text in row] for row in self._texts()]
        rule = [":--" if i < self.labels else "--:" for i in range(len(head))]
        lines = [f"| {' | '.join(row)} |" for row in [head, rule, *body]]
        return "\n".join([*lines, *(["", _markdown(one_line(self.caption))] if self.caption else []), ""])

    def latex(self) -> str:
        """A `tabular` that needs no package, under its caption as a comment."""
        head, *body = [" & ".join(map(_latex, row)) + r" \\" for row in self._texts()]
        shape = "l" * self.labels + "r" * (len(self.columns) - self.labels)
        lines = [rf"\begin{{tabular}}{{{shape}}}", r"\hline", head, r"\hline", *body, r"\hline"]
        comment = [f"% {_latex(one_line(self.caption))}"] if self.caption else []
        return "\n".join([*comment, *lines, r"\end{tabular}", ""])

    def terminal(self) -> str:
        """Aligned plain text, with no colour codes and no markup."""
        head, *body = texts = self._texts()
        widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
        lines = [self._aligned(row, widths) for row in [head, ["-" * width for width in widths], *body]]
        return "\n".join([one_line(self.caption), *lines] if self.caption else lines)

    def files(self, stem: str) -> dict[str, str]:
        """The three exports, for `Part.files`."""
        return {f"{stem}.csv": self.csv(), f"{stem}.md": self.markdown(), f"{stem}.tex": self.latex()}

    def _texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in [self.columns, *self.rows]]

    def _aligned(self, row: list[str], widths: list[int]) -> str:
        pads = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        cells = [text + pads[i] if i < self.labels else pads[i] + text for i, text in enumerate(row)]
        return "  ".join(cells).rstrip()


def without_repeats(rows: Sequence[Sequence[Cell]]) -> list[list[Cell]]:
    """The rows, with a first label left blank where it repeats the one above."""
    return [["" if i and row[0] == rows[i - 1][0] else row[0], *row[1:]] for i, row in enumerate(rows)]


def _text(cell: Cell) -> str:
    if cell is None:
        return NOTHING
    if isinstance(cell, str):
        return one_line(cell)
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"


def _split_limits(text: str) -> tuple[str, str]:
    """An estimate apart from its interval, which the page sets smaller."""
    found = _FIGURES.fullmatch(text)
    return (text[: found.start(1)], found[1].strip()) if found and found[1] else (text, "")


def _csv(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    text = one_line(cell)
    return text if re.fullmatch(r"[-+]?[\d.]+", text) else re.sub(r'(^|;)(?=[\s"]*[-+=@])', r"\1'", text)


def _markdown(text: str) -> str:
    if _FIGURES.fullmatch(text):
        return text
    text = re.sub(r"[\\`*_\[\]|~$]|:(?=//)|(?<=www)\.", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)
