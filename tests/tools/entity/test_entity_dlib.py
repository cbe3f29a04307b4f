"""Our code gives what dlib gives, as inside/record_dlib.py recorded it."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.tools.entity.inside.record_dlib import FACES, REFERENCES
from tests.workers import run_script

HERE = Path(__file__).parent
DLIB = json.loads((HERE / "dlib.json").read_text())


@pytest.fixture(scope="module")
def ours(venv):
    return run_script(venv, "entity", HERE / "inside/dlib_figures.py", folders=[REFERENCES])


def test_network_gives_dlibs_vector(ours):
    assert ours["network alone"] == pytest.approx(DLIB["network alone"], abs=1e-5)


@pytest.mark.parametrize("face", FACES)
def test_points_and_aligned_face_are_dlibs(ours, face):
    """OpenCV resamples a little otherwise. Two people lie 0.6 or more apart."""
    assert np.array(ours[face]["points"]) == pytest.approx(np.array(DLIB[face]["points"]), abs=1)
    assert np.linalg.norm(np.subtract(ours[face]["vector"], DLIB[face]["vector"])) < 0.03
