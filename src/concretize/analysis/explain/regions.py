"""Which part of a prompt each token belongs to, and where prose meets symbols.

In a story the narrator's spans say what states a constraint and what introduces a variable; the rest is
filler. A story that a model wrote has no spans, so it stays whole, as `story`, and its symbols are found by
their look. In code, a `solver.add` line is a constraint, a declaration is a definition, and the import and
the solver's own line are filler. All else, the chat template's tokens included, is instructions.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from concretize.core.records import Pair
from concretize.puzzles.methods import METHODS
from concretize.puzzles.parse_story import definition_lines

REGIONS = ("constraints", "definitions", "filler", "story", "instructions")

_Stretch = tuple[int, int, str]
_SETUP = re.compile(r"\s*(?:#|from |import |\w+ = Solver\(|$)")
_DECLARATION = re.compile(r"[\w, ()]+= *(?:z3\.)?(?:(?:Bool|Int|Const)s?|EnumSort)\(")
_LOGIC_SIGNS = "\u2227\u2228\u2192\u21d2\u2194\u2260\u2261\u2264\u2265\xac"
_STRONG = rf"(?:And|Or|Not|If|Abs|Distinct|Implies|Xor|solver\.add)\(|[=!<>]=|[{_LOGIC_SIGNS}]"


def _in_code(code: str) -> Iterator[_Stretch]:
    for line in re.finditer(r".*\n?", code):
        kind = "filler" if _SETUP.match(line[0]) else "definitions" if _DECLARATION.match(line[0]) else None
        yield line.start(), line.end(), kind or "constraints"


def _in_story(pair: Pair) -> Iterator[_Stretch]:
    yield 0, len(pair.content), "filler" if pair.spans else "story"
    for span in pair.spans:
        introduces = span.kind == "range" and span.constraint is None
        yield span.start, span.end, "definitions" if introduces else "constraints"


def _symbols(pair: Pair) -> list[tuple[int, int]]:
    """Runs of names, numbers and signs that hold a connective or a comparison."""
    if pair.spans:
        return [(span.start, span.end) for span in pair.spans if span.kind == "symbols"]
    names = "|".join(map(re.escape, sorted(pair.definitions, key=len, reverse=True)))
    piece = rf"{_STRONG}|\b(?:{names}|\d+|True|False)\b|[-+*%()<>=]"
    runs = re.finditer(rf"(?:{piece})(?:,? ?(?:{piece}))*", pair.content)
    return [run.span() for run in runs if re.search(_STRONG, run[0])]


def _start(text: str, part: str, after: int = 0) -> int:
    """Where `part` starts. A chat template may have trimmed its ends."""
    place = text.find(part.strip(), after)
    place = text.find(part.strip()) if place < 0 else place
    if place < 0:
        raise LookupError("the chat template changes the prompt's text")
    return place - (len(part) - len(part.lstrip()))


def _layout(text: str, pair: Pair, method: str) -> tuple[list[_Stretch], list[tuple[int, int]]]:
    """The stretches of `text` that are not instructions, later ones on top, and those that are symbols."""
    if shown_code := METHODS[method].code:
        code = shown_code(pair)
        at = _start(text, code)
        stretches, symbols, more = _in_code(code), [(0, len(code.rstrip()))], []
    else:
        at, lines = _start(text, pair.content), definition_lines(pair.definitions)
        listed = _start(text, lines, at + len(pair.content))
        stretches, symbols, more = (
            _in_story(pair),
            _symbols(pair),
            [(listed, listed + len(lines), "definitions")],
        )
    return [(at + a, at + b, kind) for a, b, kind in stretches] + more, [(at + a, at + b) for a, b in symbols]


def locate(tokens: Sequence[str], pair: Pair, method: str) -> tuple[list[str], list[int]]:
    """Each token's region, and for each seam the index of the first token past it."""
    text = "".join(tokens)
    stretches, symbols = _layout(text, pair, method)
    marks = ["instructions"] * len(text)
    for start, end, kind in stretches:
        for place in range(max(start, 0), min(end, len(text))):
            marks[place] = kind
    ends = list(accumulate(map(len, tokens)))
    regions: list[str] = []
    for token, end in zip(tokens, ends, strict=True):
        # The space that a token begins with belongs to what came before it.
        covered = marks[end - len(token.lstrip() or token) : end] or regions[-1:] or ["instructions"]
        regions.append(Counter(covered).most_common(1)[0][0])
    seams = {seam for a, b in symbols for seam in (bisect_right(ends, a), bisect_right(ends, b - 1) + 1)}
    return regions, sorted(seam for seam in seams if 0 < seam < len(tokens))
