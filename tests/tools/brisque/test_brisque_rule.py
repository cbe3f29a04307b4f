from dataclasses import replace

import numpy as np
import pytest

from metric_tools.brisque import rule

PERFECT = rule.Picture(figure=0, softness=0.5, noise=0, blockiness=0)
STEADY = rule.Motion(*np.zeros((4, 8)))
PLACES = [2, 6]


@pytest.mark.parametrize(
    ("figure", "score"), [(-7, 5), (0, 5), (25, 4), (37.5, 3.5), (100, 1), (156, 1)]
)
def test_map_is_linear_and_clipped(figure, score):
    assert rule.score(figure) == pytest.approx(score)


def test_flat_frame_counts_as_the_worst():
    assert rule.mean_figure([20, 30, None]) == 50


def test_blanking_a_ruined_frame_gains_nothing():
    assert rule.mean_figure([20, None]) == rule.mean_figure([20, 150])


@pytest.mark.parametrize(
    ("count", "indices"),
    [(1, [0]), (3, [0, 1, 2]), (160, [10, 30, 50, 70, 90, 110, 130, 150])],
)
def test_frames_are_spread_evenly_and_never_repeated(count, indices):
    assert rule.frame_indices(count) == indices


@pytest.mark.parametrize(
    ("faults", "quality"),
    [
        ({}, 1),
        ({"figure": -9, "softness": 0.3, "noise": 0.25, "blockiness": 0.08}, 1),
        ({"figure": 20}, 0.8),
        ({"figure": 130}, 0),
        ({"figure": None}, 0),
        ({"softness": 0.75}, 0.75),
        ({"softness": 1.1}, 0),
        ({"noise": 4.25}, 1 / np.e),
        ({"blockiness": 1.28}, 1 / np.e),
        ({"figure": 20, "softness": 0.75}, 0.6),
    ],
)
def test_each_fault_takes_a_share_of_a_pictures_quality(faults, quality):
    assert rule.picture_quality(replace(PERFECT, **faults)) == pytest.approx(quality)


@pytest.mark.parametrize(
    ("fault", "series", "figure"),
    [
        ("blank", [1, 0, 0, 0, 0, 0, 0, 1], 25),
        ("frozen", [1] * 8, 100),
        ("disorder", [0.5] * 8, 50),
        ("flicker", [0.003] * 8, 0),
        ("flicker", [0.083] * 8, 100 - 100 / np.e),
    ],
)
def test_faults_of_motion_cost_the_frames_that_have_them(fault, series, figure):
    motion = replace(STEADY, **{fault: np.array(series)})
    assert rule.clip_figure([PERFECT] * 2, PLACES, motion) == pytest.approx(figure)


@pytest.mark.parametrize("fault", ["blank", "frozen"])
def test_covering_a_ruined_frame_never_beats_keeping_it(fault):
    kept = rule.clip_figure([replace(PERFECT, figure=95), PERFECT], PLACES, STEADY)
    covered = replace(STEADY, **{fault: np.eye(8)[PLACES[0]]})
    assert rule.clip_figure([PERFECT] * 2, PLACES, covered) > kept
