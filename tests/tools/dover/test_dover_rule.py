import pytest

from metric_tools.dover import rule


@pytest.mark.parametrize(
    ("t", "quality"),
    [
        (-0.0788, 0.070668),
        (-0.05, 0.101114),
        (0, 0.181666),
        (0.1107, 0.5),
        (0.18425, 0.731059),
        (0.2, 0.771031),
        (-1000, 0),
        (1000, 1),
    ],
)
def test_quality_is_the_protocols_sigmoid(t, quality):
    assert rule.quality(t) == pytest.approx(quality, abs=1e-6)


@pytest.mark.parametrize(("quality", "score"), [(0, 1), (0.25, 2), (1, 5)])
def test_score_is_linear_in_quality(quality, score):
    assert rule.score(quality) == score


def test_last_clip_of_a_short_video_wraps_round():
    assert rule.clip_frames(120, seed=3) == [
        [*range(0, 63, 2)],
        [*range(40, 103, 2)],
        [*range(80, 119, 2), *range(0, 23, 2)],
    ]


def test_clips_of_a_long_video_start_anywhere_in_their_slack():
    draws = [rule.clip_frames(240, seed) for seed in range(200)]
    for clip, earliest in enumerate((0, 80, 160)):
        assert {draw[clip][0] for draw in draws} == set(range(earliest, earliest + 16))


def test_single_frame_fills_every_clip():
    assert rule.clip_frames(1, seed=0) == [[0] * 32] * 3
