import pytest

from metric_tools.audiobox import rule


@pytest.mark.parametrize(
    ("quality", "score"), [(7.22, 3.764444), (1, 1), (10, 5), (0.4, 1), (10.3, 5)]
)
def test_production_quality_maps_linearly_and_is_clipped(quality, score):
    assert rule.score(quality) == pytest.approx(score)


def test_windows_count_by_their_length():
    windows = [dict.fromkeys(rule.AXES, 8.0), dict.fromkeys(rule.AXES, 5.0)]
    assert rule.track_ratings(windows, [160_000, 80_000])["PQ"] == pytest.approx(7.0)
