import pytest

from metric_tools.audiobox import rule
from metric_tools.audiobox.scoring import Heard, Rated, scored
from metric_tools.contract import Finding


def ratings(quality, complexity=2.0):
    return {"CE": quality - 1.5, "CU": quality - 0.5, "PC": complexity, "PQ": quality}


def heard(quality, **found):
    return Heard(seconds=5, ratings=ratings(quality), **found)


def response(clip, given=None, axis="PQ"):
    return scored(axis, Rated(**ratings(7), heard=clip, given=given))


def costing(what, cost):
    return [Finding(start=2, end=3, what=what, cost=cost)]


@pytest.mark.parametrize(
    ("quality", "score"), [(0.4, 1), (2.5, 1), (4.5, 3.82), (6.5, 4.76), (7, 4.84), (8, 5), (10, 5)]
)
def test_score_levels_off_at_good_sound(quality, score):
    found = response(heard(quality))
    assert (found.score, found.raw_score) == (pytest.approx(score), 7)
    assert found.reason


def test_windows_count_by_their_length():
    windows = [dict.fromkeys(rule.AXES, 8.0), dict.fromkeys(rule.AXES, 5.0)]
    assert rule.track_ratings(windows, [160_000, 80_000])["PQ"] == pytest.approx(7.0)


def test_unasked_music_takes_back_its_gain_but_does_not_sink_a_clip():
    scores = [response(heard(6.5, unasked_music=parts)).score for parts in (0, 1, 8)]
    assert scores == pytest.approx([4.76, 4.638176, 4.525])
    assert response(heard(3.5, unasked_music=8)).score == response(heard(3.5)).score


@pytest.mark.parametrize(("quality", "share"), [(10, 0.5), (5.5, 0.25), (0.5, 0)])
def test_parts_of_a_sound_count_as_its_quality_does(quality, share):
    assert rule.richness(5.5, quality) == pytest.approx(share)


@pytest.mark.parametrize(
    ("found", "owed", "missing"), [(0, 2, 1), (0.5, 2, 0.5), (1, 2, 0), (0, 0.3, 0)]
)
def test_speech_is_missing_below_half_of_what_the_lines_take(found, owed, missing):
    assert rule.missing_speech(found, owed) == missing


def test_fault_takes_the_blame_for_the_rating_that_it_lowered():
    found = response(heard(4.5, faults=costing("a burst", 0.2), elsewhere=ratings(8)))
    assert found.score == pytest.approx(1 + 4 * 0.94 * 0.75 * 0.8)
    assert (found.reason, len(found.details["findings"])) == ("From 2.0 to 3.0 s, a burst.", 1)


@pytest.mark.parametrize("axis", rule.AXES)
@pytest.mark.parametrize("given", [None, heard(5.5)])
def test_costs_add_up_to_the_loss(axis, given):
    clip = heard(
        5,
        unasked_music=1,
        faults=costing("a burst", 0.2),
        elsewhere=ratings(5.5),
        shortfalls=costing("a silence", 0.3),
    )
    found = response(clip, given, axis)
    assert sum(f["cost"] for f in found.details["findings"]) == pytest.approx(5 - found.score)


def test_given_track_is_the_best_that_a_clip_can_do():
    given = heard(4.5, shortfalls=costing("a silence", 0.2))
    scores = [response(clip, given).score for clip in (given, heard(9), heard(3.5))]
    assert scores == pytest.approx([5, 5, 1 + 4 * 0.4375 / 0.6])
