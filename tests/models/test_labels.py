import pytest

from concretize.core.errors import InputError
from concretize.core.runs import ModelUse
from concretize.models.labels import distinct_labels, labelled
from concretize.models.settings import Model

NAME = "server/m@http://private:1/v1"


def keys(*settings):
    return [model.key for model in labelled([Model(**{"name": NAME, **one}) for one in settings])]


def test_models_that_share_a_name_are_labelled_by_what_differs():
    assert keys({}, {"name": "openai/m"}) == [NAME, "openai/m"]
    assert keys({"top_p": 0.5}, {"top_p": 0.5, "revision": "2"}) == ["server/m", "server/m (revision=2)"]
    assert keys({"label": "mine"}, {"temperature": 1}) == ["mine", "server/m (temperature=1)"]
    assert keys(*({"extra": {"kwargs": {"think": on, "k": 1}}} for on in (True, False))) == [
        "server/m (think=True)",
        "server/m (think=False)",
    ]
    assert len(set(keys(*({"system": "You are a careful logician. " + end} for end in "ab")))) == 2


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"temperature": 0, "label": "b", "stream": True}, "the same settings"),
        ({"revision": "2", "price_in": 1, "price_out": 1}, "different prices"),
        ({"name": "openai/m", "label": "a"}, "--label 'a' names 2 models"),
    ],
)
def test_models_that_cannot_be_told_apart_are_refused(other, message):
    with pytest.raises(InputError, match=message):
        keys({"label": "a"}, other)


def test_titles_hold_no_address_and_fall_back_on_the_run_or_a_number():
    uses = [ModelUse(name=NAME), ModelUse(name=NAME + "2", sampling={"max_tokens_lowered_to": 9})]
    assert distinct_labels(uses, ["a", "b"]) == ["server/m (a)", "server/m (b)"]
    assert distinct_labels([*uses, ModelUse(name=NAME, label="mine")]) == [
        "server/m (1)",
        "server/m (2)",
        "mine",
    ]
