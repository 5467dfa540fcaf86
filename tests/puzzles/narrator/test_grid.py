"""Grid puzzles, read back with relations that are written out here apart from the settings' files."""

import re
from itertools import pairwise, product

import pytest
from support.stories import generated, stated

from concretize.core.errors import InputError
from concretize.logic.reader import read_code
from concretize.logic.terms import evaluate, variables
from concretize.puzzles.guards import fault
from concretize.puzzles.narrator import ALL_WORDINGS, Style, narrate
from concretize.puzzles.narrator.settings import grid_settings
from concretize.puzzles.parse_story import Story

# The first that matches counts. Left, above, west and earlier are all the lower numbers.
RELATIONS = {
    "immediately|just before|exactly one \\w+ (to the left|above|before|earlier|west)": lambda a, b: (
        a + 1 == b
    ),
    "next to|beside|adjacent|away from|back to back|apart|neighbour": lambda a, b: abs(a - b) == 1,
    "left of|lower|above|higher up|before|earlier|west": lambda a, b: a < b,
    "": lambda a, b: a == b,
}
NAMES = [setting.name for setting in grid_settings()]


@pytest.mark.parametrize("setting", NAMES)
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_clue_has_its_constraints_truth_table(setting, mirrored):
    for template in generated("zebra", 6, "4x6"):
        pair = narrate(template, Style(("negated-definitions",) * mirrored, setting=setting))
        assert all(("from the other end" in text) == mirrored for text in pair.definitions.values())
        holder = r"The (?:\w+ number of|number of the night worked by) (.*?)(?:, counted| \()"
        holders = {re.match(holder, text)[1].lower(): name for name, text in pair.definitions.items()}
        mention = re.compile(
            "|".join(rf"\b{re.escape(h)}\b" for h in sorted(holders, key=len, reverse=True)) + r"|\d"
        )
        for index, text in stated(pair).items():
            term = read_code(pair.code).constraints[index]
            if term[0] == "distinct":
                assert re.match("Each .* different|No two .* same", text)
                continue
            words = mention.sub("", text.lower())
            relation = next(holds for phrase, holds in RELATIONS.items() if re.search(phrase, words))
            names = [name for _, name in variables(term)]
            for row in product(range(1, 5), repeat=len(names)):
                values = dict(zip(names, row, strict=True))
                place = {name: 5 - value if mirrored else value for name, value in values.items()}
                sides = [
                    int(one) if one.isdigit() else place[holders[one]]
                    for one in mention.findall(text.lower())
                ]
                assert (relation(*sides) != (" not " in words)) == evaluate(term, values), text


@pytest.mark.parametrize("wording", ALL_WORDINGS)
def test_every_wording_changes_a_grid_and_keeps_its_spans_exact(wording):
    for size in ("2x2", "6x6"):
        (template,) = generated("zebra", 1, size)
        plain, pair = narrate(template), narrate(template, Style((wording,)))
        assert pair.made.setting == plain.made.setting in NAMES
        assert size == "2x2" or pair.content != plain.content
        told = sorted(span.constraint for span in pair.spans if span.constraint is not None)
        assert told == list(range(len(read_code(template.code).constraints)))
        assert all(a.end <= b.start for a, b in pairwise(pair.spans))
        assert fault(Story(pair.content, pair.definitions), pair.solution, allow_symbols=True) is None


def test_each_half_has_grids_and_other_templates_never_get_one():
    (grid,), (other,) = generated("zebra", 1, "3x3"), generated("sat", 1)
    used = {
        half: {narrate(grid, Style(half=half), telling=n).made.setting for n in range(3)} for half in "ab"
    }
    assert len(used["a"]) == len(used["b"]) == 3 and used["a"] | used["b"] == set(NAMES)
    assert narrate(grid.model_copy(update={"family": "custom"})).made.setting not in NAMES
    with pytest.raises(InputError, match="no grid puzzle that the setting 'racks' can tell"):
        narrate(other, Style(setting="racks"))
