import numpy as np
import pytest

from metric_tools.entity import steadiness
from metric_tools.media import read_image
from tests.workers import ROOT

PICTURE = read_image(str(ROOT / "examples/media/references/astronaut.jpg"))


def liveliness(after, noise=0):
    cells = (steadiness.cells(p.clip(0, 255).astype(np.uint8)) for p in (PICTURE, after))
    return steadiness.liveliness(steadiness.change(*cells), noise)


def test_a_frame_is_set_against_the_first_and_the_one_before():
    one, other = np.eye(2)
    assert steadiness.likenesses([one, one, other, other, -other]) == [1, 0, 0.5, 0]


@pytest.mark.parametrize(
    ("count", "first", "last", "pairs"),
    [(1, (0, 0), (0, 0), 1), (3, (0, 2), (0, 2), 1), (125, (0, 6), (118, 124), 16)],
)
def test_moments_span_the_clip(count, first, last, pairs):
    moments = steadiness.moments(count, 25)
    assert (moments[0], moments[-1], len(moments)) == (first, last, pairs)


def test_a_still_is_not_brought_to_life_by_grain_or_flicker():
    grain = np.random.default_rng(0).normal(0, 8, PICTURE.shape)
    assert [liveliness(p) for p in (PICTURE, PICTURE + grain, PICTURE * 0.8)] == [0, 0, 0]
    assert liveliness(np.roll(PICTURE, 4, axis=1)) == 1


def test_freezing_the_worst_stretch_does_not_pay():
    assert steadiness.score([1, 1], [0, 0]) == 1
    assert steadiness.score([0.6, 1], [1, 0]) <= steadiness.score([0.6, 0.5], [1, 1])
    assert steadiness.score([0.75, 1], [1, 1]) == 4


@pytest.mark.parametrize(
    ("fault", "left"),
    [
        ({}, 1),
        ({"softness": 0.65}, 0.9),
        ({"noise": 20}, 0),
        ({"flicker": 0.04, "disorder": 0.3}, 0.25),
    ],
)
def test_each_fault_takes_a_share_of_what_is_left(fault, left):
    free = {"softness": 0.5, "noise": 0.6, "flicker": 0.01, "disorder": 0.1}
    assert steadiness.intactness(**free | fault) == pytest.approx(left)
