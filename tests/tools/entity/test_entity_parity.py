"""The production code gives upstream's face embedding."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.clips import write_picture
from tests.parity import assert_matches
from tests.tools.entity import yunet
from tests.workers import run_script


@pytest.fixture(scope="module")
def golden(shared):
    return json.loads((shared / "parity/curricularface.golden.json").read_text())


@pytest.fixture(scope="module", params=["venv", pytest.param("docker", marks=pytest.mark.sweep)])
def found(request, shared, synthetic_cache, marked, tmp_path_factory):
    runtime = request.getfixturevalue(request.param)
    picture = Path(write_picture(tmp_path_factory.mktemp("marked") / "marked.png", marked))
    script = Path(__file__).parent / "inside/fingerprints.py"
    places = {"folders": [shared, picture.parent], "model_cache": synthetic_cache}
    return run_script(runtime, "entity", script, shared / "parity", picture, **places)


def test_every_stage_matches_upstream(found, golden):
    for name, expected in golden["network"]["stages"].items():
        assert_matches(found["stages"][name], expected, golden["tolerance"]["stage_over_std"])


def test_alignment_matches_upstream(found, golden):
    expected = np.array(golden["alignment"]["matrix_frame_to_224"])
    assert np.array(found["matrix"]) == pytest.approx(expected, abs=golden["tolerance"]["matrix"])


@pytest.mark.parametrize("source", ["of_crop", "of_frame"])
def test_embedding_of_a_real_face_matches_upstream(found, golden, source):
    allowed = golden["tolerance"]["unit_embedding"]
    assert found[source] == pytest.approx(golden["crop"]["unit_embedding"], abs=allowed)


def test_faces_are_given_in_the_frames_own_pixels(found):
    ((box, landmarks),) = found["faces"]
    assert box == [416, 128, 672, 384]
    assert np.array(landmarks) == pytest.approx(64 * np.add(yunet.LANDMARKS, (8, 1)), abs=0.01)


def test_owlv2_boxes_are_scaled_by_the_padded_square(found):
    assert sorted(found["people"]) == [[320, 320, 960, 720], [960, 320, 1280, 720]]


def test_references_are_reused_by_content_in_a_bounded_cache(found):
    assert found["reused"] == {"copy": True, "overwritten": False, "after_many_others": False}
