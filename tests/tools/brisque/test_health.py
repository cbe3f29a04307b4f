import numpy as np
import pytest

from metric_tools.brisque import faults, rule
from metric_tools.brisque.hearing import hear
from metric_tools.damage import motion
from metric_tools.media import SAMPLE_RATE, Video, read_sound
from tests.clips import numbered, tone, write_clip
from tests.workers import ROOT

RATE, SECONDS = 25, 2
NOISE = np.random.default_rng(0).standard_normal(SECONDS * SAMPLE_RATE)


@pytest.fixture(scope="module")
def speech():
    sound = read_sound(str(ROOT / "examples/media/references/woman.wav"), generated=False)
    sound = sound[SAMPLE_RATE // 2 :][: SECONDS * SAMPLE_RATE]
    return sound * (0.5 / np.abs(sound).max())


@pytest.fixture
def heard(tmp_path):
    def heard(sound, owed=np.inf):
        frames, path = numbered(SECONDS), tmp_path / "clip.mov"
        clip = write_clip(path, frames, fps=1, sound=sound, sound_codec="pcm_s16le")
        return hear(Video(clip), owed)

    return heard


def panning():
    phases = np.random.default_rng(0).uniform(0, 6, (16, 1))
    columns = np.arange(16) + np.arange(SECONDS * RATE)[:, None, None]
    return (130 + 60 * np.sin(columns * np.pi / 8 + phases)).astype(np.float32)


def picture_faults(frames):
    series = motion.frozen(frames, RATE), motion.flicker(frames, RATE), motion.burnout(frames)
    steps = np.append(0, np.abs(motion.relighting(frames)))
    return rule.health_faults(rule.Motion(RATE, motion.blank(frames), *series, steps), set())


def shares(frames):
    return {name: fault.loss.mean() for name, fault in picture_faults(frames).items()}


def test_each_fault_of_the_picture_is_its_share_of_the_frames():
    frames = panning()
    assert not any(shares(frames).values())
    frames[10:20], frames[30:] = 0, frames[30]
    assert (shares(frames)["black_share"], shares(frames)["frozen_share"]) == (0.2, 0.4)
    assert faults.worth(list(picture_faults(frames).values())) <= 0.4


def test_small_logo_does_not_hide_a_black_picture():
    frames = np.zeros_like(panning())
    frames[np.arange(len(frames)), 0, np.arange(len(frames)) % 16] = 255
    assert shares(frames)["black_share"] == 1


def test_strobing_is_flicker_and_a_fade_is_not():
    gains = {"strobe": 1 + 0.1 * (-1) ** np.arange(50), "fade": np.linspace(1, 0.4, 50)}
    strobe, fade = (panning() * g[:, None, None].astype(np.float32) for g in gains.values())
    assert shares(strobe)["flicker_share"] > 0.9
    assert shares(fade)["flicker_share"] == 0


def test_quiet_around_a_short_line_is_no_fault(heard, speech):
    line = np.where(np.arange(len(speech)) < 0.6 * SAMPLE_RATE, speech, 0)
    assert (heard(line, owed=0.4).health, heard(line, owed=0.4).flags) == (1, [])
    assert heard(line).flags == ["silence"]


def test_speech_is_healthy_and_a_loud_tone_is_not_clipped(heard, speech):
    assert heard(speech).health > 0.98
    assert heard(np.array([speech, -speech])).health > 0.98
    assert heard(tone(SECONDS, level=0.99)).clipped_share == 0


@pytest.mark.parametrize(
    "sound", [None, 0 * NOISE, 0.1 * NOISE, tone(SECONDS)], ids=["none", "zeros", "hiss", "tone"]
)
def test_no_sound_has_no_health(heard, sound):
    assert heard(sound).health < 0.05


def test_short_track_gains_nothing_from_padding(heard, speech):
    half, rest = speech[: SECONDS * SAMPLE_RATE // 2], NOISE[: SECONDS * SAMPLE_RATE // 2]
    short = heard(half)
    assert (short.quiet.missing_share, short.flags) == (0.5, ["short_sound"])
    for padding in (0 * rest, 0.05 * rest, tone(SECONDS / 2)):
        assert heard(np.append(half, padding)).health == pytest.approx(short.health, abs=0.05)


def test_clipping_is_found_at_any_level_and_grows_with_its_depth(heard, speech):
    mild, hard = (speech.clip(-ceiling, ceiling) for ceiling in (0.15, 0.03))
    assert heard(speech).clipped_share < 0.02
    assert 0.1 < heard(mild).clipped_share < heard(hard).clipped_share
    assert heard(4 * hard).clipped_share == pytest.approx(heard(hard).clipped_share, abs=0.02)
    assert "clipping" in heard(np.array([speech, hard])).flags


def test_faint_sound_is_charged(heard, speech):
    faint = heard(speech / 100)
    assert faint.quiet.loudness_db == pytest.approx(heard(speech).quiet.loudness_db - 40, abs=0.2)
    assert faint.health < 0.7
    assert "faint_sound" in faint.flags


def test_track_of_a_few_samples_is_measured(heard):
    assert heard(tone(0.01)).health < 0.05
