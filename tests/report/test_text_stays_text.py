import csv
import io
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from concretize.report.figures import SERIES, draw
from concretize.report.page import script_json
from concretize.report.table import Table
from concretize.report.text import shortened


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1", "\r=1", "a;=1"])
def test_csv_has_no_formula(text):
    _, row = csv.reader(io.StringIO(Table(["a", "b", "c"], [[text, -0.25, "-3.0"]]).csv()))
    assert row[0].split(";")[-1].startswith("'")
    assert row[1:] == ["-0.25", "-3.0"]


@pytest.mark.parametrize(
    "text", ["<img src=x>", "[a](b)", "a|b", "*a* _b_ `c` ~~d~~", "&lt;", "a\\|b", "![a][b]"]
)
def test_markdown_shows_the_text_as_it_is(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(Table(["a", "b"], [[text, 1]]).markdown())
    cells = [[(child.type, child.content) for child in token.children] for token in tokens if token.children]
    assert cells[2:] == [[("text", text)], [("text", "1")]]


def test_latex_has_no_command_of_the_text():
    latex = Table(["a"], [["[1] \\input{x} 5% $a_b$ & ^^5c\n#"]], caption="one\n\\two").latex()
    assert latex.splitlines()[0] == r"% one \textbackslash{}two"
    assert latex.splitlines()[5] == (
        r"{[}1{]} \textbackslash{}input\{x\} 5\% \$a\_b\$ \& \textasciicircum{}\textasciicircum{}5c \# \\"
    )


def test_the_terminal_gets_no_control_and_lines_up_wide_characters():
    lines = Table(["a", "b"], [["\x1b[2J\u202e", 1], ["\u6a21\u578b", 1000]]).terminal().splitlines()
    assert lines[2:] == ["\ufffd[2J\ufffd      1", "\u6a21\u578b   1,000"]


def test_a_figure_keeps_labels_as_text_and_follows_the_theme():
    labels = [r"$\frac{$ <b>&", f'" style="fill: {SERIES[0]}', shortened("\x00\ud800\u6a21", 9)]
    picture = draw('"><script>', lambda figure: figure.subplots().bar(labels, [1, 2, 3]))
    for svg in (picture.svg, picture.html):
        assert set(labels) < {element.text for element in ElementTree.fromstring(str(svg)).iter()}
    assert "var(--series-0)" in picture.html and "var(" not in picture.svg


def test_json_cannot_end_its_script():
    assert "<" not in script_json({"a": "</script><!--"})
