"""Finds `name: value` statements in one line of a reply, whatever Markdown or LaTeX dresses them.

Every pattern is bounded and every line is scanned a fixed number of times, so the time is linear.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

# None stands for a value that is hedged or of the wrong sort.
Assignment = tuple[str, bool | int | None]

_TRUTH = {"true": True, "t": True, "yes": True, "\u22a4": True, "1": True}
_TRUTH |= {"false": False, "f": False, "no": False, "\u22a5": False, "0": False}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split())}

_LATEX = {
    "to": "->",
    "rightarrow": "->",
    "Rightarrow": "->",
    "mapsto": "->",
    "top": "\u22a4",
    "bot": "\u22a5",
}
_LATEX |= {
    "neq": "!=",
    "ne": "!=",
    "le": "<=",
    "leq": "<=",
    "ge": ">=",
    "geq": ">=",
    "lor": " or ",
    "vee": " or ",
}
_LATEX |= {"neg": " not ", "lnot": " not ", "equiv": "=", "coloneqq": "=", "pm": "\u00b1", "pmod": " mod "}
_LINE_BREAK = re.compile(r"\\\\|\\n(?![a-z]{1,12}\b)|<br ?/?>|</(?:li|p|tr)>|\r")
_DRESS = re.compile(
    r"\\(?:begin|end)\{\w{1,20}\*?\}(?:\{[lcr| ]{1,20}\})?|\\(?P<command>[A-Za-z]{1,20})|\\[ ,;:!()\[\]]"
    r"|</?[a-z]{1,10}>|(?P<product>(?<=\d) ?\* ?(?=\d))"
)
_DROPPED = str.maketrans(
    "\u2212\u2010&~\t",
    "--|  ",
    "*`$\\{}[]\"'\u201c\u201d\u2018\u2019\u200b\ufeff\ufe0f\u2705\u2713\u2714\u274c\u2717",
)
_SPACERS = re.compile(
    r"\\(?:q?quad|land|wedge|(?:[hv]space\*?|(?:text|cell)?color)\{[^{}]{1,20}\})|&nbsp;|&(?= ?[:=])|(?<=[:=]) ?&"
)
_SUBSCRIPT = re.compile("</?sub>")
_STRUCK = re.compile(r"~~[^~\n]{1,200}~~")
_ANGLED = re.compile(r"<(true|false|-?\d{1,30})>", re.IGNORECASE)
# As in `<A1>True</A1>` and `<variable name="A1">True</variable>`. A tag of lower-case letters alone is markup.
_ELEMENT = re.compile(
    r"<(?:(?![a-z]{1,10}>|h\d>)(\w{1,80})|\w{1,20} (?:name|id)=[\"'](\w{1,80})[\"'])> ?([\w+-]{1,30}) ?</\w{1,80}>"
)
_NEGATION = re.compile(r"\u00ac ?|(?<!\w)!(?=[^\W\d])")
_UNDERLINE = re.compile(r"(?<!\w)_{1,3}|_{1,3}(?!\w)")
_SPACES = re.compile(" {2,}")

_NAME = r"(?<![\w.])\w{1,80}"
_VALUE = rf"(?:(?:[+-]?\d{{1,30}}(?:\.\d{{1,30}})?|true|false|yes|no|t|f|{'|'.join(_NUMBERS)})(?!\w)|[\u22a4\u22a5])"
_REMARK = r"\((?:[^()]|\([^()]{0,80}\)){0,200}\)"
_POINTS_TO = (
    r"(?::=|==|->|=>|[:=\u2192\u21d2\u21a6\u2013\u2014]|- |\b(?:is|are|must be|equals)\b(?::| also)?)"
)
_ASSIGNMENT = re.compile(
    rf"(?P<names>{_NAME}(?:(?: ?= ?|, (?:and )?| and )[^\W\d]\w{{0,79}}){{0,30}}?) ?(?:{_REMARK} ?)?"
    rf"{_POINTS_TO} ?(?:all |both )?(?P<value>{_VALUE})",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    rf"[ ,(]{{0,3}}(?:/ ?{_VALUE}|(?:and/or|or|if(?! not,| it w(?:ere|as)\b)|unless)\b)"
    rf"| ?(?:,|\||to|-|\u2013|\.\.|[-=]>|\u2192) ?{_VALUE} ?(?:[,.;)]|$)| ?[+\u00d7%^] ?\w",
    re.IGNORECASE,
)
# As in `A1: No rain fell`.
_OPENS_A_SENTENCE = re.compile(
    r"(?:no|yes|t|f) (?!and\b|because|since|as\b)[a-z]{2,20}(?: |$)", re.IGNORECASE
)
_BETWEEN = re.compile(
    rf" ?(?:{_REMARK})?(?: ?(?!because|since|as\b|so\b)[a-z]{{2,20}}(?: [a-z\d]{{1,20}})?(?=[,;]))?"
    r"[ ,;.|\u2227\u2022-]{0,6}(?:(?:and|but|while|whereas) )?"
)
_BULLET = re.compile(r"(?:[^\w]|\d{1,3}[.)] ){0,12}(?:variable )?", re.IGNORECASE)
_DESCRIBED = re.compile(
    rf"({_NAME}) ?[:=\u2013\u2014-] ?(.{{1,300}}?)"
    rf"(?:[:\u2192\u2013\u2014.]|(?<![<>!])=|[-=]>| -| \() ?({_VALUE})\)?\.?",
    re.I,
)
_TUPLE = re.compile(
    r"\(?((?:\w{1,80}, ?){1,200}\w{1,80})\)? ?[:=] ?\(?((?:[\w+-]{1,30}, ?){1,200}[\w+-]{1,30})\)?\.?"
)
_INNER_TUPLE = re.compile(
    r"\(((?:\w{1,80}, ?){1,200}\w{1,80})\) ?= ?\(((?:[\w+-]{1,30}, ?){1,200}[\w+-]{1,30})\)"
)
# Each has one name and its value: `(A1, True)`, `name: A1, value: true`, `The lamp is on (A1): True`, `A1 True`.
_SPELT_OTHERWISE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\w)\((\w{{1,80}}), ?({_VALUE})\)",
        rf"\b(?:name|variable): ?(\w{{1,80}}), ?value: ?({_VALUE})",
        rf"^[^():=|]{{1,200}} \((\w{{1,80}})\) ?: ?({_VALUE})(?=\.?$)",
        rf"^(?:- )?(\w{{1,80}})(?:, ?| )({_VALUE})$",
    )
]
_BY_VALUE = re.compile(r"(true|false)(?: variables| statements)? ?: ?(.{1,2000}?)\.?", re.IGNORECASE)
_LITERAL = re.compile(r"(not )?(\w{1,80})(?: ?[,\u2227] ?(?:and )?| and | |\.?$)", re.IGNORECASE)
_VALUE_HEADING = re.compile(r"(?:final |truth |assigned )?(?:value|assignment|answer)", re.IGNORECASE)
_WORKED_OUT = re.compile(r"\d mod \w{1,20} ?= ?\d{1,30}\.?$")
_IS_VALUE = re.compile(_VALUE, re.IGNORECASE)


def _undress(found: re.Match[str]) -> str:
    return (
        "\u00d7" if found["product"] else _LATEX.get(found["command"] or "", "" if found["command"] else " ")
    )


def plain_lines(text: str) -> list[str]:
    """The lines of `text` without emphasis, maths markup, quotes or brackets."""
    text = _LINE_BREAK.sub("\n", unicodedata.normalize("NFKC", text))
    text = _ELEMENT.sub(r"\n\1\2: \3\n", text)
    text = _ANGLED.sub(r"\1", _STRUCK.sub("", _SUBSCRIPT.sub("", text)))
    text = _DRESS.sub(_undress, _SPACERS.sub(" ", text)).translate(_DROPPED)
    text = _SPACES.sub(" ", _UNDERLINE.sub("", _NEGATION.sub("not ", text)))
    return [line.strip() for line in text.split("\n")]


@dataclass(frozen=True)
class AnswerLine:
    """`leads` says that the line starts with its assignments, and `bare` that no sentence runs on from them."""

    assignments: tuple[Assignment, ...] = ()
    leads: bool = False
    bare: bool = False


def _loose(name: str) -> str:
    return name.replace("_", "").casefold()


class Reader:
    """Reads assignments to the variables of `solution`, which also gives each one's sort."""

    def __init__(self, solution: Mapping[str, bool | int]) -> None:
        self._solution = solution
        self._spellings: dict[str, str | None] = {}
        for name in solution:
            self._spellings[_loose(name)] = None if _loose(name) in self._spellings else name
        self._columns: list[str | None] = []
        self._headings: list[str] = []

    def name(self, text: str) -> str | None:
        """The variable that `text` spells, as `A_1` and `a1` spell `A1`."""
        return text if text in self._solution else self._spellings.get(_loose(text))

    def line(self, text: str) -> AnswerLine:
        if text.count("|") >= 1 and (row := self._table_row(text)):
            return AnswerLine(row, leads=True, bare=True)
        text = _INNER_TUPLE.sub(self._untupled, text)
        for pattern in _SPELT_OTHERWISE:
            text = pattern.sub(lambda one: f"{one[1]}: {one[2]}" if self.name(one[1]) else one[0], text)
        text = text[_skip(_BULLET, text, 0) :]
        if listed := self._tuple(text) or self._by_value(text) or self._literals(text):
            return AnswerLine(listed, leads=True, bare=True)
        line = self._run(text)
        settled = line.bare or not _WORKED_OUT.search(text)
        if line.leads and settled and all(value is not None for _, value in line.assignments):
            return line
        if described := self._described(text):
            return AnswerLine(described, leads=True, bare=True)
        if line.leads:
            return line
        # In the middle of a line, `==` is code.
        inside = (found for found in _ASSIGNMENT.finditer(text) if "==" not in found[0])
        return AnswerLine(tuple(one for found in inside for one in self._assigned(found)))

    def _value(self, name: str, text: str) -> bool | int | None:
        text = text.lower()
        if isinstance(self._solution[name], bool):
            return _TRUTH.get(text)
        if whole := re.fullmatch(r"([+-]?\d+)(?:\.0+)?", text):
            return int(whole[1])
        return _NUMBERS.get(text)

    def _assigned(self, found: re.Match[str]) -> list[Assignment]:
        words = [word for word in re.findall(r"\w+", found["names"]) if word != "and"]
        text = found.string
        negated = text[max(0, found.start() - 4) : found.start()].lower() == "not "
        hedged = (
            negated or _HEDGE.match(text, found.end()) or _OPENS_A_SENTENCE.match(text, found.start("value"))
        )
        names = [name for name in map(self.name, words) if name]
        return [(name, None if hedged else self._value(name, found["value"])) for name in names]

    def _run(self, text: str) -> AnswerLine:
        """The assignments that follow one another from the start of the line. What comes after is a remark."""
        run: list[Assignment] = []
        position = end = 0
        while found := _ASSIGNMENT.match(text, position):
            if not run and not self.name(re.split(r"\W", found["names"])[0]):
                break
            run += self._assigned(found)
            end = found.end()
            position = _skip(_BETWEEN, text, end)
        runs_on = re.match(r",? [^\W\d]", text[end : end + 3])
        return AnswerLine(tuple(run), leads=bool(run), bare=not runs_on)

    def _described(self, text: str) -> tuple[Assignment, ...]:
        """`A1: the lamp is on -> True`, or `x1 = 3 - 1 = 2`."""
        found = _DESCRIBED.fullmatch(text)
        name = self.name(found[1]) if found else None
        if (
            not found
            or not name
            or any(self.name(word) for word in re.findall(r"\w+(?= ?[:=]?$| ?:)", found[2]))
        ):
            return ()
        if _IS_VALUE.fullmatch(found[2].strip()) or re.search(r"\b(?:or|if|unless)\b", found[2][:12]):
            return ()
        return ((name, self._value(name, found[3])),)

    def _tuple(self, text: str) -> tuple[Assignment, ...]:
        """`(A1, A2) = (True, False)`."""
        found = _TUPLE.fullmatch(text)
        if not found:
            return ()
        names, values = ([part.strip() for part in side.split(",")] for side in found.groups())
        return self._zipped([self.name(name) for name in names], values)

    def _untupled(self, found: re.Match[str]) -> str:
        names, values = (side.replace(" ", "").split(",") for side in found.groups())
        if len(names) != len(values) or not all(map(self.name, names)):
            return found[0]
        return ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))

    def _by_value(self, text: str) -> tuple[Assignment, ...]:
        """`True: A1, B1`."""
        found = _BY_VALUE.fullmatch(text)
        if not found:
            return ()
        names = [self.name(word) for word in re.split(",? and |, ?| ", found[2])]
        return self._zipped(names, [found[1]] * len(names)) if all(names) else ()

    def _literals(self, text: str) -> tuple[Assignment, ...]:
        """`A1, not A2, B1`, over every variable. With nothing negated it is only a list of names."""
        found: list[Assignment] = []
        position = 0
        while (literal := _LITERAL.match(text, position)) and (name := self.name(literal[2])):
            found.append((name, self._value(name, "false" if literal[1] else "true")))
            position = literal.end()
        # A rule over two variables is written in just this way.
        whole = position == len(text) and len(dict(found)) == len(found) == len(self._solution) > 2
        return tuple(found) if whole and any(value is False for _, value in found) else ()

    def _zipped(self, names: list[str | None], values: list[str]) -> tuple[Assignment, ...]:
        if len(names) != len(values):
            return ()
        return tuple(
            (name, self._value(name, value)) for name, value in zip(names, values, strict=True) if name
        )

    def _table_row(self, text: str) -> tuple[Assignment, ...]:
        """A row that names a variable and gives its value, or a row of values under a row of names."""
        cells = [re.sub(r" ?\(.{0,200}\)$", "", cell.strip()[:400]) for cell in text.strip("| ").split("|")]
        names = [self.name(cell) for cell in cells]
        named = [index for index, name in enumerate(names) if name]
        is_value = [bool(_IS_VALUE.fullmatch(cell)) for cell in cells]
        if not named:
            row = (self._grid_row(cells) or self._zipped(self._columns, cells)) if any(is_value) else ()
            if not row and any(character.isalnum() for character in text):
                self._headings = cells
            return row
        if not any(is_value):
            self._columns, self._headings = names, []
            return ()
        if len(named) == 1 and len(self._headings) == len(cells):
            # Another column may hold numbers too, such as the rule that settles the variable.
            headed = [bool(_VALUE_HEADING.fullmatch(heading)) for heading in self._headings]
            is_value = [
                value and (head or not any(headed)) for value, head in zip(is_value, headed, strict=True)
            ]
        return tuple(
            (name, self._value(name, cells[column]))
            for start, end in zip(named, [*named[1:], len(cells)], strict=True)
            for column in range(start + 1, end)
            if is_value[column] and (name := names[start])
        )

    def _grid_row(self, cells: list[str]) -> tuple[Assignment, ...]:
        """A row whose label and each column's heading make a name together, as `A` and `1` make `A1`."""
        label, *values = cells
        label = label.rpartition(" ")[2]
        headings = (
            [heading.rpartition(" ")[2] for heading in self._headings[-len(values) :]] if values else []
        )
        names = [self.name(label + heading) or self.name(heading + label) for heading in headings]
        return self._zipped(names, values) if all(names) else ()


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
