"""Under the same synthetic checkpoints, the image computes what upstream computed."""

import json

import numpy as np
import pytest

from metric_tools.syncnet.mfcc import mfcc
from tests.parity import assert_matches
from tests.tools.syncnet import synthetic
from tests.workers import run_script

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module", params=["venv", pytest.param("docker", marks=pytest.mark.sweep)])
def ours(request, venv, shared, tmp_path_factory):
    runtime, cache = request.getfixturevalue(request.param), tmp_path_factory.mktemp("models")
    synthetic.install_for_parity(venv, shared, cache)
    script = synthetic.INSIDE / "parity.py"
    return run_script(runtime, "syncnet", script, shared, folders=[shared], model_cache=cache)


@pytest.fixture(scope="module")
def s3fd(shared):
    return json.loads((shared / "parity/s3fd.golden.json").read_text())


@pytest.fixture(scope="module")
def syncnet(shared):
    return json.loads((shared / "parity/syncnet.golden.json").read_text())


def assert_close(values, golden, tolerance):
    assert np.shape(values) == np.shape(golden)
    np.testing.assert_allclose(values, golden, rtol=0, atol=tolerance)


def assert_same_sync(ours, golden, tolerance):
    assert ours["offset_frames"] == golden["offset"]
    for key in ("mean_distance_by_shift", "lse_d", "lse_c"):
        assert_close(ours[key], golden[key], tolerance["distances"])


def test_every_s3fd_stage_matches(ours, s3fd):
    golden = s3fd["network"]
    outputs = {name: golden[name] for name in ("decoded_corners", "face_probability")}
    for name, stage in (golden["stages"] | outputs).items():
        assert_matches(ours["s3fd_network"][name], stage, s3fd["tolerance"]["stage_over_std"])


@pytest.mark.parametrize("case", [0, 1], ids=["whole frame", "sides that round"])
def test_s3fd_finds_the_same_boxes_in_a_real_frame(ours, s3fd, case):
    found, golden = ours["s3fd_frames"][case], s3fd["frame"]["cases"][case]
    for name in ("network_input", "decoded_corners", "face_probability"):
        assert_matches(found[name], golden[name], s3fd["tolerance"]["stage_over_std"])
    rows = np.array(golden["boxes_x1_y1_x2_y2_score"])
    assert_close(found["boxes"], rows[:, :4], s3fd["tolerance"]["box_px"])
    assert_close(found["scores"], rows[:, 4], s3fd["tolerance"]["score"])


def test_a_frame_has_the_same_boxes_wherever_it_falls_in_a_batch(ours, s3fd):
    rows = np.array(s3fd["frame"]["cases"][0]["boxes_x1_y1_x2_y2_score"])
    assert_close(ours["s3fd_batch"], [rows[:, :4]] * 2, s3fd["tolerance"]["box_px"])


@pytest.mark.parametrize("branch", ["audio", "video"])
def test_every_syncnet_stage_matches(ours, syncnet, branch):
    for name, stage in syncnet["network"][branch]["stages"].items():
        assert_matches(ours["syncnet_network"][name], stage, syncnet["tolerance"]["stage_over_std"])


def test_the_real_clip_decodes_to_the_same_pixels_and_samples(ours, syncnet):
    for key in ("bgr_sha256", "pcm_sha256"):
        assert ours["syncnet_clip"][key] == syncnet["clip"][key]


def test_mfccs_of_real_speech_match(ours, syncnet):
    columns, golden = np.array(ours["syncnet_clip"]["mfcc"]), syncnet["clip"]["mfcc"]
    assert list(columns.shape) == golden["summary"]["shape"]
    for key, values in {
        "mean_per_coefficient": columns.mean(axis=1),
        "std_per_coefficient": columns.std(axis=1),
        "first_column": columns[:, 0],
        "last_column": columns[:, -1],
    }.items():
        assert_close(values, golden[key], syncnet["tolerance"]["mfcc"])


def test_mfccs_of_silence_match(syncnet):
    golden = syncnet["mfcc_of_silence"]
    expected = [golden["first_coefficient"]] * golden["columns"]
    assert_close(mfcc(np.zeros(1000, np.float32))[0], expected, syncnet["tolerance"]["mfcc"])


def test_the_real_clip_has_the_same_distances(ours, syncnet):
    found, golden = ours["syncnet_clip"], syncnet["clip"]["exact_frames"]
    for name in ("video_embeddings", "audio_embeddings"):
        assert_matches(found[name], golden[name], syncnet["tolerance"]["stage_over_std"])
    assert_same_sync(found, golden, syncnet["tolerance"])


def test_early_sound_has_a_positive_offset(ours, syncnet):
    assert_same_sync(ours["offset_sign"], syncnet["offset_sign"], syncnet["tolerance"])
