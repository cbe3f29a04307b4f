"""What counts as audible, and how channels that oppose each other are mixed."""

import wave

import numpy as np
import pytest

from metric_tools.contract import Code, Unscored
from metric_tools.media import SAMPLE_RATE, has_sound, listen, read_sound
from metric_tools.media.loudness import USUAL_DB, levelled, loudness, spectra
from tests.clips import numbered, tone, write_clip, write_sound

RATE = 48_000
LENGTH = 2 * SAMPLE_RATE


def noise(seed, level=0.1, length=LENGTH):
    return np.random.default_rng(seed).normal(0, level, length)


def click():
    sound = np.zeros(2 * RATE)
    sound[RATE:][:100] = 0.5
    return sound


def likeness(a, b):
    return abs(np.corrcoef(a, b)[0, 1])


@pytest.fixture
def mixed(tmp_path):
    def mixed(channels):
        path = write_sound(tmp_path / "a.wav", np.array(channels))
        return read_sound(path, generated=False), listen(path).channels_cancel

    return mixed


INAUDIBLE = {
    "zeros": np.zeros(2 * RATE),
    "offset": np.full(2 * RATE, 0.1),
    "offsets": np.full((2, 2 * RATE), [[0.5], [-0.2]]),
    "dither": noise(0, 1e-4, 2 * RATE),
    "faint hum": tone(2, 50, RATE, level=0.003),
    "infrasound": tone(2, 5, RATE, level=0.1),
    "ultrasound": tone(2, 22_000, RATE, level=0.1),
}


@pytest.mark.parametrize("name", INAUDIBLE)
@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "aac"), ("mov", "pcm_s16le")])
def test_track_with_nothing_audible_is_like_no_track(tmp_path, name, suffix, codec):
    sound = {"sound": INAUDIBLE[name], "rate": RATE, "sound_codec": codec}
    path = write_clip(tmp_path / f"a.{suffix}", numbered(2), fps=1, **sound)
    assert not has_sound(path)
    with pytest.raises(Unscored) as caught:
        read_sound(path)
    assert caught.value.code == Code.OUTPUT_MISSING


AUDIBLE = {
    "quiet": tone(2, 1000, RATE, level=0.002),
    "click": click(),
    "on an offset": 0.5 + tone(2, 1000, RATE, level=0.01),
    "opposed": [tone(2, 440, RATE), -tone(2, 440, RATE)],
}


@pytest.mark.parametrize("name", AUDIBLE)
def test_slight_sound_is_sound(tmp_path, name):
    path = write_clip(tmp_path / "a.mp4", numbered(2), fps=1, sound=AUDIBLE[name], rate=RATE)
    assert has_sound(path)
    assert read_sound(path).any()


def test_clip_without_a_track_has_no_channels_to_cancel(tmp_path):
    assert not listen(write_clip(tmp_path / "a.mp4", numbered(2))).channels_cancel


def test_full_scale_tone_is_3_db_below_full_scale():
    assert loudness(spectra(tone(1, 1000, level=1))) == pytest.approx(-3, abs=0.1)


def test_levelling_undoes_gain_and_offset():
    sound = noise(0).astype(np.float32)
    assert levelled(sound / 20 + 0.1) == pytest.approx(levelled(sound), abs=1e-4)
    assert loudness(spectra(levelled(sound))) == pytest.approx(USUAL_DB, abs=0.01)


@pytest.mark.parametrize(
    "channels",
    [
        [noise(0), noise(0)],
        [noise(0), noise(1)],
        [noise(0), np.zeros(LENGTH)],
        [noise(0) + noise(1), noise(0) + noise(2)],
        [noise(0, 0.01) + 0.5, noise(0, 0.01) - 0.5],
    ],
    ids=["equal", "unrelated", "one silent", "wide", "opposite offsets"],
)
def test_ordinary_stereo_is_the_plain_mean(mixed, channels):
    samples, cancelled = mixed(channels)
    assert not cancelled
    assert samples == pytest.approx(np.mean(channels, axis=0), abs=2**-14)


SURROUND = [noise(0) + noise(n, 0.05) for n in range(1, 7)]


@pytest.mark.parametrize(
    ("channels", "inverted"),
    [
        ([noise(0), noise(0)], [1]),
        ([noise(0), noise(0)], [0]),
        ([noise(0), 0.3 * noise(0)], [1]),
        ([noise(0, 0.05) + noise(1), noise(0, 0.05) + noise(2)], [1]),
        (SURROUND, [0]),
        (SURROUND, [2]),
        (SURROUND, [1, 4, 5]),
    ],
    ids=["right", "left", "softer right", "wide", "5.1 left", "5.1 centre", "5.1 three"],
)
def test_inverted_channel_is_turned_back(mixed, channels, inverted):
    expected, _ = mixed(channels)
    samples, cancelled = mixed([-c if n in inverted else c for n, c in enumerate(channels)])
    assert cancelled
    assert samples * np.sign(samples @ expected) == pytest.approx(expected, abs=2**-13)


def test_inverted_subwoofer_is_no_part_of_the_mix(mixed):
    assert not mixed([-c if n == 3 else c for n, c in enumerate(SURROUND)])[1]


def test_unlabelled_channels_do_not_cancel(tmp_path):
    channels = (np.outer(tone(1), [1, -1, 1, -1, 1, -1, 1, -1, 1, -1]) * 2**15).astype(np.int16)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((10, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(channels.tobytes())
    samples = read_sound(str(tmp_path / "a.wav"), generated=False)
    assert np.abs(samples) == pytest.approx(np.abs(tone(1)), abs=0.001)


def test_channel_inverted_for_a_time_is_heard_throughout(mixed):
    right = noise(0) * np.where(np.arange(LENGTH) < 0.7 * LENGTH, 1, -1)
    samples, cancelled = mixed([noise(0), right])
    assert cancelled
    assert likeness(samples, noise(0)) > 0.97


def test_opposed_sound_is_heard_beneath_a_louder_one_that_is_not(mixed):
    music, voice = tone(2, 200, level=0.4), tone(2, 900, level=0.2)
    samples, cancelled = mixed([music + voice, music - voice])
    assert cancelled
    assert likeness(samples, music + voice) > 0.99
