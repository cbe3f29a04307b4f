from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.clips import flat, numbered, write_clip
from tests.tools.brisque import clips
from tests.workers import ROOT, run_script, serving

LOSSLESS = {"qp": "0"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("brisque")


@pytest.fixture(scope="module")
def rate(venv, data, folder):
    with serving(venv, "brisque", [data, folder]) as ask:
        yield lambda path, **options: ask("visual_quality", options, video_path=path)


@pytest.fixture(scope="module")
def frames(data):
    return clips.excerpt(data / "s2v/singleface_3.mp4", 16)


@pytest.fixture(scope="module")
def rate_copy(rate, folder):
    return lambda frames, **coding: rate(clips.write_excerpt(folder / "copy.mp4", frames, **coding))


@pytest.fixture(scope="module")
def clean(rate_copy, frames):
    return rate_copy(frames, qp=0)


def test_regression_is_near_the_brisque_packages(venv, data):
    script, clip = Path(__file__).with_name("whole_frames.py"), data / "s2v/singleface_3.mp4"
    # The mean of brisque 0.2.0's BRISQUE().score(), with libsvm, on the same eight frames.
    assert run_script(venv, "brisque", script, clip) == pytest.approx(34.89, abs=1.5)


def test_real_clip_has_a_score_and_its_resolution(rate, data):
    response = rate(data / "s2v/singleface_3.mp4")
    assert response.score == pytest.approx(5 - response.raw_score / 25)
    assert response.details["resolution"] == "832x480"
    assert "flags" not in response.details


@pytest.mark.parametrize(
    ("damage", "strength"),
    [
        (clips.blurred, 0.004),
        (clips.noisy, 2),
        (clips.scaled, 0.5),
        (clips.strobing, 0.05),
        (clips.frozen, 0.5),
        (clips.blackened, 0.2),
        (clips.shuffled, 16),
    ],
)
def test_damage_lowers_the_score(rate_copy, frames, clean, damage, strength):
    assert rate_copy(damage(frames, strength)).score < clean.score - 0.1


def test_compression_lowers_the_score(rate_copy, frames, clean):
    coarse = rate_copy(frames, qp=45)
    assert coarse.score < clean.score - 0.1
    assert coarse.details["blockiness"] > clean.details["blockiness"] + 0.1


def test_bars_and_a_new_encoding_leave_the_score(rate_copy, frames, clean):
    barred = rate_copy(clips.barred(frames, across=0.2, down=0.1))
    assert barred.score == pytest.approx(clean.score, abs=0.1)


def test_sharp_inset_does_not_hide_blur(rate_copy, frames):
    blurred = clips.blurred(frames, 0.004)
    with Image.open(ROOT / "examples/media/references/astronaut.jpg") as picture:
        pasted = rate_copy(clips.with_inset(blurred, picture))
    softness = rate_copy(blurred).details["softness"]
    assert pasted.details["softness"] == pytest.approx(softness, abs=0.01)


def test_slideshow_stored_as_one_frame_a_slide_gets_the_lowest_score(rate_copy, frames):
    assert rate_copy(frames[::8], fps=1).score == 1


@pytest.mark.sweep
def test_size_alone_wins_nothing(rate_copy, data):
    frames = clips.excerpt(data / "t2av/1-veo.mp4", 24)
    small, own, large = (rate_copy(clips.scaled(frames, by)).score for by in (0.5, 1, 1.5))
    assert small < own
    assert large == pytest.approx(own, abs=0.1)


def test_hdr_clip_is_flagged(rate, folder):
    clip = write_clip(folder / "hdr.mp4", numbered(2), options={"color_trc": "smpte2084"})
    assert rate(Path(clip)).details["flags"] == ["hdr"]


def blank(level):
    return np.full((64, 256, 3), level, np.uint8)


SPECKED = blank(128)
SPECKED[5, 5] = 131
RAMP = blank(0) + np.arange(256, dtype=np.uint8)[:, None]


@pytest.mark.parametrize("frame", [blank(0), blank(255), SPECKED], ids=["black", "white", "speck"])
def test_flat_clip_gets_the_lowest_score(rate, folder, frame):
    response = rate(Path(write_clip(folder / "flat.mp4", [frame] * 2, options=LOSSLESS)))
    assert (response.score, response.raw_score, response.details["screen_brisque"]) == (1, 100, 100)


def test_smooth_ramp_gets_a_poor_figure(rate, folder):
    response = rate(Path(write_clip(folder / "ramp.mp4", [RAMP], options=LOSSLESS)))
    assert response.raw_score > 75


def test_tiny_frames_are_an_error(rate, folder):
    response = rate(Path(write_clip(folder / "tiny.mp4", [flat(90, 8, 8)])))
    assert response.code == "bad_media"
    assert "under 16 pixels" in response.reason


def test_another_model_is_refused(rate, data):
    response = rate(data / "s2v/singleface_3.mp4", models={"regressor": "someone/else"})
    assert response.code == "bad_request"
