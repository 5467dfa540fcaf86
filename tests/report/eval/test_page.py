"""The page, in a real browser."""

import pytest
from support.browser import chromium, opened
from support.saved_runs import both, pair, results, save

from concretize import compare, write_report
from concretize.core.records import Span
from concretize.report.eval import browser as packing

HOSTILE = (
    "</script><img src=x onerror=window.ran=1><script>window.ran=1</script>${window.ran=1}$\\x{{7*7}}\x1b[2J"
)
RULE = "The gate \U0001f6aa is shut."
STORY = f"\U0001f600\U0001f600 {HOSTILE} {RULE} The end."


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    start = STORY.index(RULE)
    spans = [Span(kind="rule", start=0, end=2, constraint=1)]
    spans += [Span(kind="rule", start=start, end=start + len(RULE), constraint=3)]
    pairs = [
        pair(0),
        pair(1, content=STORY, spans=spans),
        *map(pair, range(2, 45)),
        pair(HOSTILE, set=HOSTILE),
    ]
    rows = both("1" * 44 + "0", "100t" + "1" * 41) + results("abstract", "01", missing=("Not(b3)",))
    rows += both("1", "0", id=HOSTILE, model=HOSTILE, reply=HOSTILE + "\ud800", note=HOSTILE, judge=HOSTILE)
    return write_report(save(tmp_path_factory.mktemp("run"), rows, pairs))


def settled(page):
    page.wait_for_selector("#browser[aria-busy=false]")
    return page


def listed(page):
    return settled(page).locator("#pair-list .id").all_text_contents()


def test_filters_and_lit_constraints(browser, report):
    with opened(browser, report.page) as page:
        assert len(listed(page)) == 20
        page.select_option("#pick-filter", label="right on formal, wrong on natural")
        assert listed(page) == ["1", "2", "3"]
        assert page.locator(".code mark").all_text_contents() == ["solver.add(Not(b3))"]
        assert page.locator(".story mark").all_text_contents() == [RULE]
        assert page.text_content(".story .box") == STORY
        assert page.text_content(".reply .box") == "natural 1"

        page.click("#pair-list button:nth-child(2)")
        assert "does not record which words" in settled(page).inner_text("#pair-view")
        page.click(".tabs button:first-child")
        assert settled(page).text_content(".reply .box") == "formal 2"
        assert page.locator("#pair-view mark").count() == 0

        for label, ids in [
            ("wrong on formal, right on natural", ["44"]),
            ("cut off", ["3"]),
            ("call failed", []),
        ]:
            page.select_option("#pick-filter", label=label)
            assert listed(page) == ids
        page.select_option("#pick-filter", label="wrong on abstract")
        assert "Missing from its code\nNot(b3)" in settled(page).inner_text("#pair-view")


def test_paging_keys_and_search(browser, report):
    with opened(browser, report.page) as page:
        settled(page).click("#page-on")
        assert listed(page)[0] == "20"
        page.press("#pair-list button:first-child", "ArrowUp")
        assert settled(page).text_content(".story .box") == "Story 19."
        page.fill("#pick-id", "44")
        assert listed(page) == ["44"]


def test_hostile_text_stays_text(browser, report):
    with opened(browser, report.page) as page:
        settled(page).select_option("#pick-model", index=1)
        assert listed(page) == [HOSTILE]
        assert page.text_content(".reply .box").startswith(HOSTILE)
        assert HOSTILE in page.text_content("#table1")
        assert page.evaluate("window.ran") is None
        assert page.locator("img").count() == 0
        assert "model-labelled" in page.inner_text("#pair-view") and "model-labelled" in page.inner_text(
            "main"
        )
    assert "\x1b" not in report.terminal


def test_themes_phone_print_and_downloads(browser, report):
    def colours(page):
        return page.evaluate(
            "[getComputedStyle(document.body).backgroundColor,"
            " getComputedStyle(document.querySelector('svg text')).fill]"
        )

    with opened(browser, report.page, dark=True, width=375) as page:
        assert settled(page).evaluate("document.documentElement.scrollWidth") == 375
        dark = colours(page)
        page.emulate_media(media="print")
        assert not page.is_visible("#browser")
        printed = colours(page)
        page.emulate_media(media="screen")
        page.click("#theme")
        light = colours(page)
        assert dark[0] != light[0] and dark[1] != light[1] == printed[1]
        with page.expect_download() as download:
            page.click("a[download='table1.tex']")
        assert download.value.path().read_bytes() == (report.page.parent / "table1.tex").read_bytes()


def test_long_replies_lose_their_middle_and_the_page_says_so(browser, tmp_path, monkeypatch, undrawn):
    monkeypatch.setattr(packing, "BUDGET", 20_000)
    monkeypatch.setattr(packing, "_CHUNK", 3_000)
    reply = "First. " + "middle " * 2000 + "Final Answer: none"
    report = write_report(save(tmp_path, both("1" * 10, "0" * 10, reply=reply, reasoning="hm " * 2000)))
    with opened(browser, report.page) as page:
        assert "20 long replies are shortened" in page.inner_text("main")
        settled(page).click("#pair-list button:last-child")
        shown = settled(page).text_content(".reply .box")
        assert shown.startswith("First. ") and shown.endswith("Final Answer: none") and len(shown) < 1700
        assert "see results.jsonl, line 20" in shown


def test_the_address_reopens_what_is_shown(browser, report):
    with opened(browser, report.page) as page:
        settled(page).select_option("#pick-filter", label="right on formal, wrong on natural")
        settled(page).click("#pair-list button:nth-child(2)")
        settled(page).click(".tabs button:first-child")
        address = settled(page).evaluate("location.href")
        page.goto("about:blank")
        page.goto(address)
        assert (listed(page), page.text_content(".reply .box")) == (["1", "2", "3"], "formal 2")
        page.evaluate("location.hash = 'pair=30&tab=natural'")
        page.wait_for_selector(".reply .box:text-is('natural 30')")


def test_with_samples_a_pair_is_in_one_outcome_filter(browser, tmp_path, undrawn):
    name, note = "server/m@http://gpu7:8000/v1", "Cannot connect to gpu7:8000 at http://gpu7:8000/v1"
    samples = [("1110e", "1100e"), ("1010e", "0110e"), ("1001e", "0101e")]
    rows = [row for k, marks in enumerate(samples) for row in both(*marks, sample=k, model=name, note=note)]
    report = write_report(save(tmp_path, rows))
    expected = {
        "right on formal, wrong on natural": ["0", "2"],
        "wrong on formal, right on natural": ["1"],
        "wrong on both": ["3"],
        "right on both": [],
        "not graded on both": ["4"],
    }
    with opened(browser, report.page) as page:
        for label, ids in expected.items():
            settled(page).select_option("#pick-filter", label=label)
            assert listed(page) == ids
        assert "Cannot connect to [server]" in page.inner_text("#pair-view") and "gpu7" not in page.content()


def test_numbers_downloads_and_the_phone_layout(browser, report):
    with opened(browser, report.page, width=375) as page:
        captions = settled(page).locator("figcaption strong").all_text_contents()
        assert captions == ["Figure 1 (the paper\u2019s Figure 1).", "Figure 2 (the paper\u2019s Figure 4)."]
        assert page.locator("figure a[download]").all_text_contents() == ["figure1.svg", "figure4.svg"]
        overflow = "boxes => Math.max(...boxes.map(box => box.scrollWidth - box.clientWidth))"
        assert page.eval_on_selector_all(".picture, nav", overflow) == 0
        label = page.locator("#table1 th[scope=row]").first
        before = label.bounding_box()["x"]
        assert page.evaluate(
            "(box = document.getElementById('table1').parentNode, box.scrollLeft = 99, box.scrollLeft)"
        )
        assert label.bounding_box()["x"] == before


def test_a_comparison_opens_flipped_pairs_side_by_side(browser, tmp_path):
    marks = {"a": ("111", "100"), "b": ("111", "010"), "c": ("011", "100")}
    rows = [row for name in marks for row in both(*marks[name], model=name, reply=f"by {name}")]
    with opened(browser, compare(save(tmp_path, rows)).page) as page:
        assert listed(page) == ["0", "1"]
        assert page.locator(".reply .box").all_text_contents() == ["by a", "by b"]
        page.select_option("#pick-filter", label="now right on natural")
        assert listed(page) == ["1"]
        assert page.locator("figure a[download]").all_text_contents() == ["curve.svg", "differences.svg"]
