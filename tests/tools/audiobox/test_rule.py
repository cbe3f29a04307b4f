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


@pytest.mark.parametrize(
    ("silent_share", "loudness_db", "score", "flags"),
    [
        (0, -20, 4, []),
        (0, -40, 4, []),
        (0.1, -20, 3.97, []),
        (0.5, -55, 1 + 3 * 0.75 * 0.75, []),
        (0.8, -20, 2.08, ["mostly_silent"]),
        (0, -64, 2.08, ["faint_sound"]),
        (0, -70, 1, ["faint_sound"]),
    ],
)
def test_score_falls_as_the_sound_vanishes(silent_share, loudness_db, score, flags):
    faint = rule.faintness(loudness_db)
    assert rule.charged(4, silent_share, faint) == pytest.approx(score)
    assert rule.flags(silent_share, faint) == flags


@pytest.mark.parametrize(("quality", "earned"), [(10, 3), (5.5, 2), (0.5, 1)])
def test_parts_of_a_sound_count_as_its_quality_does(quality, earned):
    assert rule.cleanly_made(3, quality) == pytest.approx(earned)
