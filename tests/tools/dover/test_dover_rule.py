import numpy as np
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
    assert rule.protocol_frames(120, seed=3) == [
        [*range(0, 63, 2)],
        [*range(40, 103, 2)],
        [*range(80, 119, 2), *range(0, 23, 2)],
    ]


def test_clips_of_a_long_video_start_anywhere_in_their_slack():
    draws = [rule.protocol_frames(240, seed) for seed in range(200)]
    for clip, earliest in enumerate((0, 80, 160)):
        assert {draw[clip][0] for draw in draws} == set(range(earliest, earliest + 16))


@pytest.mark.parametrize("count", [2, 17, 62, 63, 64, 120, 186])
def test_unbroken_clips_of_a_short_video_have_no_jump_and_reach_both_ends(count):
    clips = np.array(rule.unbroken_frames(count, seed=3))
    assert np.abs(np.diff(clips)).max() <= rule.FRAME_STEP
    assert clips.min() == 0
    assert count - 2 <= clips.max() < count


@pytest.mark.parametrize("count", [189, 240, 1000])
def test_long_video_is_sampled_as_the_protocol_has_it(count):
    assert rule.unbroken_frames(count, seed=3) == rule.protocol_frames(count, seed=3)


def test_single_frame_fills_every_clip():
    assert rule.unbroken_frames(1, seed=0) == [[0] * 32] * 3
    assert rule.protocol_frames(1, seed=0) == [[0] * 32] * 3
