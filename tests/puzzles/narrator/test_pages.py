"""The narrator's pages of the manual."""

import re
import runpy
from pathlib import Path

from support.stories import custom

from concretize.puzzles.narrator import ALL_WORDINGS, Style, narrate
from concretize.puzzles.narrator.settings import built_in, grid_settings

DOCS = Path(__file__).parents[3] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def toml_examples():
    return re.findall("```toml\n(.*?)```", page("narrator.md"), re.DOTALL)


def test_the_manuals_vocabulary_works(tmp_path):
    (tmp_path / "words.toml").write_text(toml_examples()[0], encoding="utf-8")
    template = custom(
        "Not(late_opening)", "Ana_Mon == (covers > 2)", bools="Ana_Mon late_opening", ints="covers"
    )
    content = narrate(template, Style(vocabulary=tmp_path / "words.toml")).content
    assert "he café shuts at five." in content and "Ana works on Monday" in content


def test_the_gallery_is_current():
    """The page is also the record that a seed gives the same stories on every machine."""
    gallery = runpy.run_path(str(DOCS / "make_gallery.py"))["gallery"]
    assert page("gallery.md") == gallery(), "run python docs/make_gallery.py"


def test_the_manual_lists_every_wording_and_each_halfs_settings():
    text = page("narrator.md")
    assert all(f"| `{wording}` |" in text for wording in ALL_WORDINGS)
    for half in "ab":
        names = (
            ", ".join(s.name for s in group if s.half == half) for group in (built_in(), grid_settings())
        )
        assert f"| `{half}` | {' | '.join(names)} |" in text


def test_the_manuals_setting_works(tmp_path):
    (tmp_path / "picnic.toml").write_text(toml_examples()[1])
    template = custom("Or(p, q, r, s)", "x + y == 2", bools="p q r s", ints="x y")
    pair = narrate(template, Style(settings=(tmp_path,), setting="picnic"))
    assert "Zoe and Max" in pair.content and len(set(pair.definitions.values())) == 6
