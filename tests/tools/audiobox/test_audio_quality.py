from pathlib import Path

import numpy as np
import pytest

from metric_tools.audiobox import rule
from metric_tools.contract import Code
from metric_tools.media import SAMPLE_RATE, read_sound
from tests.tools.audiobox.tracks import REAL_CLIPS, clip_with, with_noise
from tests.workers import fetch_weights, run_script, serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("audiobox")


@pytest.fixture(scope="module")
def rate(venv, data, folder):
    fetch_weights("audiobox")
    with serving(venv, "audiobox", [data, folder]) as ask:
        yield lambda clip: ask("audio_quality", video_path=clip)


def test_ratings_equal_the_librarys_own(rate, venv, data, folder):
    track = read_sound(str(data / "talking/demo2_video.mp4"))
    longer_than_a_window = clip_with(track[: 13 * SAMPLE_RATE + 123], folder / "long.mov")
    shorter_than_a_frame = clip_with(track[SAMPLE_RATE:][:100], folder / "short.mov")
    clips = [data / "t2av/1-veo.mp4", longer_than_a_window, shorter_than_a_frame]
    script = Path(__file__).with_name("library.py")
    expected = run_script(venv, "audiobox", script, *clips, folders=[data, folder])

    for clip, ratings in zip(clips, expected, strict=True):
        response = rate(clip)
        details = ratings | {"audio_technical_quality": ratings["PQ"]}
        assert response.details == pytest.approx(details, abs=1e-3)
        assert response.raw_score == response.details["PQ"]
        assert response.score == rule.score(response.raw_score)


@pytest.mark.parametrize("name", REAL_CLIPS)
def test_added_noise_lowers_the_score(rate, data, folder, name):
    track = read_sound(str(data / name))[: 5 * SAMPLE_RATE]  # check_audiobox takes whole clips
    clean = rate(clip_with(track, folder / "clean.mov"))
    noisy = rate(clip_with(with_noise(track, snr_db=10), folder / "noisy.mov"))
    assert noisy.score < clean.score


def test_silent_track_is_scored(rate, folder):
    assert rate(clip_with(np.zeros(SAMPLE_RATE), folder / "silent.mov")).status == "scored"


def test_clip_without_a_sound_track_is_skipped(rate, folder):
    assert rate(clip_with(None, folder / "mute.mov")).code == Code.OUTPUT_MISSING
