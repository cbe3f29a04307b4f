import pytest

from metric_tools.brisque import rule


@pytest.mark.parametrize(
    ("figure", "score"), [(-7, 5), (0, 5), (25, 4), (37.5, 3.5), (100, 1), (156, 1)]
)
def test_map_is_linear_and_clipped(figure, score):
    assert rule.score(figure) == pytest.approx(score)


def test_flat_frame_counts_as_the_worst():
    assert rule.clip_figure([20, 30, None]) == 50


def test_blanking_a_ruined_frame_gains_nothing():
    assert rule.clip_figure([20, None]) == rule.clip_figure([20, 150])


@pytest.mark.parametrize(
    ("count", "indices"),
    [(1, [0]), (3, [0, 1, 2]), (160, [10, 30, 50, 70, 90, 110, 130, 150])],
)
def test_frames_are_spread_evenly_and_never_repeated(count, indices):
    assert rule.frame_indices(count) == indices
