"""Reads a block line by line, into sentences of prose and claims: values that are given together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from concretize.puzzles.parse_answer import stance
from concretize.puzzles.parse_answer.entries import LINKS, REASONS, SEPARATORS, Sentence, Values
from concretize.puzzles.parse_answer.table_rows import TableReader
from concretize.puzzles.parse_answer.tokens import Lexicon

_BULLET = re.compile(r"(?:[^\w(|+-]|[+-](?!\d)|\(?\d{1,3}[.)] (?=\S)){0,12}")
_HYPOTHETICAL = frozenset({"if", "otherwise", "would", "else", "suppose", "assuming"})
_FOLLOWING_LINES = 3  # that may lie between a name and its value


@dataclass
class Claim:
    """Values that are given together, with the words before the first of them and after the last.

    A `listed` claim is set out as an answer is, and is `bare` when no phrase comes before or runs on from it.
    Values `in_passing` stand in a remark, and count only for variables that have no other.
    """

    stated: Values
    head: str = ""
    tail: str = ""
    listed: bool = True
    bare: bool = True
    in_passing: Values = field(default_factory=dict)

    @property
    def values(self) -> Values:
        return self.in_passing | self.stated

    def add(self, stated: Values) -> None:
        """A variable that is given two values has none."""
        for name, value in stated.items():
            self.stated[name] = value if self.stated.get(name, value) == value else None


def read_lines(text: str, lexicon: Lexicon) -> list[Claim | str]:
    """Lines of a list that follow one another are one claim."""
    parts: list[Claim | str] = []
    for part in _parts(text, lexicon):
        last = parts[-1] if parts else ""
        if isinstance(part, Claim) and isinstance(last, Claim) and _continues(last, part, len(lexicon.sorts)):
            last.add(part.stated)
            last.in_passing |= part.in_passing
            last.tail = ""
            if any(map(str.isalpha, part.head)):  # words that open each line are the story's
                last.head = ""
        else:
            parts.append(part)
    return parts


def _continues(claim: Claim, line: Claim, size: int) -> bool:
    """After a whole list, a line with more to it than a value is a remark."""
    is_remark = len(claim.stated) == size and not line.bare
    return claim.listed and line.listed and not is_remark and not len(line.values) == size > 1


def _parts(text: str, lexicon: Lexicon) -> Iterator[Claim | str]:
    table = TableReader(lexicon)
    waiting: list[Sentence] = []
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        row = None if following.lower().startswith("or ") else lexicon.as_asked(line)
        values: Values | None = dict(row) if row else table.row(line) if "|" in line else None
        if values is None:
            line = line[found.end() :] if (found := _BULLET.match(line)) else line
            waiting += [
                Sentence(each, lexicon) for each in stance.sentences(line) if any(map(str.isalnum, each))
            ]
            continue
        yield from _joined(waiting)
        waiting = []
        if values:  # a row that holds every variable may end with a verdict
            is_whole = len(values) == len(lexicon.sorts) > 1
            yield Claim(values, tail=line.strip("| ").rpartition("|")[2] if is_whole else "")
    yield from _joined(waiting)


def _joined(sentences: list[Sentence]) -> Iterator[Claim | str]:
    """Reads each sentence with those that complete it."""
    index, heading = 0, None
    while index < len(sentences):
        sentence, used = sentences[index], 0
        if heading and sentence.at(0).name and not sentence.entries:
            sentence = Sentence(f"{heading} {sentence.text}", sentence.lexicon)
        else:
            is_heading = sentence.at(0).text in ("true", "false") and sentence.text.endswith(":")
            heading = sentence.text if is_heading else None
            sentence, used = _completed(sentence, sentences[index + 1 : index + 1 + _FOLLOWING_LINES])
        index += 1 + used
        yield _claim(sentence) or sentence.text


def _completed(sentence: Sentence, following: list[Sentence]) -> tuple[Sentence, int]:
    """A value may come a few lines after its name, and `or False` on the line after a value."""
    if (
        sentence.entries
        and following
        and following[0].at(0).text == "or"
        and 1 < len(following[0].tokens) < 5
    ):
        return Sentence(f"{sentence.text.rstrip('.')} {following[0].text}", sentence.lexicon), 1
    names = [index for index, token in enumerate(sentence.tokens[:80]) if token.name]
    if all(entry.loose for entry in sentence.entries) and any(map(sentence.opens_clause, names)):
        for used, later in enumerate(following, start=1):
            if later.at(0).name or later.entries:
                break
            joined = Sentence(f"{sentence.text.rstrip('.:?,')}: {later.text}", sentence.lexicon)
            is_short = not sentence.entries and len(later.tokens) < 4
            if any(is_short or not entry.loose for entry in joined.entries):
                return joined, used
    return sentence, 0


def _claim(sentence: Sentence) -> Claim | None:
    if not sentence.entries:
        return None
    tokens, first = sentence.tokens, sentence.entries[0]
    before = tokens[: first.start]
    if sentence.at(first.start + 1).text == "==" and any(token.text == "(" for token in before):
        return None  # code
    claim = Claim({}, head=sentence.text[: tokens[first.start].start])
    opens = not any(token.is_word and token.text not in ("variable", "name") for token in before)
    is_dressed = bool(before) and before[-1].text in LINKS | {"("} and not stance.opens_a_trial(claim.head)
    end = _fill(claim, sentence, has_remarks=opens or is_dressed)
    claim.tail = sentence.text[tokens[end - 1].end :]
    runs_on = sentence.at(end).is_word and sentence.at(end).text not in REASONS
    is_condition = claim.head.lower().startswith("if ") and not sentence.is_wrapped(first.start)
    is_tried = is_condition or sentence.at(first.end).text in ("would", "implies")
    claim.listed = (opens or is_dressed) and not is_tried and not (runs_on and stance.rejects(claim.tail))
    claim.bare = opens and not runs_on
    return claim


def _fill(claim: Claim, sentence: Sentence, *, has_remarks: bool) -> int:
    """Adds the sentence's entries to `claim`, and gives the end of the last one that counts."""
    depth = sentence.tokens[sentence.entries[0].start].depth
    remarked = supposed = False
    position = end = sentence.entries[0].start
    for entry in sentence.entries:
        between = sentence.tokens[position : entry.start]
        remarked = remarked or any(token.text in REASONS and token.depth <= depth for token in between)
        supposed = supposed or any(token.text in _HYPOTHETICAL for token in between)
        in_remark = has_remarks and (remarked or sentence.tokens[entry.start].depth > depth)
        position = entry.end
        if not entry.loose and not in_remark:
            claim.add(entry.values)
        elif not claim.values or (not supposed and sentence.at(entry.start - 1).text in SEPARATORS):
            claim.in_passing |= entry.values
        else:
            continue
        end = entry.end
    return end
