import pytest

from metric_tools.contract import Sample, Unscored
from metric_tools.lips import rule
from metric_tools.lips.script import cast, off_screen_share
from metric_tools.lips.source import source_correctness
from metric_tools.protocols.multiref.identities import Identities, SeenFace
from metric_tools.protocols.multiref.timing import TimedLine
from tests.tools.lips.talkers import LEFT, RIGHT, clip, in_turn, talker, voice

PROMPT = Sample(prompt='@Image1 says, "One." @Image2 says, "Two."')
LINES = [
    TimedLine(speaker="@Image1", text="One.", start=0.2, end=2.8),
    TimedLine(speaker="@Image2", text="Two.", start=3.2, end=5.8),
]
BOTH = talker(1), talker(2, RIGHT)
DIALOGUE = in_turn(voice(1), voice(2))


def seen(left="@Image1", right="@Image2"):
    faces = [
        SeenFace(time=n / 4, box=box, reference=name)
        for n in range(24)
        for box, name in ((LEFT, left), (RIGHT, right))
    ]
    return Identities(references=["@Image1", "@Image2"], faces=faces)


def scored(sound=DIALOGUE, mouths=BOTH, lines=LINES, **names):
    faces = seen(**names)
    return source_correctness(clip(sound, *mouths), cast(PROMPT, lines, faces), faces)


def test_lines_from_the_right_faces_lose_nothing_though_both_mouths_move():
    assert scored().score == 5


def test_swapped_faces_earn_nothing():
    assert scored(left="@Image2", right="@Image1").score == 1


def test_a_line_from_the_wrong_face_is_found_with_that_faces_box():
    response = scored(voice(1))
    (finding,) = response.details["findings"]
    assert (response.score, finding["box"], finding["cost"]) == (3, LEFT, 2)
    assert response.reason == 'From 3.1 to 5.9 s, "Two." is spoken by @Image1, and not by @Image2.'


@pytest.mark.parametrize(
    ("change", "score", "fault"),
    [
        ({"right": ""}, 3, "a face that matches no reference"),
        (
            {"mouths": (talker(1, frozen=range(75, 150)), talker(2, RIGHT, size=0))},
            3,
            "no mouth that can be seen",
        ),
        ({"lines": [LINES[0], LINES[1].model_copy(update={"start": None})]}, 3, "is not heard"),
        ({"sound": voice(1), "mouths": (talker(1), talker(1, RIGHT))}, 3, "mouthed by"),
    ],
)
def test_a_line_earns_in_full_only_from_the_right_mouth_alone(change, score, fault):
    response = scored(**change)
    assert response.score == score
    assert fault in response.reason


def test_poor_lip_sync_is_not_charged_again_but_moving_every_mouth_earns_nothing():
    other_words, line = voice(3), LINES[:1]
    assert scored(other_words, (talker(1), talker(2, RIGHT, size=0)), line).score == 5
    assert scored(other_words * 0, BOTH, line).score == 1


def test_spoiling_the_wrong_speakers_lips_does_not_hand_the_line_to_the_right_face():
    scores = [
        scored(voice(2), (talker(1), talker(n, RIGHT)), LINES[:1]).score for n in range(3, 23)
    ]
    assert max(scores) == 1


def test_a_listener_whose_lips_stir_earns_nothing_when_the_speaker_is_hidden():
    response = scored(voice(2), [talker(1, size=0.012)], LINES[:1])
    assert response.score == 1
    assert "is not plainly spoken by @Image1" in response.reason


def test_a_line_of_no_known_speaker_is_left_out_and_named():
    response = scored(lines=[LINES[0], LINES[1].model_copy(update={"speaker": "a waiter"})])
    assert response.score == 5
    assert '"Two." is left out' in response.reason


def test_one_face_and_one_unnamed_speaker_are_one_person():
    line = LINES[0].model_copy(update={"speaker": ""})
    one = Identities(references=["@Image1"], faces=[])
    assert cast(Sample(prompt='She says, "One."'), [line], one)[0].face == "@Image1"
    with pytest.raises(Unscored, match="does not say which reference"):
        cast(Sample(prompt='She says, "One."'), [line], seen())


@pytest.mark.parametrize(
    ("prompt", "share"),
    [
        ('She says, "Good morning."', rule.OFF_SCREEN_IF_ALONE),
        ('No voice-over. She says to someone off-screen, "Come in."', rule.OFF_SCREEN_IF_ALONE),
        (PROMPT.prompt, rule.OFF_SCREEN),
        ("Two people chat.", rule.OFF_SCREEN),
        ('She says, "Look at it." Cut to the sea.', rule.OFF_SCREEN_IF_ASKED),
        ('A narrator says, "It was late." She says, "Come in."', rule.OFF_SCREEN_IF_ASKED),
    ],
)
def test_the_row_decides_how_much_speech_may_be_off_screen(prompt, share):
    assert off_screen_share(Sample(prompt=prompt)) == share


def test_a_row_that_asks_only_for_a_voice_over_is_skipped():
    with pytest.raises(Unscored, match="only for a voice off screen"):
        off_screen_share(Sample(prompt='A voice-over says, "It was late."'))
