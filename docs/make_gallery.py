"""Writes docs/gallery.md: `python docs/make_gallery.py`."""

from pathlib import Path

from concretize.api.generate import generate
from concretize.core.files import write_text
from concretize.core.records import Pair, Template
from concretize.puzzles.narrator import ALL_WORDINGS, Style, narrate

PAGE = Path(__file__).with_name("gallery.md")
HEAD = """\
# Gallery

One template as the [narrator](narrator.md) tells it, plainly and under each wording, and then a plain story
for each of the other families. `python docs/make_gallery.py` writes this page."""


def _code(template: Template) -> str:
    answer = ", ".join(f"{name} = {value}" for name, value in template.solution.items())
    return f"```python\n{template.code.strip()}\n```\n\nSolution: `{answer}`."


def _story(pair: Pair) -> str:
    return "\n".join(f"> {line}".rstrip() for line in pair.content.splitlines())


def _definitions(pair: Pair) -> str:
    return "\n".join(f"- `{name}`: {text}" for name, text in pair.definitions.items())


def gallery() -> str:
    (template,) = generate(family="sat", size="2x3", n=1)
    plain = narrate(template)
    links = " · ".join(f"[{wording}](#{wording})" for wording in ALL_WORDINGS)
    blocks = [HEAD, links, "## The template", _code(template), "## Plain", _story(plain), _definitions(plain)]
    for wording in ALL_WORDINGS:
        pair = narrate(template, Style((wording,)))
        blocks += [f"## {wording}", _story(pair)]
        if pair.definitions != plain.definitions:
            blocks.append(_definitions(pair))
    for family, size in (("int", None), ("abelian", None), ("sat3", "2x2"), ("zebra", "3x3")):
        (template,) = generate(family=family, size=size, n=1)
        pair = narrate(template, seed=1)
        blocks += [f"## The `{family}` family", _code(template), _story(pair), _definitions(pair)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    write_text(PAGE, gallery())
