"""The protocol's worked examples, and the places where failure must not pay."""

from itertools import product

import numpy as np
import pytest

from metric_tools.contract import Unscored
from metric_tools.entity import rule
from metric_tools.entity.appearance import unit

FADING = [0.8, 0.8, 0.8, 0.8, 0.2, 0.2]


@pytest.mark.parametrize(("weight", "expected"), [(rule.BODY_WEIGHT, 0.62), (0, 0.5)])
def test_face_and_body(weight, expected):
    assert rule.with_body(0.5, 0.8, weight) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "consistency", "score"),
    [
        (FADING, 0.514298, 0.512574),
        (FADING[::-1], 0.664298, 0.539574),
        ([0.6] * 4, 1, 0.6),
        ([0.0] * 4, 0, 0),
    ],
)
def test_long_term_consistency(values, consistency, score):
    weights = [1] * len(values)
    assert rule.consistency(values, weights) == pytest.approx(consistency, abs=1e-6)
    assert rule.entity_score(values, weights, 1) == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize(("seen", "expected"), [(0, 0), (1, 0.1), (4, 0.4), (8, 0.8), (32, 0.8)])
def test_score_falls_only_below_a_quarter_of_the_frames(seen, expected):
    assert rule.entity_score([0.8] * seen, [1] * seen, seen / 32) == pytest.approx(expected)


def test_base_is_the_mean_of_the_available_roles():
    assert np.dot(rule.shares(["human", "human", "scene"]), [0.7, 0, 0.65]) == pytest.approx(0.5)


@pytest.mark.parametrize("gauge", [rule.DLIB, rule.CURRICULARFACE, rule.DINOV2, rule.SIGLIP])
def test_a_copy_is_no_more_alike_than_a_genuine_pair(gauge):
    assert gauge.likeness(1) == gauge.likeness(gauge.genuine) > gauge.likeness(gauge.same) > 0


def test_the_best_of_several_references_counts():
    vector, references = np.float32([0.6, 0.8]), np.eye(2)
    assert rule.DINOV2.similarity(vector, references) == pytest.approx(0.8)
    assert rule.DLIB.similarity(vector, references) == pytest.approx(1 - 0.4**0.5)


def test_blanking_a_frame_never_beats_keeping_it():
    for values in product((0.02, 0.3, 0.55, 0.9), repeat=4):
        kept = rule.entity_score(values, [1] * 4, 1)
        for n in range(4):
            assert rule.entity_score([*values[:n], 0, *values[n + 1 :]], [1] * 4, 0.75) < kept


def test_frames_ruined_between_the_moments_are_charged_once():
    assert rule.unseen_intact(0.1, [1, 1]) == pytest.approx(0.1, abs=1e-5)
    assert rule.unseen_intact(0.5, [1, 0]) == 1


def test_a_lone_misreading_is_dropped_and_a_lasting_change_keeps_its_place():
    assert rule.settled([0.6, 0.2, 0.6, 0.6, 0.1, 0.1]) == [0.6, 0.6, 0.6, 0.6, 0.1, 0.1]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, {1: 1, 2: 0, 3: 0.5}),
        ({"shots": [0, 0, 1, 1]}, {1: 1, 3: 1}),
        ({"camera_moves": True}, {1: 1, 2: 0, 3: 1}),
    ],
)
def test_asked_for_cuts_and_pans_leave_the_first_frame_behind(asked, expected):
    assert rule.likenesses(np.eye(2).repeat(2, axis=0), **asked) == expected


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_broken_embedding_is_an_error(value):
    with pytest.raises(Unscored):
        unit(np.float32([value, 0]))
