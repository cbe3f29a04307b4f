import numpy as np
import pytest

from metric_tools.media import read_plain_mix, read_sound
from metric_tools.media.sound import read_track
from tests.clips import numbered, tone, write_clip, write_sound


def likeness(heard, sound):
    return np.corrcoef(heard[1600 : len(sound) - 1600], sound[1600:-1600])[0, 1]


@pytest.mark.parametrize("peak", [1.2, 4.4, 32_000])
@pytest.mark.parametrize("channels", [1, 2, 6])
def test_float_sound_above_full_scale_is_turned_down_and_not_clipped(tmp_path, peak, channels):
    sound = np.tile(tone(1, rate=48_000, level=peak), (channels, 1))
    path = str(write_sound(tmp_path / "loud.wav", sound, 48_000, "pcm_f32le"))
    heard = read_sound(path, generated=False)
    assert likeness(heard, tone(1)) > 0.9999
    assert heard[1600:-1600].max() == pytest.approx(0.9, abs=0.01)


def test_lossy_sound_far_above_full_scale_keeps_its_shape_and_its_time(tmp_path):
    sound = tone(1, level=4)
    path = write_clip(tmp_path / "loud.mp4", numbered(4), fps=2, sound=sound, sound_start=0.5)
    heard = read_plain_mix(path)
    assert np.abs(heard[:6000]).max() == 0
    assert likeness(heard[8000:], sound) > 0.999


def test_overshoot_of_a_codec_leaves_the_level_alone(tmp_path):
    sound = tone(1, level=2).clip(-1, 1)
    path = write_clip(tmp_path / "hot.mp4", numbered(2), fps=2, sound=sound)
    [stored] = read_track(path).samples
    assert stored.max() > 1
    assert read_sound(path) == pytest.approx(stored.clip(-1, 1), abs=1e-4)


@pytest.mark.parametrize("click", [1e4, np.inf])
def test_one_wild_sample_does_not_silence_the_rest(tmp_path, click):
    sound = tone(1, level=0.2)
    sound[8000] = click
    path = str(write_sound(tmp_path / "click.wav", sound, codec="pcm_f32le"))
    assert read_sound(path, generated=False)[:4000].max() == pytest.approx(0.2, abs=0.01)
