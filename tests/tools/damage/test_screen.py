import numpy as np
import pytest

from metric_tools.damage import screen

PICTURE = np.random.default_rng(0).integers(20, 200, (90, 160), np.uint8)


def cropped(*frames):
    return frames[0][screen.picture_box(frames)]


@pytest.mark.parametrize("bars", [0, [(12, 12), (0, 0)], [(0, 0), (31, 7)], 20])
def test_bars_are_cropped_exactly(bars):
    assert np.array_equal(cropped(np.pad(PICTURE, bars, constant_values=2)), PICTURE)


def test_black_around_a_logo_is_no_bar():
    assert cropped(np.pad(PICTURE, 200)).shape == (490, 560)


def test_black_frame_does_not_hide_the_bars_of_the_others():
    barred = np.pad(PICTURE, 20)
    assert cropped(np.zeros_like(barred), barred).shape == PICTURE.shape


def test_what_is_black_in_only_some_frames_is_no_bar():
    assert cropped(np.pad(PICTURE[20:], [(20, 0), (0, 0)]), PICTURE).shape == PICTURE.shape


@pytest.mark.parametrize("gain", [0, np.linspace(0, 0.3, 160)], ids=["black", "shadow"])
def test_darkness_is_no_bar(gain):
    assert cropped((PICTURE * gain).astype(np.uint8)).shape == PICTURE.shape


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ((360, 640), (720, 1280)),
        ((1920, 1080), (1280, 720)),
        ((512, 512), (720, 720)),
        ((800, 1920), (533, 1280)),
        ((1, 4000), (224, 1280)),
    ],
)
def test_every_picture_is_fitted_to_one_screen(stored, shown):
    assert screen.on_screen(np.zeros(stored, np.uint8)).shape == shown
