"""The two studies: their draw, their pages in a browser, a model's answers, and the scores.

Every rating here is scripted, to test the arithmetic.
"""

import json
from collections import Counter

import pytest
from support.browser import chromium, opened
from support.cli import concretize as run
from support.server import ScriptedServer, completion, error, prompt
from support.tellings import easy_and_hard, narrated, saved

from concretize import InputError, Limits, Model, Unfinished
from concretize.analysis.studies.audit import cohens_kappa
from concretize.analysis.studies.cues import guessability
from concretize.analysis.studies.model_rater import read_ratings
from concretize.analysis.studies.records import read_study
from concretize.api.study import answer_study, make_study, score_study
from concretize.core.files import write_jsonl
from concretize.core.records import Pair
from concretize.report.study_forms import write_forms

GOOD = {"grammar": "pass", "clarity": "pass", "cues": "pass", "overall": "valid"}
HOSTILE = "</script><img src=x onerror='window.hit=1'>"


@pytest.fixture(scope="module")
def pairs():
    return [
        pair.model_copy(update={"content": f"{pair.content} {'HARD' if pair.difficulty.hard else HOSTILE}"})
        for family, size in [("sat", "2x2"), ("sat", "2x3"), ("int", "3i3b")]
        for pair in easy_and_hard(14, size, family)
    ]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def sheet(folder, rater, ratings, **fields):
    answers = [{"question": id, "ratings": given} for id, given in ratings.items()]
    data = {"study": read_study(folder).id, "rater": rater, "group": "people", "model_labelled": False}
    path = folder / "answers" / f"{rater}.json"
    path.write_text(json.dumps({**data, "answers": answers, **fields}))
    return path


def save(page, folder, name):
    page.fill("#rater", name)
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(folder / "answers" / download.value.suggested_filename)


def test_a_survey_is_balanced_and_its_examples_give_no_key_away(tmp_path, pairs):
    pages = make_study("harder", pairs, output=tmp_path, surveys=2)
    study = read_study(tmp_path)
    assert [page.name for page in pages] == ["survey-1.html", "survey-2.html"]
    first = [question for question in study.questions if question.page == "survey-1"]
    assert Counter(question.key for question in first) == {"A": 15, "B": 15}
    assert set(Counter(study.puzzles[question.shown[0]].set for question in first).values()) == {10}
    assert len({study.puzzles[question.shown[0]].code for question in first}) == 30
    asked = {place for question in study.questions for place in question.shown}
    for question in study.questions:
        a, b = (study.puzzles[place] for place in question.shown)
        assert a.code == b.code
        assert [a.content.endswith("HARD"), b.content.endswith("HARD")] == [question.key == k for k in "AB"]
        assert len(set(question.examples) - asked) == 3
        assert all(study.puzzles[place].content.endswith("HARD") for place in question.examples)


def test_a_page_is_the_same_whichever_way_the_key_goes(tmp_path, pairs):
    (page,) = make_study("harder", pairs, output=tmp_path)
    study = read_study(tmp_path)
    flipped = [q.model_copy(update={"key": "A" if q.key == "B" else "B"}) for q in study.questions]
    renamed = [puzzle.model_copy(update={"id": "x", "code": "", "solution": {}}) for puzzle in study.puzzles]
    (other,) = write_forms(
        tmp_path / "b", study.model_copy(update={"questions": flipped, "puzzles": renamed})
    )
    assert other.read_text() == page.read_text()


def test_the_draw_is_repeatable_and_never_replaces_another_study(tmp_path, pairs):
    texts = [make_study("harder", pairs, output=tmp_path, n=5)[0].read_text() for _ in range(2)]
    assert texts[0] == texts[1]
    with pytest.raises(InputError, match="holds another study"):
        make_study("harder", pairs, output=tmp_path, n=5, seed=1)


def test_easy_tellings_come_from_the_builds_side_file(tmp_path, pairs):
    write_jsonl(tmp_path / "p.rejected.jsonl", [{**pair.row(), "stage": "easy"} for pair in pairs[::2]])
    ran = run("study", "harder", saved(tmp_path / "p.jsonl", pairs[1::2]), "-o", tmp_path / "s")
    assert ran.status == 0, ran.err
    assert len(read_study(tmp_path / "s").questions) == 30


def test_too_little_to_ask_is_refused(tmp_path, pairs):
    with pytest.raises(InputError, match=r"gives 7 of the 30 questions.*pass -n 7"):
        make_study("harder", pairs[:20], output=tmp_path)
    with pytest.raises(InputError, match="no pair has a difficulty"):
        make_study("harder", narrated(3), output=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_person_fills_in_a_survey(tmp_path, pairs, browser):
    (path,) = make_study("harder", pairs, output=tmp_path, n=4)
    with opened(browser, path) as page:
        page.click("#save")
        assert "Write your name" in page.inner_text("#message")
        for number in range(4):
            question = page.locator(".question:visible")
            assert question.locator(".example").count() == 3
            a_is_hard = question.locator(".puzzle .text").first.inner_text().endswith("HARD")
            question.get_by_label("A" if a_is_hard == (number > 0) else "B", exact=True).check()
            if number == 1:
                page.reload()
                assert page.inner_text("#progress") == "2 of 4 answered"
            elif number < 3:
                page.click("#next")
        save(page, tmp_path, "Zoë / <b>")
        assert page.evaluate("window.hit") is None
    report = score_study(tmp_path)
    (group,) = report.summary["groups"]
    assert (group["name"], group["answered"], group["accuracy"]["value"]) == ("people", 4, 0.75)
    assert group["against_chance"] == "not shown"
    with opened(browser, report.page) as page:
        assert "Zoë / <b>" in page.inner_text("main")
        assert "model-labelled" not in page.inner_text("main")


def choose(page, choice):
    page.locator(".question:visible").get_by_label(choice, exact=True).check()


def another_tab(page, name=None):
    tab = page.context.new_page()
    tab.goto(page.url)
    if name:
        tab.fill("#rater", name)
        tab.press("#rater", "Tab")
    return tab


def saved_answers(folder, name):
    sheet = json.loads((folder / "answers" / f"survey-1-{name}.json").read_text())
    return {answer["question"]: answer["ratings"]["harder"] for answer in sheet["answers"]}


def test_two_tabs_lose_no_answer(tmp_path, pairs, browser):
    (path,) = make_study("harder", pairs, output=tmp_path, n=3)
    with opened(browser, path) as first:
        second, third = another_tab(first, "ana"), another_tab(first)
        first.fill("#rater", "Ana")
        choose(first, "A")
        second.click("#next")
        choose(second, "B")
        third.click("#next")
        third.click("#next")
        choose(third, "A")
        third.close()
        first.locator("#progress", has_text="2 of 3").wait_for()
        first.click("#recover")
        save(first, tmp_path, "Ana")
    assert saved_answers(tmp_path, "Ana") == {"1.1": "A", "1.2": "B", "1.3": "A"}


def test_a_volunteer_sees_only_their_own_answers_and_their_notes_reach_the_report(tmp_path, pairs, browser):
    (path,) = make_study("harder", pairs, output=tmp_path, n=2)
    with opened(browser, path) as page:
        choose(page, "A")
        page.locator("textarea:visible").fill("Too long <b>")
        save(page, tmp_path, "Ana")
        fresh = another_tab(page)
        assert (fresh.inner_text("#progress"), fresh.input_value("#rater")) == ("0 of 2 answered", "")
        page.fill("#rater", "Ben")
        page.press("#rater", "Tab")
        assert (page.inner_text("#progress"), page.input_value("textarea:visible")) == ("0 of 2 answered", "")
        choose(page, "B")
        save(page, tmp_path, "Ben")
        save(another_tab(page, "Ana"), tmp_path, "Ana")
    assert [saved_answers(tmp_path, name) for name in ("Ana", "Ben")] == [{"1.1": "A"}, {"1.1": "B"}]
    report = score_study(tmp_path)
    assert [(note["rater"], note["note"]) for note in report.summary["notes"]] == [("Ana", "Too long <b>")]
    assert "Too long &lt;b&gt;" in report.page.read_text()


def test_a_draft_of_the_first_release_is_kept(tmp_path, pairs, browser):
    (path,) = make_study("harder", pairs, output=tmp_path, n=2)
    answers = [{"question": "1.2", "ratings": {"harder": "B"}}]
    draft = {"rater": "Ana", "group": "people", "model_labelled": False, "answers": answers}
    with opened(browser, path) as page:
        key = f"concretize {read_study(tmp_path).id} survey-1"
        page.evaluate("([key, draft]) => localStorage.setItem(key, draft)", [key, json.dumps(draft)])
        page.reload()
        save(page, tmp_path, "Ana")
    assert saved_answers(tmp_path, "Ana") == {"1.2": "B"}


def test_models_are_asked_in_both_orders_and_are_marked_everywhere(tmp_path, pairs):
    def answer(request):
        a_is_hard = "HARD" in prompt(request).split("## Puzzle A")[1].split("## Puzzle B")[0]
        return f"Harder: {'A' if a_is_hard or request['model'] == 'first' else 'B'}"

    make_study("harder", pairs, output=tmp_path)
    with ScriptedServer(answer) as server:
        for name in ("sharp", "first", "first"):
            ran = run("study", "answer", tmp_path, "--model", server.model(name), "--group", name)
            assert ran.status == 0, ran.err
        assert len(server.requests) == 120
    sheet(tmp_path, "person", {"1.1": {"harder": "A"}}, group="sharp")
    ran = run("study", "score", tmp_path)
    groups = json.loads((tmp_path / "summary.json").read_text())["groups"]
    assert [group["name"] for group in groups] == [
        "sharp",
        "first (model-labelled)",
        "sharp (model-labelled)",
    ]
    assert [(g["accuracy"]["value"], g["chose_first"], g["against_chance"]) for g in groups[1:]] == [
        (0.5, 1, "not shown"),
        (1, 0.5, "above"),
    ]
    assert groups[2]["accuracy"]["low"] == pytest.approx(0.025 ** (1 / 30), abs=1e-5)
    for text in [
        ran.out,
        *(path.read_text() for path in [tmp_path / "report.html", *tmp_path.glob("harder-*")]),
    ]:
        assert "model-labelled" in text


def test_a_dry_run_counts_the_calls_that_are_not_in_the_journal(tmp_path, pairs):
    make_study("harder", pairs, output=tmp_path, n=3)
    before = sorted(tmp_path.rglob("*"))
    with ScriptedServer(lambda _: "Harder: A") as server:
        ran = run("study", "answer", tmp_path, "--model", server.model("a"), "--dry-run")
        assert (ran.status, server.requests, sorted(tmp_path.rglob("*"))) == (0, [], before)
        assert "Calls to pay for: 6\n" in ran.out
        answer_study(tmp_path, server.model("a"))
        plan = answer_study(tmp_path, [server.model(name) for name in "abc"], dry_run=True)
        assert plan.calls == 12
        assert plan.prompt in map(prompt, server.requests)


def test_failed_and_cut_off_replies_are_not_wrong_answers(tmp_path, pairs):
    replies = [
        "Harder: A",
        error(400),
        "Harder: A",
        completion("Harder: A", "length"),
        "Harder: A",
        "Harder: A",
    ]
    make_study("harder", pairs, output=tmp_path, n=3)
    with ScriptedServer(lambda request: replies.pop(0) if replies else "Harder: B") as server:
        with pytest.raises(Unfinished):
            answer_study(tmp_path, server.model("m"), limits=Limits(concurrency=1))
        (before,) = score_study(tmp_path).summary["raters"]
        answer_study(tmp_path, server.model("m"))
        assert len(server.requests) == 7
    (after,) = score_study(tmp_path).summary["raters"]
    assert [(s["answered"], s["left_out"], s["unreadable"]) for s in (before, after)] == [
        (1, 2, 1),
        (2, 1, 1),
    ]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Harder: B", "B"),
        ("**Harder:** **Puzzle a**.", "A"),
        ("Harder: A\nOn reflection...\nHarder: <B>", "B"),
        ("<think>Harder: A</think>B", "B"),
        ("Final Answer: $\\boxed{B}$", "B"),
        ('{"harder": "A"}', "A"),
        ("Harder: A because it is longer", "A"),
        ("Harder: B seems right", "B"),
        ("Harder: Puzzle **B**", "B"),
        ("So \\boxed{\\text{B}}", "B"),
        ("### Harder\nB", "B"),
        ("The harder puzzle is B.", "B"),
        ("<answer>B</answer>", "B"),
        ("Harder: B\nWhat makes it harder: a) negations b) length", "B"),
        ("Harder: B. Why it is harder: a 3-step chain", "B"),
        ("Whether the answer is A depends on luck", None),
        ("<think>Harder: A", None),
        ("Harder: <A or B>", None),
        ("Harder: A/B", None),
        ("Harder: Both", None),
        ("Answer: A reader would not know.", None),
        ("", None),
    ],
)
def test_reading_a_models_pick(reply, expected):
    assert read_ratings("harder", reply, "stop").get("harder") == expected


@pytest.mark.parametrize(
    "line", ["| **{}** | {} |", "{}: \u2705 {}", "{} \u2013 {}", "\\text{{{}: }} \\text{{{}}}"]
)
def test_layouts_of_a_models_ratings(line):
    ratings = {"grammar": "pass", "clarity": "fail", "cues": "borderline", "overall": "invalid"}
    reply = "\n".join(line.format(name.title(), rating) for name, rating in ratings.items())
    assert read_ratings("audit", reply, "stop") == ratings


def test_a_model_at_another_temperature_is_another_rater(tmp_path):
    make_study("audit", narrated(2), output=tmp_path)
    with ScriptedServer(lambda _: "Overall: valid") as server:
        answer_study(tmp_path, [server.model(), Model(name=server.model(), temperature=0.7)])
    assert len(score_study(tmp_path).summary["raters"]) == 2


def test_reading_a_models_ratings():
    reply = (
        "- **Grammar**: Pass\nClarity: BORDERLINE (long)\nSpurious cues: <pass or fail>\nOverall: not valid"
    )
    assert read_ratings("audit", reply, "stop") == {
        "grammar": "pass",
        "clarity": "borderline",
        "overall": "invalid",
    }


def test_an_audit_with_two_raters_and_a_third(tmp_path, pairs, browser):
    (path,) = make_study("audit", pairs, output=tmp_path, n=2)
    study = read_study(tmp_path)
    assert set(Counter(puzzle.set for puzzle in study.puzzles).values()) == {2}
    assert score_study(tmp_path).terminal.startswith("Nobody has rated")
    with opened(browser, path) as page:
        for rating in page.locator(".question:visible fieldset").all():
            rating.locator("input").first.check()
        page.locator("textarea:visible").fill(HOSTILE)
        save(page, tmp_path, "one")
        assert "5 still to answer" in page.inner_text("#message")
    sheet(tmp_path, "one", dict.fromkeys("23456", GOOD))
    sheet(
        tmp_path,
        "two",
        dict.fromkeys("123456", GOOD) | {"4": GOOD | {"clarity": "fail", "overall": "invalid"}},
    )

    report = score_study(tmp_path)
    clarity = report.summary["criteria"]["clarity"]
    assert [share["value"] for share in clarity["shares"].values()] == pytest.approx([5 / 6, 0, 0, 1 / 6])
    assert (clarity["agreement"]["value"], clarity["kappa"]) == (pytest.approx(5 / 6), 0)
    assert report.summary["criteria"]["grammar"]["kappa"] is None
    third = tmp_path / "pages" / "third-rater.html"
    assert str(third) in report.terminal
    with opened(browser, third) as page:
        assert page.locator("fieldset").count() == 2
        assert page.inner_text(".puzzle .text") == study.puzzles[study.questions[3].shown[0]].content
        page.get_by_label("Borderline").check()
        page.get_by_label("Invalid").check()
        save(page, tmp_path, "three")

    report = score_study(tmp_path)
    assert not third.exists()
    assert report.summary["third"] == "three"
    assert [report.summary["puzzles"][3][name] for name in GOOD] == ["pass", "borderline", "pass", "invalid"]
    with opened(browser, report.page, dark=True, width=390) as page:
        assert page.inner_text(".headline").startswith("5 of 6 puzzles were rated valid by one and two")
        assert HOSTILE in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_model_as_the_third_rater_marks_the_whole_table(tmp_path, pairs):
    make_study("audit", pairs, output=tmp_path, n=1)
    sheet(tmp_path, "one", dict.fromkeys("123", GOOD))
    sheet(tmp_path, "two", dict.fromkeys("123", GOOD | {"cues": "borderline"}))
    with ScriptedServer(lambda _: "Grammar: fail\nClarity: fail\nCues: fail\nOverall: invalid") as server:
        (path,) = answer_study(tmp_path, server.model("m"))
    with pytest.raises(InputError, match="--third"):
        score_study(tmp_path)
    summary = score_study(tmp_path, third=json.loads(path.read_text())["rater"]).summary
    assert summary["model_labelled"]
    assert [summary["puzzles"][0][name] for name in GOOD] == ["pass", "pass", "fail", "valid"]
    assert all("model-labelled" in path.read_text() for path in tmp_path.glob("audit-[rva]*"))
    assert len(list(tmp_path.glob("audit-[rva]*"))) == 9


@pytest.mark.parametrize(
    ("ratings", "fields", "said"),
    [
        ({"1": GOOD}, {"study": "other"}, "answers another study"),
        ({"99": GOOD}, {}, "answer 1: the study has no question '99'"),
        ({"1": {"grammar": "fine"}}, {}, "write one of pass, borderline, fail"),
        ({"1": {"style": "pass"}}, {}, "'style' is not rated here"),
        ({"1": {"grammar": "fail"}}, {"rater": "ONE "}, "answered question 1 in two ways"),
        ({"1": GOOD}, {"model_labelled": None}, "model_labelled"),
    ],
)
def test_bad_answers_get_one_line(tmp_path, pairs, ratings, fields, said):
    make_study("audit", pairs[:2], output=tmp_path)
    sheet(tmp_path, "one", {"1": GOOD})
    path = sheet(tmp_path, "two", ratings)
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    ran = run("study", "score", tmp_path)
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert said in ran.err
    assert "two.json" in ran.err


def test_a_file_sent_twice_counts_once(tmp_path, pairs):
    make_study("harder", pairs, output=tmp_path, n=2)
    path = sheet(tmp_path, "one", {"1.1": {"harder": "A"}})
    path.with_name("one (1).json").write_text(path.read_text(), encoding="utf-16")
    assert [(g["raters"], g["answered"]) for g in score_study(tmp_path).summary["groups"]] == [(1, 1)]


def test_kappa_agrees_with_scikit_learn():
    from sklearn.metrics import cohen_kappa_score

    first, second = "ppppbbfpbpfp", "ppbpbffppppp"
    assert cohens_kappa(list(zip(first, second, strict=True))) == pytest.approx(
        cohen_kappa_score([*first], [*second])
    )


def test_guesses_find_a_planted_cue_and_score_a_tie_as_a_half():
    def leaky(number):
        code = f"from z3 import *\nsolver = Solver()\np, q, r = Bools('p q r')\n# {number}\n"
        return Pair(
            id=str(number),
            family="custom",
            size="3",
            code=code + "solver.add(Not(And(Not(p), q)))\nsolver.add(Or(r, Not(r)))\n",
            solution={"p": True, "q": False, "r": False},
            content="The lamp isn't lit, and the door is open. The bell never rings.",
            definitions={"p": "The lamp is lit.", "q": "The door is open.", "r": "The bell rings."},
        )

    found = guessability([leaky(number) for number in range(60)])
    assert [
        (row["guess"], row["variables_right"]["value"], row["all_right"], row["cue"]) for row in found
    ] == [
        ("always True", pytest.approx(1 / 3), 0, True),
        ("negations in the code", pytest.approx(5 / 6), 0.5, True),
        ("negations in the story", pytest.approx(1 / 3), 0, True),
    ]
    assert found[0]["all_right_by_chance"] == 0.125
    assert not any(row["cue"] for row in guessability([leaky(0)] * 60))
