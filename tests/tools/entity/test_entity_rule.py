"""The protocol's worked examples, and the places where failure must not pay."""

import numpy as np
import pytest

from metric_tools.contract import Unscored
from metric_tools.entity import rule
from metric_tools.entity.appearance import Appearance, Observation, similarity, unit
from metric_tools.entity.boxes import Box
from metric_tools.entity.matching import Subject, branches, follow
from metric_tools.protocols.multiref.roles import Entity

BOX = Box(0, 0, 20, 20)
FADING = [0.8, 0.8, 0.8, 0.8, 0.2, 0.2]


def vector(first, second=0):
    """Has these cosines with the first and the second reference."""
    return np.float32([first, second])


def person(n, *, has_face=True):
    own = np.eye(2, dtype=np.float32)[n]
    entity = Entity(role="human", references=[f"@Image{n + 1}"])
    return Subject(entity, [Appearance(BOX, own, own if has_face else None)])


def frame(*figures):
    return Observation((20, 20), human=list(figures), object=[], scene=[])


@pytest.mark.parametrize(("face", "body", "expected"), [(0.5, 0.8, 0.62), (None, 0.7, 0.7)])
def test_person_similarity(face, body, expected):
    assert rule.person_similarity(face, body) == pytest.approx(expected)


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
    assert rule.consistency(values) == pytest.approx(consistency, abs=1e-6)
    assert rule.entity_score(values, len(values)) == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize(("seen", "expected"), [(0, 0), (1, 0.1), (4, 0.4), (8, 0.8), (32, 0.8)])
def test_score_falls_only_below_a_quarter_of_the_frames(seen, expected):
    assert rule.entity_score([0.8] * seen, 32) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("entities", "base"),
    [
        ([("human", 0.6), ("object", 0.8), ("scene", 0.7)], 0.7),
        ([("human", 0.6), ("scene", 0.7)], 0.65),
        ([("human", 0.7), ("human", 0), ("scene", 0.65)], 0.5),
    ],
)
def test_base_is_the_mean_of_the_available_branches(entities, base):
    assert rule.base_score(rule.branch_scores(entities)) == pytest.approx(base)


def test_people_are_assigned_greedily_one_to_one():
    first = Appearance(BOX, whole=vector(0.7, 0.8), face=vector(0.6, 0.3))
    second = Appearance(BOX, whole=vector(0.9, 0.6), face=vector(0.2, 0.5))
    tracks = follow([person(0), person(1)], [frame(second, first)])
    assert [track.score for track in tracks] == pytest.approx([0.64, 0.54])


def test_person_who_is_never_matched_counts_zero():
    only = Appearance(BOX, whole=vector(0.7, 0.6), face=vector(0.7, 0.6))
    tracks = follow([person(0), person(1)], [frame(only)])
    assert branches(tracks) == pytest.approx({"human": 0.35})


@pytest.mark.parametrize(("face", "expected"), [(0.15, 0.37), (0.05, 0.31), (-1, 0.28), (None, 0)])
def test_a_worse_face_never_scores_higher(face, expected):
    figure = Appearance(BOX, vector(0.7), None if face is None else vector(face))
    assert follow([person(0)], [frame(figure)])[0].score == pytest.approx(expected)


def test_reference_without_a_face_is_matched_by_body_alone():
    figure = Appearance(BOX, vector(0.7), vector(0.1))
    assert follow([person(0, has_face=False)], [frame(figure)])[0].score == pytest.approx(0.7)


def test_the_best_of_several_references_counts():
    assert similarity(vector(0.2, 0.9), np.eye(2)) == pytest.approx(0.9)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_broken_embedding_is_an_error(value):
    with pytest.raises(Unscored):
        unit(vector(value))
