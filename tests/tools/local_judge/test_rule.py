import pytest

from metric_tools.judging.provider import Picture, Question, Text
from metric_tools.judging.rubric import rubric
from metric_tools.local_judge.rule import posed
from metric_tools.local_judge.viewing import thinned

RATED = Question("q", "Is it red?", rubric("visual_task_following").scales["evidence"])
DETAIL = Question("q", "Is it kept?", rubric("detail_preservation").scales["detail"])
PRESENCE = Question("q", "Does it appear?", rubric("detail_preservation").scales["presence"])
ORDER = Question("q", "Does A come first?", rubric("temporal_order_following").scales["order"])


def answered(question, yes, small=True):
    """Both spellings of yes count."""
    return posed(question, small=small).answer([0.75 * yes, 0.25 * yes, 1 - yes, 0])


@pytest.mark.parametrize(
    ("question", "yes", "expected"),
    [
        (RATED, 0, "1"),
        (RATED, 0.21, "2"),
        (RATED, 0.5, "3"),
        (RATED, 0.79, "4"),
        (RATED, 1, "5"),
        (DETAIL, 0.3, "NO"),
        (DETAIL, 0.5, "PARTIAL"),
        (DETAIL, 0.7, "YES"),
        (PRESENCE, 0.4, "GONE"),
        (PRESENCE, 0.6, "PRESENT"),
        (ORDER, 0.1, "1"),
    ],
)
def test_a_small_models_probability_of_yes_picks_the_level(question, yes, expected):
    answer = answered(question, yes)
    assert answer.answer == expected
    assert f"{yes:.2f}" in answer.reason


def test_no_probability_is_claimed_for_a_level_that_the_model_was_not_offered():
    assert answered(RATED, 0.9).probability is None


@pytest.mark.parametrize("choices", [["Yes", "No"], ["No", "Yes"]])
@pytest.mark.parametrize("small", [True, False])
def test_yes_or_no_is_asked_as_such_whatever_the_order_of_the_choices(choices, small):
    question = Question("q", "Is it red?", dict.fromkeys(choices, ""))
    sure, unsure = answered(question, 0.1, small), answered(question, 0.6, small)
    assert (sure.answer, sure.probability, sure.doubtful) == ("No", 0.9, False)
    assert (unsure.answer, unsure.probability, unsure.doubtful) == ("Yes", 0.6, True)


def test_a_how_question_is_turned_so_that_yes_is_the_best_level():
    bodies = rubric("anatomical_consistency").questions()[0]
    assert f'Is the answer "{bodies.choices["5"]}"?' in posed(bodies, small=True).text


def test_a_large_model_is_offered_every_choice():
    asked = posed(DETAIL, small=False)
    assert list(asked.labels) == list("ABCDE")
    assert f"D. {DETAIL.choices['N/A']}" in asked.text
    answer = asked.answer([0.1, 0.05, 0.05, 0.8, 0])
    assert (answer.answer, answer.probability, answer.doubtful) == ("N/A", 0.8, False)
    assert "N/A 0.80, YES 0.10" in answer.reason


def test_choices_that_are_no_scale_are_lettered_for_a_small_model_too():
    question = Question("q", "Is A or B better?", {"A": "the first", "B": "the second", "tie": ""})
    assert posed(question, small=True).answer([0.2, 0.3, 0.5]).answer == "tie"


@pytest.mark.parametrize(
    ("count", "limit", "kept"),
    [(128, 4, [16, 48, 80, 112]), (3, 4, [0, 1, 2]), (5, 1, [2]), (0, 4, [])],
)
def test_pictures_thin_evenly_and_all_text_stays(count, limit, kept):
    material = [part for n in range(count) for part in (Picture(bytes([n])), Text(str(n)))]
    left = thinned(material, limit)
    assert [part.jpeg[0] for part in left if isinstance(part, Picture)] == kept
    assert [part.text for part in left if isinstance(part, Text)] == list(map(str, range(count)))
