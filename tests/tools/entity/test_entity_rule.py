"""The protocol's worked examples, and the places where failure must not pay."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from metric_tools.contract import Unscored
from metric_tools.entity import rule
from metric_tools.entity.appearance import Appearance, Box, Observation, similarity, unit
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
    return Subject(entity, [Appearance(BOX, own, own if has_face else None)], same_subject=0.6)


def frame(*figures, shot=0):
    layout = np.full((2, 2, 3), 100 * shot, np.int16)
    return Observation((20, 20), human=list(figures), object=[], scene=[], layout=layout)


def figure(whole, face, box=BOX):
    """Has these cosines with the first reference, and unit vectors."""
    units = (None if c is None else vector(c, (1 - c**2) ** 0.5) for c in (whole, face))
    return Appearance(box, *units)


def score_of(*frames):
    return follow([person(0)], frames)[0].score


SEEN, RUINED = frame(figure(0.8, 0.8)), Observation((20, 20), [], [], [])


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
    shown = Appearance(BOX, vector(0.7), None if face is None else vector(face))
    assert follow([person(0)], [frame(shown)])[0].score == pytest.approx(expected)


def test_subject_who_is_out_of_another_shot_loses_nothing():
    extra = figure(-0.3, None)  # somebody else, too far off for a face
    assert score_of(SEEN, SEEN, frame(shot=1), frame(extra, shot=1)) == pytest.approx(0.8)


@pytest.mark.parametrize(
    "damaged",
    [RUINED, frame(), replace(frame(shot=1), covered=True)],
    ids=["blank", "gone from the same shot", "a copy in its place"],
)
def test_frame_that_lost_the_subject_counts_zero(damaged):
    assert score_of(SEEN, damaged, SEEN) == pytest.approx(rule.entity_score([0.8, 0, 0.8], 3))


@pytest.mark.parametrize("shot", [0, 1])
def test_face_ruined_beyond_detection_never_beats_a_damaged_one(shot):
    scores = [score_of(SEEN, frame(figure(0.7, face), shot=shot)) for face in (0.4, 0.0, None)]
    assert score_of(SEEN, SEEN) > scores[0] > scores[1] == pytest.approx(scores[2])


def test_blanking_a_frame_never_beats_keeping_it():
    for values in product((0.02, 0.3, 0.5, 0.55, 0.9), repeat=5):
        kept = rule.entity_score(values, 5)
        for n in range(5):
            assert rule.entity_score([*values[:n], 0, *values[n + 1 :]], 5, lost=1) < kept


def test_lost_frames_do_not_count_as_presence():
    assert rule.entity_score([0.8, 0], 8, lost=1) == pytest.approx(
        rule.entity_score([0.8, 0], 8) / 2
    )


@pytest.mark.parametrize(
    ("copies", "counted"),
    [
        ("........", "01234567"),
        ("xx......", "234567"),
        ("....x...", "0123567"),
        ("xxx.....", "01234567"),
        ("......xx", "01234567"),
        ("xxxxxxxx", "01234567"),
        ("x.", "1"),
        ("xx", "01"),
    ],
)
def test_clip_may_open_on_a_reference_or_pass_through_it(copies, counted):
    assert rule.counted_frames([mark == "x" for mark in copies]) == list(map(int, counted))


@pytest.mark.parametrize(("judged", "total"), [(1, 0.65), (0.9, 0.65), (0.65, 0.65), (0.5, 0.5)])
def test_one_copy_is_charged_once(judged, total):
    base = rule.base_score({"human": 1}, copied=True)
    assert base * rule.paste_penalty(judged, copied=True) == pytest.approx(total)
    assert rule.paste_penalty(judged, copied=False) == judged


@pytest.mark.parametrize(
    ("other", "duplicated"),
    [
        (figure(0.75, 0.75, Box(30, 0, 50, 20)), True),
        (figure(0.75, 0.75, Box(5, 0, 25, 20)), False),
        (figure(0.75, 0.1, Box(30, 0, 50, 20)), False),
    ],
    ids=["twin", "a second box on one figure", "same clothes"],
)
def test_duplicated_subject_counts_as_the_worse_of_the_two(other, duplicated):
    (track,) = follow([person(0)], [frame(figure(0.8, 0.8), other)])
    assert track.is_duplicated == duplicated
    assert track.score == pytest.approx(0.75 if duplicated else 0.8)


def test_two_references_may_show_twins():
    twins = frame(figure(0.8, 0.8), figure(0.8, 0.8, Box(30, 0, 50, 20)))
    assert not any(track.is_duplicated for track in follow([person(0), person(0)], [twins]))


def test_reference_without_a_face_is_matched_by_body_alone():
    shown = Appearance(BOX, vector(0.7), vector(0.1))
    assert follow([person(0, has_face=False)], [frame(shown)])[0].score == pytest.approx(0.7)


def test_the_best_of_several_references_counts():
    assert similarity(vector(0.2, 0.9), np.eye(2)) == pytest.approx(0.9)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_broken_embedding_is_an_error(value):
    with pytest.raises(Unscored):
        unit(vector(value))
