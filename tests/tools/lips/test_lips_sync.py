import pytest

from metric_tools.contract import Code
from metric_tools.lips import rule
from metric_tools.lips.sync import lip_sync
from tests.tools.lips.talkers import LEFT, RIGHT, WHOLE, clip, in_turn, talker, voice


def scored(sound, *mouths, speech=(WHOLE,), off_screen=rule.OFF_SCREEN_IF_ALONE):
    response = lip_sync(clip(sound, *mouths), speech, off_screen)
    costs = sum(finding["cost"] for finding in response.details["findings"])
    assert costs == pytest.approx(5 - response.score, abs=0.01)
    return response


def worst(response):
    return response.details["findings"][0]


def test_lips_that_follow_the_speech_lose_nothing():
    response = scored(voice(1), talker(1))
    assert (response.score, response.details["offset_ms"]) == (5, 0)


def test_another_voice_earns_nothing_and_has_no_offset():
    response = scored(voice(2), talker(1))
    assert (response.score, response.details["offset_ms"]) == (1, None)
    assert "do not follow" in response.reason


@pytest.mark.parametrize(("late", "order"), [(5, "after"), (-5, "before"), (20, "after")])
def test_an_offset_is_measured_and_charged(late, order):
    response = scored(voice(1, late), talker(1))
    assert response.details["offset_ms"] == pytest.approx(40 * late, abs=10)
    assert response.score < 2.2
    assert f"ms {order} the lips" in response.reason


def test_the_score_falls_as_the_offset_grows():
    scores = [scored(voice(1, late), talker(1)).score for late in (2, 3, 5, 7, 9)]
    assert scores == sorted(set(scores), reverse=True)
    assert (scores[0], scores[-1]) == (5, 1)


@pytest.mark.parametrize("size", [0, 0.004])
def test_a_still_mouth_or_a_tiny_movement_earns_nothing(size):
    response = scored(voice(1, noise=0), talker(1, size=size))
    assert (response.score, worst(response)["box"]) == (1, LEFT)
    assert response.reason == "From 0.0 to 6.0 s, speech is heard and the mouth is still."


def test_a_jaw_that_only_flaps_earns_half():
    response = scored(voice(1, only_jaw=True, noise=1), talker(1, only_jaw=True))
    assert response.score == 3
    assert "does not shape the words" in response.reason


@pytest.mark.parametrize("off_screen", [rule.OFF_SCREEN_IF_ALONE, rule.OFF_SCREEN_IF_ASKED])
def test_a_mouth_that_stops_midway_is_charged_from_that_moment(off_screen):
    response = scored(voice(1), talker(1, frozen=range(60, 95)), off_screen=off_screen)
    assert response.score < 4.2
    assert (worst(response)["start"], worst(response)["end"]) == pytest.approx((2.4, 3.8), abs=0.1)


def test_a_mouth_that_broke_off_is_no_listener_after_a_pause():
    frozen, speech = talker(1, frozen=range(80, 150)), [range(88), range(110, 150)]
    response = scored(voice(1), frozen, speech=speech, off_screen=rule.OFF_SCREEN_IF_ASKED)
    assert response.score < 3.7
    assert (worst(response)["start"], worst(response)["end"]) == pytest.approx((3.2, 6), abs=0.1)


def test_a_stretch_of_other_speech_is_found_where_it_starts():
    response = scored(in_turn(voice(1), voice(2)), talker(1))
    assert worst(response)["what"] == "the lips do not follow the speech"
    assert worst(response)["start"] == pytest.approx(3, abs=0.2)


def test_each_turn_goes_to_the_face_that_speaks_it():
    response = scored(in_turn(voice(1), voice(2)), talker(1), talker(2, RIGHT))
    boxes = [window["box"] for window in response.details["windows"]]
    assert (response.score, boxes[0], boxes[-1]) == (5, LEFT, RIGHT)


def test_a_cut_to_another_speaker_costs_nothing():
    shots = talker(1, frames=range(75)), talker(2, frames=range(75, 150))
    assert scored(in_turn(voice(1), voice(2)), *shots).score == 5


def test_other_speech_seldom_earns_anything_by_luck():
    scores = [scored(voice(seed), talker(1)).score for seed in range(2, 22)]
    assert sum(score > 1 for score in scores) <= 1


def test_a_crowd_of_moving_mouths_does_not_match_by_luck():
    assert scored(voice(1), *(talker(seed) for seed in range(2, 8))).score < 1.5


def test_a_listener_whose_mouth_stirs_costs_the_speaker_little():
    loose, listener = voice(1, noise=2.5), talker(2, RIGHT, size=0.01)
    alone = scored(loose, talker(1)).score
    assert 3 < alone < 4.8
    assert scored(loose, talker(1), listener).score == pytest.approx(alone, abs=0.1)


def test_speech_off_screen_is_free_only_where_the_row_allows_it():
    half = voice(1), talker(1, frames=range(75))
    assert scored(*half, off_screen=rule.OFF_SCREEN_IF_ASKED).score == 5
    assert scored(*half).reason == "From 3.0 to 6.0 s, speech is heard and no face is found."


def test_hiding_or_muting_the_worse_half_gains_little():
    sound = in_turn(voice(1), voice(2))
    shown = scored(sound, talker(1)).score
    assert scored(sound, talker(1, frames=range(75))).score < shown + 0.4
    assert scored(sound, talker(1), speech=[range(75)]).score < shown + 0.4


def test_lips_in_profile_that_follow_the_speech_earn_everything():
    assert scored(voice(1), talker(1, sideways=WHOLE)).score == 5


def test_lips_in_profile_that_cannot_be_read_get_no_score():
    response = lip_sync(clip(voice(2), talker(1, sideways=WHOLE)), [WHOLE], rule.OFF_SCREEN)
    assert (response.code, response.score) == (Code.OUTPUT_MISSING, None)
    assert "seen from the side" in response.reason


def test_a_turn_to_the_side_counts_as_speech_off_screen_and_no_better():
    sound, turned = voice(1), range(100, 150)
    sound[turned] = voice(2)[turned]
    response = scored(sound, talker(1, sideways=turned))
    assert "From 4.0 to 6.0 s, speech is heard and the speaker is seen from" in response.reason
    assert response.score == pytest.approx(scored(sound, talker(1, frames=range(100))).score, 0.05)
    assert scored(sound, talker(1, sideways=turned), off_screen=rule.OFF_SCREEN).score == 5


def test_a_still_face_in_profile_excuses_nobody():
    assert scored(voice(2), talker(1), talker(3, RIGHT, size=0, sideways=WHOLE)).score == 1


def test_speech_with_no_face_at_all_is_missing_output():
    assert lip_sync(clip(voice(1)), [WHOLE], 0.1).code == Code.OUTPUT_MISSING
