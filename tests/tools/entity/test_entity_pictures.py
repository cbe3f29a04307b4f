"""Boxes, inferred roles and the evidence picture, which need no network."""

import base64

import numpy as np
import pytest

from metric_tools.entity import evidence, rule
from metric_tools.entity.appearance import (
    Box,
    Detections,
    Face,
    assumed_body,
    faces_of_bodies,
    unit,
)
from metric_tools.entity.inference import Guess, Looks, guess_picture, guess_video, infer_entities
from tests.clips import flat

FRAME = flat((128, 128, 128), 100, 100)
CENTRAL = Box(15, 30, 85, 70, confidence=0.99)  # 0.28 of the frame
NOISE = np.random.default_rng(0).integers(0, 256, (200, 200, 3), dtype=np.uint8)


def looks(*vector, gauge=rule.DINOV2):
    return Looks(gauge, [unit(np.float32(vector))])


def test_overlapping_people_keep_their_own_faces():
    behind, ahead = Box(0, 0, 100, 100), Box(50, 30, 100, 100)
    faces = [Box(65, 32, 85, 52, 0.99), Box(40, 2, 60, 22, 0.7), Box(150, 0, 170, 20, 0.9)]
    assert faces_of_bodies([behind, ahead], faces) == {0: 1, 1: 0}


def test_face_without_a_body_gets_one_inside_the_frame():
    assert assumed_body(Box(45, 50, 55, 60), FRAME) == Box(34, 47, 66, 100)


def test_a_portrait_is_a_person_beyond_doubt():
    found, face = Detections([CENTRAL], [], [], []), Face(CENTRAL, np.float32([1]))
    assert guess_picture(FRAME, found, [face], None, 1) == Guess("human")
    assert guess_picture(FRAME, Detections([], [], [CENTRAL], []), [face], None, 1).kind == "object"


@pytest.mark.parametrize(
    ("human", "people", "guess"),
    [
        (0.9, [CENTRAL], Guess("human")),
        (0.6, [CENTRAL], Guess("human", "it may be object")),
        (0.9, [], Guess("human", "no person was detected in it")),
        (0.1, [CENTRAL], Guess("object", "it shows a person")),
        (0.1, [Box(0, 0, 20, 20, confidence=0.99)], Guess("object")),
    ],
)
def test_siglips_role_is_doubted_when_weak_or_contradicted(human, people, guess):
    kinds = {"scene": 0, "object": 1 - human, "human": human}
    assert guess_picture(FRAME, Detections(people, people, people, []), [], kinds, 0.98) == guess


def test_thing_on_a_plain_backdrop_is_an_object_even_if_undetected():
    product, nothing = FRAME.copy(), Detections([], [], [], [])
    product[30:70, 30:70] = 0
    kinds = [
        guess_picture(picture, nothing, [], None, 0.98).kind for picture in (product, FRAME, NOISE)
    ]
    assert kinds == ["object", "scene", "scene"]


def test_reference_video_is_a_person_or_a_cartoon():
    cartoon, scene = Guess("cartoon"), Guess("scene")
    assert guess_video([cartoon, cartoon, scene], shows_person=False) == cartoon
    assert guess_video([scene], shows_person=True) == Guess("human")
    assert guess_video([scene], shows_person=False).doubt


def test_faces_settle_who_is_who_whatever_they_wear():
    wholes = {"@Video1": looks(1, 0), "@Image1": looks(1, 0), "@Image2": looks(0, 1)}
    faces = {"@Video1": (1, 0), "@Image1": (0, 1), "@Image2": (1, 0.1)}
    faces = {name: looks(*vector, gauge=rule.DLIB) for name, vector in faces.items()}
    entities, doubts = infer_entities(dict.fromkeys(wholes, Guess("human")), wholes, faces)
    assert [entity.references for entity in entities] == [["@Video1", "@Image2"], ["@Image1"]]
    assert doubts == []


def test_grouping_without_faces_is_doubtful_and_keeps_roles_apart():
    guesses = {"@Image1": Guess("cartoon"), "@Image2": Guess("object"), "@Image3": Guess("cartoon")}
    entities, doubts = infer_entities(guesses, dict.fromkeys(guesses, looks(1, 0)), {})
    assert [(entity.role, entity.cartoon, entity.references) for entity in entities] == [
        ("human", True, ["@Image1", "@Image3"]),
        ("object", False, ["@Image2"]),
    ]
    assert doubts == ["@Image1 and @Image3 taken as one subject"]


def test_evidence_for_many_busy_references_stays_small():
    busy = evidence.thumbnail(NOISE)
    artifact = evidence.evidence([evidence.Row("@Image1", [busy] * 5, busy)] * 9)
    assert len(base64.b64decode(artifact.data)) < 60_000
