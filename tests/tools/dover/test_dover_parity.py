"""Inside the image, the production code gives upstream's numbers under synthetic weights."""

from pathlib import Path

import numpy as np
import pytest

from tests.parity import assert_matches
from tests.workers import run_script

pytestmark = pytest.mark.sweep  # test_dover_worker.py holds the final scores to upstream's


@pytest.fixture(scope="module")
def found(docker, shared, synthetic_cache):
    script = Path(__file__).with_name("fingerprints.py")
    return run_script(
        docker, "dover", script, shared / "parity", folders=[shared], model_cache=synthetic_cache
    )


def test_every_stage_matches_upstream(found, golden):
    for name, expected in golden["network"]["technical"]["stages"].items():
        assert_matches(found["stages"][name], expected, golden["tolerance"]["stage_over_std"])


def test_head_output_matches_upstream(found, golden):
    expected = np.array(golden["network"]["technical"]["output_time_0"])
    allowed = golden["tolerance"]["head_outputs_and_raw"]
    assert np.array(found["output_time_0"]) == pytest.approx(expected, abs=allowed)


def test_mosaics_of_real_clips_are_upstreams_byte_for_byte(found, golden):
    for clip, case in zip(found["clips"], golden["clips"]["cases"], strict=True):
        assert clip["sha256"] == case["technical_uint8_sha256"], case["clip"]
        allowed = golden["tolerance"]["stage_over_std"]
        assert_matches(clip["input"], case["technical_input"], allowed)


def test_quality_map_of_a_real_clip_matches_upstream(found, golden):
    expected = golden["clips"]["cases"][0]["technical_output"]
    allowed = golden["tolerance"]["head_outputs_and_raw"] / expected["std"]
    assert_matches(found["clips"][0]["output"], expected, allowed)


def test_small_frames_are_enlarged_as_upstream_does(found, golden):
    expected = golden["small_frames"]["mosaic_0_255"]
    allowed = golden["tolerance"]["small_frames_probe"] / expected["std"]
    assert_matches(found["small_frames"][0], expected, allowed)
    # Rounding in place of truncation would move the mean by half a level.
    assert found["small_frames"][0]["mean"] == pytest.approx(expected["mean"], abs=0.01)


def test_enlargement_does_not_depend_on_the_thread_count(found):
    one_thread, two_threads = found["small_frames"]
    assert one_thread["sha256"] == two_threads["sha256"]
