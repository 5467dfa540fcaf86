"""Reads a table row by row: a variable in each row, a variable in each column, or a grid."""

from concretize.core.records import Value
from concretize.puzzles.parse_answer.entries import Sentence, Values
from concretize.puzzles.parse_answer.hedges import is_ambiguous_word
from concretize.puzzles.parse_answer.tokens import Lexicon

_VALUE_HEADINGS = frozenset({"value", "assignment", "answer", "result", "truth"})


class TableReader:
    """Reads the rows of a table, under the last row of headings that it saw."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._headings: list[Sentence] = []

    def row(self, line: str) -> Values | None:
        """The values in a row. None says that the line is not a row: its bars only separate entries."""
        cells = [Sentence(cell.strip(), self._lexicon) for cell in line.strip("| ").split("|")]
        if len(cells) < 2 or any(entry for entry in cells[0].entries if not entry.loose):
            return None
        values = self._by_row(cells) or self._by_column(cells) or self._by_grid(cells)
        if not values and any(entry for cell in cells for entry in cell.entries if not entry.loose):
            return None
        if not values and any(map(str.isalnum, line)):
            self._headings = cells
        return values

    def _name(self, cell: Sentence) -> str | None:
        """The variable that opens a cell or stands in its parentheses, among any words."""
        named = [(i, token.name) for i, token in enumerate(cell.tokens) if token.name]
        marked = [name for i, name in named if cell.is_wrapped(i)] or [
            name for i, name in named if i == 0 or not cell.at(i - 1).is_word or self._is_last(name, i, cell)
        ]
        return marked[0] if marked and all(entry.loose for entry in cell.entries) else None

    @staticmethod
    def _is_last(name: str, index: int, cell: Sentence) -> bool:
        """A name with a digit in it cannot be the last word of the story's phrase, as `rain` could."""
        return index == len(cell.tokens) - 1 and not name.isalpha()

    def _value(self, name: str, cell: Sentence) -> Value | None:
        """The value in a cell that is known to hold one."""
        entries = Sentence(f"{name}: {cell.text}", self._lexicon).entries
        return entries[0].values.get(name) if entries else None

    def _among(self, name: str, cells: list[Sentence]) -> Values:
        """With no heading to go by, a cell that is only a value comes before one that opens with it."""
        ranked: dict[tuple[bool, bool], set[Value | None]] = {}
        for cell in cells:
            first = cell.at(0)
            runs_on = cell.at(1).is_word and cell.at(1).text not in ("or", "to")
            if self._lexicon.value(name, first) is not None and not (runs_on and is_ambiguous_word(first)):
                is_rule_number = first.is_number and self._lexicon.sorts[name] is bool
                ranked.setdefault((runs_on, is_rule_number), set()).add(cell.value_at(name, 0))
        if not ranked:
            return {}
        found = ranked[min(ranked)] - {None}
        return {name: found.pop() if len(found) == 1 else None}

    def _by_row(self, cells: list[Sentence]) -> Values:
        names = [self._name(cell) for cell in cells]
        places = [index for index, name in enumerate(names) if name]
        if not places or (
            len(places) > 1 and len(places) >= len(cells) - 1 and places[1] == places[0] + 1 > 1
        ):
            return {}
        headed = [
            cell
            for heading, cell in zip(self._headings, cells, strict=False)
            if len(self._headings) == len(cells)
            and not _VALUE_HEADINGS.isdisjoint(t.text for t in heading.tokens)
        ]
        if len(headed) == 1 and (name := names[places[0]]):
            return {name: self._value(name, headed[0])}
        values: Values = {}
        name = None
        for start, end in zip(places, [*places[1:], len(cells)], strict=True):
            name = name if name and name not in values else names[start] or ""  # a remark may name another
            values |= self._among(name, cells[start + 1 : end])
        if name and not values and len(places) == 1:
            return self._among(name, cells[: places[0]][-1:]) or self._unknown(name, cells[-1])
        return values

    def _unknown(self, name: str, cell: Sentence) -> Values:
        """A value in words, or one of an enumeration that is not in the solution."""
        value = None if self._name(cell) else self._value(name, cell)
        return {} if value is None else {name: value}

    def _by_column(self, cells: list[Sentence]) -> Values:
        names = [self._name(heading) for heading in self._headings]
        return self._zipped(names, cells) if len(names) == len(cells) else {}

    def _by_grid(self, cells: list[Sentence]) -> Values:
        """A row's label and a column's heading make a name together, as `A` and `1` make `A1`."""
        label = cells[0].text.rpartition(" ")[2]
        headings = [heading.text.rpartition(" ")[2] for heading in self._headings[1 - len(cells) :]]
        names = [self._lexicon.name(label + each) or self._lexicon.name(each + label) for each in headings]
        return self._zipped(names, cells[1:]) if len(names) == len(cells) - 1 and all(names) else {}

    def _zipped(self, names: list[str | None], cells: list[Sentence]) -> Values:
        values = {name: self._value(name, cell) for name, cell in zip(names, cells, strict=True) if name}
        return values if any(value is not None for value in values.values()) else {}
