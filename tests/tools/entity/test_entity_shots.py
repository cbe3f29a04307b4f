"""Ruined frames, shots and black bars, on the demo's photographs."""

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from metric_tools.entity import shots
from metric_tools.entity.appearance import Box
from tests.clips import flat
from tests.workers import ROOT


def photograph(name, blur=0):
    with Image.open(ROOT / f"examples/media/references/{name}.jpg") as image:
        return np.array(ImageOps.fit(image, (640, 360)).filter(ImageFilter.GaussianBlur(blur)))


NOISE = np.random.default_rng(0).integers(0, 256, (360, 640, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    "frame",
    [flat((0, 0, 0)), flat((250, 250, 250)), flat((0, 200, 0)), NOISE, photograph("cup", 16)],
    ids=["black", "white", "green", "noise", "blurred"],
)
def test_frame_without_a_picture_is_ruined(frame):
    assert shots.is_ruined(frame)


@pytest.mark.parametrize("name", ["astronaut", "launch_pad", "night_sky", "pavement"])
def test_dark_or_soft_picture_is_not_ruined(name):
    assert not shots.is_ruined(photograph(name) // 2)
    assert not shots.is_ruined(photograph(name, blur=2))


def test_shot_survives_blur_and_a_hole_but_not_a_cut():
    frame, holed = photograph("astronaut"), photograph("astronaut")
    holed[:, 200:440] = 0
    others = [photograph("astronaut", blur=6), holed, photograph("cup"), photograph("launch_pad")]
    same = [shots.is_same_shot(shots.layout(frame), shots.layout(other)) for other in others]
    assert same == [True, True, False, False]


def test_only_the_bars_that_all_frames_share_are_cut():
    barred = np.pad(photograph("cup"), ((30, 30), (80, 60), (0, 0)), constant_values=1)
    dark, black = barred.copy(), 0 * barred
    dark[:200] = 0
    levels = [shots.line_levels(frame) for frame in (dark, barred, black)]
    assert shots.inside_bars(levels) == Box(80, 30, 720, 390)
    assert shots.inside_bars(levels[-1:]) == Box.whole(black)
