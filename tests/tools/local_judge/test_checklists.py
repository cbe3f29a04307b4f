import pytest

from metric_tools.contract import Sample
from metric_tools.local_judge.checklists import checklist_by_rules
from metric_tools.protocols.multiref.checklist import Checklist


def checklist_of(prompt):
    return checklist_by_rules(Sample(prompt=prompt))


def visual(prompt):
    return [(item.category, item.question) for item in checklist_of(prompt).visual]


def temporal(prompt):
    return [item.question for item in checklist_of(prompt).temporal]


def test_each_demand_lands_in_one_list():
    made = checklist_of(
        "First @Image1, wearing an orange flight suit, moves in from the left. Then the cup of "
        '@Image2 slides in. A small bell rings. In the voice of @Audio1, @Image1 says, "Hi. Sit."'
    )
    assert [item.question for item in made.visual] == [
        "Is someone wearing an orange flight suit?",
        'Does the clip show this: "@Image1 moves in from the left"?',
        'Does the clip show this: "the cup of @Image2 slides in"?',
    ]
    assert made.audio == ['Is the sound as described: "A small bell rings"?']
    assert [(line.speaker, line.text) for line in made.speech] == [("@Image1", "Hi. Sit.")]
    assert [item.question for item in made.temporal] == [
        'Does "@Image1 moves in from the left" come before "the cup of @Image2 slides in"?'
    ]


@pytest.mark.parametrize(
    ("prompt", "category"),
    [
        ("A man juggles and throws a ball.", "Important Action"),
        ("@Image1 and @Image2 dance.", "Important Action"),
        ("女孩拿起杯子。", "Important Action"),
        ("She is wearing a red scarf.", "Wearing Requirement"),
        ("There is a white bottle.", "Basic Requirement"),
        ("A ring in her hands.", "Basic Requirement"),
        ("The background is a green lawn.", "Other Detail"),
        ("The camera moves closer.", "Other Detail"),
    ],
)
def test_categories(prompt, category):
    assert [found for found, _ in visual(prompt)] == [category]


@pytest.mark.parametrize(
    ("prompt", "outfit"),
    [
        ("A woman in a vibrant, red dress walks in a park.", "a vibrant, red dress"),
        (
            "A boy dressed in a T-shirt, navy shorts, and boots runs.",
            "a T-shirt, navy shorts, and boots",
        ),
        ("@Image1 wears the coat from @Image2 and waves.", "the coat from @Image2"),
        ("A man wearing a kilt walks by.", "a kilt"),
    ],
)
def test_an_outfit_is_rated_once_and_apart_from_the_action(prompt, outfit):
    worn, action = visual(prompt)
    assert worn == ("Wearing Requirement", f"Is someone wearing {outfit}?")
    assert action[0] == "Important Action"
    assert outfit not in action[1]


def test_one_sentence_is_split_between_the_senses():
    made = checklist_of('@Image1 waves and says, "Hello!" He walks off as soft music plays.')
    assert [item.question for item in made.visual] == [
        'Does the clip show this: "@Image1 waves"?',
        'Does the clip show this: "He walks off"?',
    ]
    assert made.audio == ['Is the sound as described: "soft music plays"?']


def test_a_sign_is_seen_and_not_spoken():
    made = checklist_of('A sign reads "Live music. Tonight".')
    assert (made.speech, made.audio) == ([], [])
    assert "Live music. Tonight" in made.visual[0].question


@pytest.mark.parametrize(
    "prompt",
    [
        "he sits, then she waves.",
        "he sits. Afterwards, she waves.",
        "he sits. she then waves.",
        "he sits before she waves.",
        "she waves after he sits.",
        "After he sits, she waves.",
        "Before she waves, he sits.",
    ],
)
def test_stated_order_is_asked_the_right_way_round(prompt):
    assert temporal(prompt) == ['Does "he sits" come before "she waves"?']


@pytest.mark.parametrize(
    "prompt",
    [
        "He sits. She waves.",
        "He runs after the dog.",
        "She stands before a mirror, next to a lamp.",
        'He sits, then he says, "Hello."',
        "He sits. Then a bell rings.",
    ],
)
def test_implied_order_places_and_sounds_make_no_temporal_item(prompt):
    assert temporal(prompt) == []


def test_two_shots_get_all_four_questions():
    made = checklist_of("Film style. Scene 1: A man runs. Scene 2: A dog jumps.")
    assert [item.kind for item in made.temporal] == ["cuts", "shot", "shot", "order"]
    assert made.temporal[-1].question == 'Does "A man runs" come before "A dog jumps"?'


def test_a_long_prompt_keeps_ten_items_and_every_category():
    actions = " ".join(f"Runner {n} jumps." for n in range(15))
    found = visual(f"{actions} She wears a hat. A red car. The background is dark.")
    assert len(found) == 10
    assert len({category for category, _ in found}) == 4


@pytest.mark.parametrize("prompt", ["", " \n", "...", "Then."])
def test_a_prompt_with_no_demand_has_an_empty_checklist(prompt):
    assert checklist_of(prompt) == Checklist()


@pytest.mark.parametrize(
    "prompt",
    [
        "A baker waves and says <S>Open the door.<E> <AUDCAP>An oven fan.<ENDAUDCAP>",
        "A baker waves and says: Open the door. (no subtitles)",
        '{"action": "A baker waves", "dialogue": "Open the door."}',
    ],
)
def test_a_line_without_quotation_marks_is_not_something_to_see(prompt):
    checklist = checklist_of(prompt)
    assert [line.text for line in checklist.speech] == ["Open the door."]
    seen = " ".join(item.question for item in checklist.visual)
    assert "A baker waves" in seen
    assert not any(word in seen for word in ("door", "oven", "{", "<"))
