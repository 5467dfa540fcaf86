"""What the reports of `diagnose` and `ladder` share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from concretize.core.records import Result
from concretize.report.page import Part
from concretize.report.text import counted, times
from concretize.report.warnings import Caution
from concretize.stats.intervals import Interval


class UnsettledKind(NamedTuple):
    """How to warn about one kind of call that may hide a right answer."""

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
        "cut_offs",
        "Cut-off replies",
        ("cut-off reply", "cut-off replies"),
        "Read a few. If they reached the cap without going round in circles, raise --max-tokens.",
    ),
    "format_error": UnsettledKind(
        "format_errors", "Format errors", ("format error", "format errors"), "Read a few in results.jsonl."
    ),
    "error": UnsettledKind(
        "failed_calls", "Failed calls", ("failed call", "failed calls"), "The same command asks them again."
    ),
}


def counts_of(row: Result) -> dict[str, int]:
    """What one call adds to a run's totals."""
    tokens = {"prompt_tokens": row.prompt_tokens or 0, "completion_tokens": row.completion_tokens or 0}
    return {"calls": 1, row.status: 1, "tokens_estimated": bool(row.tokens_estimated), **tokens}


def token_sentences(story: str, gap: Interval | None, totals: Mapping[str, int], more: str = "") -> str:
    """The token gap, then `more`, then what makes the counts inexact. Empty if there is no gap."""
    if gap is None:
        return ""
    sentences = [f"{story} takes {times(gap)} times the completion tokens of its code.", more]
    if estimated := totals["tokens_estimated"]:
        sentences.append(f"Tokens were estimated for {counted(estimated, 'reply', 'replies')}.")
    if cut := totals["truncated"]:
        replies = counted(cut, *UNSETTLED_KINDS["truncated"].nouns)
        sentences.append(f"Tokens are counted only up to the cap for {replies}.")
    return " ".join(filter(None, sentences))


def joined(parts: Sequence[Part]) -> Part:
    """Several runs' parts, one after another. Their summaries' lists are joined."""
    if len(parts) == 1:
        return parts[0]
    lists = (key for key, value in parts[0].summary.items() if isinstance(value, list))
    summary = {key: [row for one in parts for row in one.summary[key]] for key in lists}
    files = {name: text for one in parts for name, text in one.files.items()}
    html = Markup("").join(Markup(one.html) for one in parts)
    return Part(parts[0].title, html, summary, files, "\n\n".join(one.terminal for one in parts))
