"""The protocol's worked examples, corrected where they show one of the original's faults."""

import pytest

from metric_tools.protocols.multiref import rule

approx = pytest.approx


def labels(text):
    return [rule.points(label) for label in text.split()]


@pytest.mark.parametrize(
    ("ratings", "score"),
    [
        ([5, 4, 3, 4], 4),
        ([5, 5, 4, 5], 4.75),
        ([4, 4.5, 4, 4], 4.125),
        ([5, 1, None], 3),
        ([5, 5, 3], 4.333333),
    ],
)
def test_anatomy_and_source_are_unrounded_means(ratings, score):
    assert rule.plain_mean(ratings) == approx((score, score))


@pytest.mark.parametrize(
    ("ratings", "score", "raw"),
    [
        ([5, 4], 4, 4.5),
        ([5, 5, 1], 3, 11 / 3),
        ([5, None], 5, 5),
        ([5, None, 2], 3, 3.5),
        ([5, 2], 3, 3.5),
        (labels("OMITTED"), 1, 1),
    ],
)
def test_audio_order_and_speech_are_floored(ratings, score, raw):
    assert rule.floored_mean(ratings) == approx((score, raw))


@pytest.mark.parametrize(
    ("events", "score", "raw"),
    [
        ([(5, 4), (4, None), (2, 2)], 3, 10 / 3),
        ([(3, 2)], 3, 2.5),
        ([(5, 4)], 5, 4.5),
        ([(2, None)], 2, 2),
    ],
)
def test_event_sound_rounds_halves_up(events, score, raw):
    assert rule.event_sound(*zip(*events, strict=True)) == approx((score, raw))


def test_nothing_rated_gives_no_score():
    assert rule.plain_mean([None]) is None
    assert rule.floored_mean([]) is None
    assert rule.event_sound([], []) is None
    assert rule.detail_total([None, None], object_failed=False) is None
    assert rule.visual_following({}) is None


def test_paste_penalty_follows_the_table():
    assert [rule.PASTE_PENALTY[n] for n in (5, 4, 3, 2, 1)] == [1, 0.95, 0.9, 0.8, 0.65]
    assert 0.70 * rule.PASTE_PENALTY[3] == approx(0.63)


@pytest.mark.parametrize(
    ("items", "gone", "score"),
    [
        ("YES YES PARTIAL", False, 13 / 3),
        ("YES YES NO", False, 3),
        ("YES SKIP N/A", False, 5),
        ("YES SKIP N/A", True, 2),
        ("N/A N/A N/A", True, 1),
        ("N/A SKIP N/A", False, None),
    ],
)
def test_detail_section_caps(items, gone, score):
    assert rule.detail_section(labels(items), gone=gone) == approx(score)


@pytest.mark.parametrize(
    ("sections", "object_failed", "score", "raw"),
    [
        ([13 / 3, 3, 5], True, 4, 37 / 9),
        ([3, 5, 3], False, 3.5, 11 / 3),
        ([13 / 3, None, None], False, 4.333, 13 / 3),
    ],
)
def test_detail_total_caps(sections, object_failed, score, raw):
    assert rule.detail_total(sections, object_failed=object_failed) == approx((score, raw))


@pytest.mark.parametrize(
    ("items", "score"),
    [
        ({"Important Action": [5, 4], "Wearing Requirement": [3], "Other Detail": [2]}, 3.55),
        ({"Important Action": [5, 4], "Other Detail": [2]}, 3.7857),
        ({"Important Action": [5], "Basic Requirement": [1], "Other Detail": [4, 4]}, 4.4286),
        ({"Wearing Requirement": [5], "Important Action": [5]}, 5),
    ],
)
def test_visual_weights_are_shared_among_the_categories_present(items, score):
    assert rule.visual_following(items).score == score


@pytest.mark.parametrize(
    ("score", "stable", "keep"),
    [(4, True, True), (3, True, False), (5, False, False), (None, True, False)],
)
def test_lip_sync_needs_a_stable_face_rated_four(score, stable, keep):
    assert rule.keeps_for_lip_sync(score, stable=stable) is keep
