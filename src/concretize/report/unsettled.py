"""How `diagnose` and `ladder` warn about calls that may hide a right answer."""

from typing import NamedTuple

from concretize.report.text import counted
from concretize.report.warnings import Caution


class UnsettledKind(NamedTuple):
    code: str
    title: str
    nouns: tuple[str, str]
    advice: str

    def caution(self, model: str, count: int, consequence: str) -> Caution:
        text = f"{model} has {counted(count, *self.nouns)}. Counted as wrong or as right, {consequence}. {self.advice}"
        return Caution(self.code, self.title, text)


# By the status of a result.
UNSETTLED_KINDS = {
    "truncated": UnsettledKind(
        "cut_offs", "Cut-off replies", ("cut-off reply", "cut-off replies"), "Raise --max-tokens."
    ),
    "format_error": UnsettledKind(
        "format_errors", "Format errors", ("format error", "format errors"), "Read a few in results.jsonl."
    ),
    "error": UnsettledKind(
        "failed_calls", "Failed calls", ("failed call", "failed calls"), "The same command asks them again."
    ),
}
