"""The narrator's pages of the manual."""

import re
import runpy
from pathlib import Path

from support.stories import custom

from concretize.puzzles.narrator import WORDINGS, Style, narrate
from concretize.puzzles.narrator.settings import built_in

DOCS = Path(__file__).parents[3] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def test_the_gallery_is_current():
    """The page is also the record that a seed gives the same stories on every machine."""
    gallery = runpy.run_path(str(DOCS / "make_gallery.py"))["gallery"]
    assert page("gallery.md") == gallery(), "run python docs/make_gallery.py"


def test_the_manual_lists_every_wording_and_each_halfs_settings():
    text = page("narrator.md")
    assert all(f"| `{wording}` |" in text for wording in WORDINGS)
    for half in "ab":
        assert f"| `{half}` | {', '.join(s.name for s in built_in() if s.half == half)} |" in text


def test_the_manuals_setting_works(tmp_path):
    (tmp_path / "picnic.toml").write_text(re.search("```toml\n(.*?)```", page("narrator.md"), re.DOTALL)[1])
    template = custom("Or(p, q, r, s)", "x + y == 2", bools="p q r s", ints="x y")
    pair = narrate(template, Style(settings=(tmp_path,), setting="picnic"))
    assert "Zoe and Max" in pair.content and len(set(pair.definitions.values())) == 6
