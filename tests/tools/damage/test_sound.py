import math

import numpy as np
import pytest

from metric_tools.contract import Sample
from metric_tools.damage import sound
from metric_tools.damage.sound import quiet_of
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.protocols.multiref.owed_sound import owed_sound
from tests.clips import tone
from tests.workers import ROOT

NOISE = np.random.default_rng(0).standard_normal(4 * SAMPLE_RATE).astype(np.float32)


@pytest.fixture(scope="module")
def line():
    """One second of speech, in the middle of three."""
    voice = read_sound(str(ROOT / "examples/media/references/woman.wav"), generated=False)
    return np.pad(voice[SAMPLE_RATE // 2 :][:SAMPLE_RATE], SAMPLE_RATE)


def test_quiet_is_no_fault_once_the_owed_sound_is_heard(line):
    short, long, unknown = (quiet_of(line, 3, owed) for owed in (0.8, 2, math.inf))
    assert short.silent_share == long.silent_share == pytest.approx(2 / 3, abs=0.03)
    assert (short.credit, short.findings(4)) == (1, [])
    assert (long.shortfall, unknown.shortfall) == pytest.approx((1 / 2, 2 / 3), abs=0.04)


def test_findings_give_the_times_and_add_up_to_the_loss(line):
    quiet = quiet_of(line / 100, 4)
    found = quiet.findings(4)
    assert sum(f.cost for f in found) == pytest.approx(4 * (1 - quiet.credit))
    times = sorted((round(f.start), round(f.end)) for f in found)
    assert times == [(0, 1), (0, 4), (2, 3), (3, 4)]


def test_track_that_ends_early_is_charged_however_little_is_owed(line):
    assert quiet_of(line, 6, owed=0.5).shortfall == 0.5


@pytest.mark.parametrize("track", [None, 0 * NOISE, 0.1 * NOISE, NOISE[:100]])
def test_no_sound_or_hiss_earns_nothing(track):
    assert quiet_of(track, 4, owed=1).credit < 0.05


def test_loud_hiss_is_not_called_silence(line):
    assert {f.what for f in quiet_of(line, 3).findings(4)} == {"the sound is silent"}
    assert "only hiss" in quiet_of(0.1 * NOISE, 4).findings(4)[0].what


def test_hum_need_not_count_as_sound(line):
    hum = tone(3, level=0.03).astype(np.float32)
    assert quiet_of(hum, 3).credit == 1
    assert quiet_of(hum, 3, hum_is_sound=False).credit < 0.05
    assert quiet_of(line + hum, 3, hum_is_sound=False).shortfall > 0.6


@pytest.mark.parametrize(
    ("shortfall", "loudness_db", "credit"),
    [(0, -20, 1), (0, -40, 1), (0.1, -20, 0.99), (0.5, -55, 0.75 * 0.75), (0, -70, 0)],
)
def test_credit_falls_as_the_sound_vanishes(shortfall, loudness_db, credit):
    assert sound.credit(shortfall, sound.faintness(loudness_db)) == pytest.approx(credit)


@pytest.mark.parametrize(
    ("row", "seconds"),
    [
        ({"prompt": "Rain falls."}, math.inf),
        ({"prompt": 'She says, "The bread is ready now."'}, 1),
        ({"spoken_lines": ["面包已经烤好了呀吧"]}, 1.25),
        ({"spoken_lines": ["Go!"]}, 0.2),
        ({"spoken_lines": ["Go!"], "has_music": True}, math.inf),
        ({"has_speech": True}, 1),
        ({"has_sound": False}, 0),
        ({"has_sound": False, "has_music": True}, math.inf),
        ({"prompt": "Snow falls in complete silence."}, 0),
        ({"intended": ["silence"], "spoken_lines": ["Go!"]}, 0.2),
    ],
)
def test_what_a_row_owes(row, seconds):
    assert owed_sound(Sample(**row)) == pytest.approx(seconds)


def test_a_hum_and_a_hiss_together_are_no_more_a_sound_than_either():
    hiss = np.random.default_rng(0).normal(0, 0.05, 32_000).astype(np.float32)
    chord = sum(tone(2, hertz, level=0.1) for hertz in (220, 277, 330))
    assert quiet_of(chord + hiss, 2, hum_is_sound=False).credit == 0


@pytest.mark.parametrize(
    "filler",
    [
        tone(4, 440, level=0.1),
        sum(tone(4, 110 * ratio, level=0.003) for ratio in (1, 5 / 4, 3 / 2)),
        sum(tone(4, 220 * ratio, level=0.1) for ratio in (1, 5 / 4, 3 / 2)),
        0.02 * NOISE,
    ],
    ids=["tone", "faint low chord", "loud chord", "hiss"],
)
@pytest.mark.parametrize("owed", [0.5, math.inf])
def test_tone_or_hiss_does_not_fill_a_track_that_ends_early(line, filler, owed):
    short = line[SAMPLE_RATE : 2 * SAMPLE_RATE]
    filled = (np.pad(short, (0, 3 * SAMPLE_RATE)) + filler).astype(np.float32)
    before, after = (quiet_of(x, 4, owed, hum_is_sound=False).credit for x in (short, filled))
    assert after <= before + 0.02 < 0.5


def test_a_rooms_noise_after_the_line_is_free(line):
    room = np.convolve(NOISE, 0.9 ** np.arange(50))[: len(line)].astype(np.float32) / 500
    assert quiet_of(line + room, 3, 0.5, hum_is_sound=False).credit == 1


def test_pauses_in_talk_are_charged_but_only_long_silences_are_flagged(line):
    word = line[SAMPLE_RATE:][: SAMPLE_RATE * 3 // 4]
    talk, ended = np.tile(np.pad(word, (0, SAMPLE_RATE)), 3), np.pad(word, (0, 3 * SAMPLE_RATE))
    talk, ended = (quiet_of(track, len(track) / SAMPLE_RATE) for track in (talk, ended))
    assert talk.long_shortfall < sound.FLAGGED < talk.shortfall
    assert ended.long_shortfall == ended.shortfall > sound.FLAGGED
