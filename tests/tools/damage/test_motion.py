import numpy as np
import pytest

from metric_tools.damage import motion

RATE = 24


def pan(count=48, seed=0):
    """A slow pan over smooth hills."""
    phases = np.random.default_rng(seed).uniform(0, 6, (32, 1))
    columns = np.arange(32) + 0.1 * np.arange(count)[:, None, None]
    return (120 + 60 * np.sin(columns / 3 + phases)).astype(np.float32)


def still(count=48):
    return pan(1).repeat(count, axis=0)


def lit(thumbnails, gains):
    return thumbnails * np.float32(gains)[:, None, None]


CALM = still()
CALM[:, 5, 5] += np.arange(48)
FLASHES = 1 + 0.1 * (-1) ** np.arange(48)
GRAIN = np.random.default_rng(0).normal(0, 1, (48, 32, 32)).astype(np.float32)
SOUND_CLIPS = {
    "pan": pan(),
    "cut": np.concatenate([pan(24), pan(24, seed=1) / 2]),
    "fade": lit(pan(), np.linspace(1, 0.1, 48)),
    "dark": pan() / 3,
    "calm": CALM,
    "on threes": pan()[::3].repeat(3, axis=0),
}


@pytest.mark.parametrize("name", SOUND_CLIPS)
def test_ordinary_film_has_no_fault(name):
    clip = SOUND_CLIPS[name]
    assert not motion.blank(clip).any()
    assert motion.frozen(clip, RATE).mean() < 0.05
    assert motion.flicker(clip, RATE).mean() < 0.003
    assert motion.disorder(clip, RATE).mean() < 0.01


def test_frames_of_any_one_shade_are_blank():
    clip = pan(4)
    clip[1], clip[2] = 0, 200
    assert motion.blank(clip).tolist() == [0, 1, 1, 0]


def test_the_whole_of_a_hold_is_frozen_and_nothing_else():
    clip = pan(192)[::4]
    clip[10:20] = clip[10]
    assert motion.frozen(clip, RATE).tolist() == [0] * 10 + [1] * 10 + [0] * 28


@pytest.mark.parametrize(
    "clip",
    [still(1), pan()[::12].repeat(12, axis=0), still() + GRAIN, lit(still(), FLASHES)],
    ids=["one frame", "slideshow", "under grain", "under flicker"],
)
def test_still_is_frozen_throughout(clip):
    assert motion.frozen(clip, RATE).min() == 1


@pytest.mark.parametrize("period", [2, 4, 8])
def test_flicker_grows_with_its_depth(period):
    wave = np.cos(2 * np.pi * np.arange(48) / period)
    light, deep = (motion.flicker(lit(pan(), 1 + d * wave), RATE).mean() for d in (0.03, 0.2))
    assert 0.003 < light < deep / 4


@pytest.mark.parametrize("start", [0, 44])
def test_flash_at_either_end_is_charged_as_in_mid_clip(start):
    def flash(start):
        gains = np.ones(48)
        gains[start : start + 4] = 1.4
        return motion.flicker(lit(pan(), gains), RATE).mean()

    assert flash(start) == pytest.approx(flash(20), rel=0.05)
    assert flash(start) > 0.005


def test_bright_thing_that_darts_in_and_out_is_no_flicker():
    clip = pan()
    clip[::2, :12, :12] = 255
    assert motion.flicker(clip, RATE).mean() < 0.003


def test_quick_cuts_flicker_unless_they_are_left_out():
    clip = np.concatenate([pan(4, seed) / (1 + seed % 2) for seed in range(12)])
    assert np.flatnonzero(motion.cuts(clip)).tolist() == [*range(4, 48, 4)]
    assert motion.flicker(clip, RATE).mean() > 0.05
    assert motion.flicker(clip, RATE, across_cuts=False).mean() < 0.003


def test_a_bright_mark_that_jumps_about_a_faint_picture_makes_no_cut():
    clip = pan() / 10
    for place, frame in enumerate(clip):
        frame[:5, 6 * (place % 5) :][:, :5] = 255
    assert not motion.cuts(clip).any()


def test_fire_that_flares_in_the_dark_does_not_burn_out():
    night = lit(pan(), np.linspace(0.1, 0.25, 48))
    for place, frame in enumerate(night):
        frame[: 2 + place // 6] = 255
    assert not motion.burnout(np.concatenate([night, night[::-1]])).any()
    assert motion.burnout(night)[-1] > 0.1  # it never dies down


def test_burning_out_counts_and_a_white_backdrop_or_a_cut_to_one_does_not():
    backdrop = pan(seed=1)
    backdrop[:, :20] = 255
    assert not motion.burnout(np.concatenate([pan(), backdrop])).any()
    assert motion.burnout(lit(pan(), np.linspace(1, 2, 48)).clip(0, 255))[-1] > 0.4


@pytest.mark.parametrize("length", [4, 48])
def test_shuffled_frames_are_in_disorder(length):
    order = np.random.default_rng(0).permuted(np.arange(48).reshape(-1, length), axis=1)
    assert motion.disorder(pan()[order.ravel()], RATE).mean() > 0.2


def test_overlay_and_its_border_have_no_weight():
    clip = pan(192)
    clip[:, :8, :8] = 255
    weights = motion.activity(clip)
    assert weights[:9, :9].max() < 0.001
    assert weights[9:].min() > 0.9


def test_picture_in_which_only_a_sliver_moves_is_measured_all_over():
    moving = pan(192)
    clip = np.repeat(moving[:1], len(moving), axis=0)
    clip[:, :6, :6] = moving[:, :6, :6]
    weights = motion.broadened(motion.activity(clip))
    assert weights[:6, :6].sum() < weights[6:].sum()
