from concretize.stats.grades import bounds, scores


def test_a_unit_scores_the_mean_of_its_graded_calls():
    grades = {0: ["correct", "truncated", "error"], 1: ["undecided"]}
    assert scores(grades) == {0: 0.5}
    assert scores(grades, wrong=["error"], right=["undecided", "truncated"]) == {0: 2 / 3, 1: 1}


def test_bounds_count_one_kind_of_call_on_the_shared_units():
    a = {0: ["correct"], 1: ["error"], 2: ["truncated"], 3: ["correct"], 4: ["error"]}
    b = {0: ["error"], 1: ["wrong"], 2: ["wrong"], 3: ["error"]}
    found = bounds(a, b, ["error"])
    assert (found.in_a, found.in_b) == (1, 2)
    assert [end.value for end in (found.lowest, found.counted_right, found.highest)] == [0, 0.25, 0.75]
    assert bounds(a, b, ["format_error"]) is None
