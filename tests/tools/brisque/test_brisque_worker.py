import numpy as np
import pytest

from tests.tools.brisque import clips
from tests.workers import serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("brisque")


@pytest.fixture(scope="module")
def rate(venv, data, folder):
    with serving(venv, "brisque", [data, folder]) as ask:
        yield lambda path, **options: ask("visual_quality", options, video_path=path)


@pytest.fixture(scope="module")
def frames(data):
    return clips.excerpt(data / "s2v/singleface_3.mp4", 4)


@pytest.fixture(scope="module")
def clean(rate, folder, frames):
    return rate(clips.write_clip(folder / "clean.mp4", frames))


def test_real_clip_is_scored_near_the_brisque_packages_figure(rate, data):
    response = rate(data / "s2v/singleface_3.mp4")
    # The mean of brisque 0.2.0's BRISQUE().score(), with libsvm, on the same eight frames.
    assert response.raw_score == pytest.approx(34.89, abs=1.5)
    assert response.raw_score == pytest.approx(np.mean(response.details["frame_figures"]))
    assert response.score == pytest.approx(5 - response.raw_score / 25)


@pytest.mark.parametrize("damage", [clips.blurred, clips.compressed])
def test_damage_lowers_the_score(rate, folder, frames, clean, damage):
    assert rate(damage(folder / "damaged.mp4", frames)).score < clean.score


def blank(level):
    return np.full((64, 256, 3), level, np.uint8)


SPECKED = blank(128)
SPECKED[5, 5] = 131
RAMP = blank(0) + np.arange(256, dtype=np.uint8)[:, None]


@pytest.mark.parametrize("frame", [blank(0), blank(255), SPECKED], ids=["black", "white", "speck"])
def test_flat_clip_gets_the_lowest_score(rate, folder, frame):
    response = rate(clips.write_clip(folder / "flat.mp4", [frame] * 2))
    assert (response.score, response.raw_score, response.details["flat_frames"]) == (1, 100, 2)


def test_smooth_ramp_scores_low(rate, folder):
    assert rate(clips.write_clip(folder / "ramp.mp4", [RAMP])).score < 2


def test_black_frames_lower_a_real_clips_score(rate, folder, frames, clean):
    half_black = [*frames[:2], *np.zeros_like(frames[2:])]
    response = rate(clips.write_clip(folder / "half.mp4", half_black))
    assert response.details["frame_figures"] == [*clean.details["frame_figures"][:2], None, None]
    assert response.score < clean.score


def test_tiny_frames_are_an_error(rate, folder, frames):
    response = rate(clips.write_clip(folder / "tiny.mp4", [frames[0][:8, :8].copy()]))
    assert response.code == "bad_media"
    assert "under 16 pixels" in response.reason


def test_another_model_is_refused(rate, data):
    response = rate(data / "s2v/singleface_3.mp4", models={"regressor": "someone/else"})
    assert response.code == "bad_request"
