import numpy as np
import pytest

from metric_tools.audiobox import content, faults
from metric_tools.media import SAMPLE_RATE, read_sound
from tests.clips import tone
from tests.workers import ROOT

TIMES = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
PLANTED = (TIMES >= 1.2) & (TIMES < 1.9)
NOISE = np.random.default_rng(0).standard_normal(len(TIMES)).astype(np.float32)


@pytest.fixture(scope="module")
def voice():
    track = read_sound(str(ROOT / "examples/media/references/woman.wav"), generated=False)
    return track[: len(TIMES)]


@pytest.fixture(scope="module")
def in_a_room(voice):
    return voice + NOISE * voice.std() / 30


def test_dropout_is_timed(voice, in_a_room):
    for track in (voice, in_a_room):
        assert faults.dropouts(track * ~PLANTED) == [pytest.approx((1.2, 1.9), abs=0.1)]


def test_pauses_and_the_quiet_around_a_line_are_no_dropout(voice, in_a_room):
    fade = np.interp(TIMES, [1, 1.2, 1.9, 2.1], [1, 1e-4, 1e-4, 1]) ** 4
    gated = np.pad(voice * fade, SAMPLE_RATE)
    for track in (voice, in_a_room, np.pad(in_a_room, SAMPLE_RATE), gated, voice[:10]):
        assert faults.dropouts(track) == []


def test_burst_of_noise_is_timed_and_steady_noise_is_none(in_a_room):
    noise = NOISE * in_a_room.std() * 2
    found = faults.noise_bursts(in_a_room + noise * PLANTED)
    assert found == [pytest.approx((1.2, 1.9), abs=0.1)]
    for track in (in_a_room, in_a_room + noise, noise * np.hanning(len(noise)), noise[:10]):
        assert faults.noise_bursts(track) == []


def test_clipped_syllables_are_one_stretch_and_a_peak_is_none():
    windows = np.isin(np.arange(160), [32, 33, 34, 44, 45, 46, 47, 120, 121])
    assert faults.clipped(windows) == [(1, 1.5)]


def test_loop_is_heard_once(voice):
    assert len(content.played_once(np.tile(voice[8000:24_000], 3))) == 16_000
    assert len(content.played_once(voice)) == len(voice)


def test_music_holds_its_notes_and_speech_does_not(voice):
    chord = sum(tone(3, hertz) for hertz in (262, 330, 392)).astype(np.float32)
    assert content.held_notes(voice) < 0.1 < 0.2 < content.held_notes(voice + chord * voice.std())
