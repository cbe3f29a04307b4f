"""Tracking, cropping and windowing on real faces, and the timing of picture against sound."""

import json
from itertools import chain

import numpy as np
import pytest

from tests.clips import write_clip
from tests.tools.syncnet import synthetic
from tests.tools.syncnet.excerpts import FPS, pictures, silence, speech
from tests.workers import run_script

LEFT, RIGHT = [16, 16, 112, 112], [144, 16, 240, 112]
CASES = {
    "real": {"clip": "real.mkv"},
    "two people": {"clip": "two.mkv"},
    "in sync": {"clip": "in_sync.mkv", "boxes": [LEFT, RIGHT], "loudness": True},
    "50 fps": {"clip": "fast.mkv", "boxes": [RIGHT], "loudness": True},
    "early": {"clip": "early.mkv", "boxes": [RIGHT], "loudness": True},
    "far out": {"clip": "far_out.mkv", "boxes": [RIGHT], "loudness": True},
    "sparse": {"clip": "in_sync.mkv", "boxes": [RIGHT], "loudness": True, "detect_every": 10},
    "no face": {"clip": "in_sync.mkv", "boxes": []},
    "small face": {"clip": "in_sync.mkv", "boxes": [[0, 0, 60, 60]]},
    "crop": {"crop": [85, 70, 165, 170]},
    "crop past the edge": {"crop": [0, 0, 100, 100]},
}


def flicker(sound, delay=0, fps=FPS):
    """The right half follows the sound's level, `delay` frames late; the left half is noise."""
    levels = np.roll(np.log(sound.reshape(-1, 640).std(axis=1) + 1e-3), delay)
    right = np.interp(levels, [levels.min(), levels.max()], [20, 235])
    left = np.random.default_rng(0).permutation(right)
    for halves in np.column_stack([left, right]).repeat(fps // FPS, axis=0):
        yield np.tile(halves.repeat(128).astype(np.uint8)[None, :, None], (128, 1, 3))


@pytest.fixture(scope="module")
def results(venv, data, one_face_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")

    def write(name, frames, sound, **picture):
        write_clip(folder / name, frames, sound=sound, sound_codec="pcm_s16le", **picture)

    man, voice = pictures(data, 3.2), speech(data, 3.2)
    woman = pictures(data, 1, "demo1")
    write("two.mkv", map(np.hstack, zip(woman, man[:25], strict=True)), voice[:16_000])
    # He drifts right by a pixel a frame, and is hidden for three frames.
    drifting = [np.pad(f, ((0, 0), (n, 80 - n), (0, 0)), "edge") for n, f in enumerate(man)]
    drifting[20:23] = [np.zeros_like(drifting[0])] * 3
    write("real.mkv", drifting, voice)

    paused = np.concatenate([silence(1), voice[:32_000], silence(1), voice[-19_200:], silence(1)])
    write("in_sync.mkv", flicker(paused), paused)
    write("fast.mkv", flicker(paused, fps=50), paused, fps=50)
    write("early.mkv", flicker(paused, delay=2), paused)
    write("far_out.mkv", flicker(paused, delay=-11), paused)

    cases = folder / "cases.json"
    cases.write_text(json.dumps(CASES))
    checkpoint = synthetic.path_of("syncnet_v2", one_face_models)
    return run_script(venv, "syncnet", synthetic.INSIDE / "stand_ins.py", cases, checkpoint)


def scored_windows(result):
    return [window for window in result["details"]["windows"] if window["outcome"] == "scored"]


def test_a_real_speaker_is_scored_in_two_second_windows(results):
    result = results["real"]
    first, second = result["details"]["windows"]
    assert result["status"] == "scored"
    assert result["score"] == pytest.approx((first["score"] + second["score"]) / 2)
    assert first["end"] - first["start"] == pytest.approx(2, abs=0.05)
    assert second["end"] == 3.2
    assert result["details"]["frontal_check"] == "passed"


def test_one_track_follows_a_moving_face_through_a_brief_loss(results):
    first, second = results["real"]["details"]["windows"]
    assert (first["faces"], second["faces"]) == (1, 1)
    assert results["real"]["details"]["speech_share_scored"] == 1
    detections = results["real"]["detections"]
    assert detections[20:23] == [[]] * 3
    for window in (first, second):
        seen = detections[round(window["start"] * FPS) : round(window["end"] * FPS)]
        assert window["box"] == pytest.approx(np.mean(list(chain(*seen)), axis=0), abs=3)
    assert second["box"][0] - first["box"][0] > 20


def test_two_real_people_make_two_tracks_and_one_speaker(results):
    (window,) = scored_windows(results["two people"])
    assert window["faces"] == 2
    seen = np.array(list(chain(*results["two people"]["detections"])))
    same_half = seen[seen[:, 0] // 256 == window["box"][0] // 256]
    assert window["box"] == pytest.approx(same_half.mean(axis=0), abs=3)


def test_the_face_that_moves_with_the_sound_is_the_speaker(results):
    windows = scored_windows(results["in sync"])
    assert [(window["box"], window["offset_frames"]) for window in windows] == [(RIGHT, 0)] * 2
    assert results["in sync"]["score"] == 5


@pytest.mark.parametrize(("case", "offset"), [("50 fps", 0), ("early", 2), ("sparse", 0)])
def test_picture_and_sound_stay_aligned_in_every_window(results, case, offset):
    assert [window["offset_frames"] for window in scored_windows(results[case])] == [offset] * 2


def test_a_speaker_far_out_of_sync_gets_the_lowest_score(results):
    result = results["far out"]
    assert (result["score"], result["details"]["offset_frames"]) == (1, -11)


def test_faces_are_sought_only_in_speech_that_can_be_scored(results):
    seconds = sum(w["end"] - w["start"] for w in scored_windows(results["in sync"]))
    assert seconds < 3.5  # of 6.2
    assert len(results["in sync"]["detections"]) == round(seconds * FPS)


def test_detect_every_searches_fewer_frames_and_scores_the_same_speech(results):
    dense, sparse = results["in sync"], results["sparse"]
    assert len(sparse["detections"]) <= len(dense["detections"]) / 10 + 4
    assert sparse["details"]["speech_share_scored"] == dense["details"]["speech_share_scored"]
    assert sparse["details"]["detect_every"] == 10


def test_a_patch_that_is_no_frontal_face_is_flagged(results):
    assert results["in sync"]["details"]["frontal_check"] == "failed"


@pytest.mark.parametrize(
    ("case", "cause"), [("no face", "no face is found"), ("small face", "64 pixels")]
)
def test_speech_without_a_usable_face_is_skipped(results, case, cause):
    assert (results[case]["status"], results[case]["code"]) == ("skipped", "not_applicable")
    assert cause in results[case]["reason"]


def test_the_crop_is_a_square_of_1_3_boxes_with_45_percent_above_the_centre(results):
    # The side is 130 and the centre (125, 120): columns 60 to 190, rows 61.5 to 191.5.
    cut = results["crop"]
    assert cut["shape"] == [224, 224, 3]
    assert cut["first"] == pytest.approx([59.8, 61.3, 0], abs=0.6)
    assert cut["last"] == pytest.approx([189.2, 190.7, 0], abs=0.6)


def test_the_crop_is_grey_outside_the_frame(results):
    assert results["crop past the edge"]["first"] == [110, 110, 110]
