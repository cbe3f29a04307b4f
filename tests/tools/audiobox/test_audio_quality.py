from pathlib import Path

import numpy as np
import pytest

from metric_tools.contract import Code
from metric_tools.media import SAMPLE_RATE, read_sound
from tests.clips import numbered, tone, write_clip, write_sound
from tests.tools.audiobox.tracks import REAL_CLIPS, clip_with, with_noise
from tests.workers import ROOT, fetch_weights, run_script, serving

VOICE = ROOT / "examples/media/references/woman.wav"
LINE = {"prompt": 'She says, "We need to decide soon."', "reference_audio_path": VOICE}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("audiobox")


@pytest.fixture(scope="module")
def rate(venv, data, folder):
    fetch_weights("audiobox")
    with serving(venv, "audiobox", [data, folder, VOICE.parent]) as ask:
        yield lambda clip, **sample: ask("audio_quality", video_path=clip, **sample)


@pytest.mark.sweep
def test_ratings_equal_the_librarys_own(rate, venv, data, folder):
    track = read_sound(str(data / "talking/demo2_video.mp4"))
    longer_than_a_window = clip_with(track[: 13 * SAMPLE_RATE + 123], folder / "long.mov")
    shorter_than_a_frame = clip_with(track[SAMPLE_RATE:][:100], folder / "short.mov")
    clips = [data / "t2av/1-veo.mp4", longer_than_a_window, shorter_than_a_frame]
    script = Path(__file__).with_name("library.py")
    expected = run_script(venv, "audiobox", script, *clips, folders=[data, folder])

    for clip, ratings in zip(clips, expected, strict=True):
        response = rate(clip)
        assert {key: response.details[key] for key in ratings} == pytest.approx(ratings, abs=1e-3)
        assert response.raw_score == response.details["PQ"]


@pytest.mark.parametrize(
    "name", [REAL_CLIPS[0], *(pytest.param(n, marks=pytest.mark.sweep) for n in REAL_CLIPS[1:])]
)
def test_added_noise_lowers_the_score(rate, data, folder, name):
    track = read_sound(str(data / name))[: 5 * SAMPLE_RATE]
    clean = rate(clip_with(track, folder / "clean.mov"))
    noisy = rate(clip_with(with_noise(track, snr_db=10), folder / "noisy.mov"))
    assert noisy.score < clean.score


@pytest.fixture(scope="module")
def speech(data):
    return read_sound(str(data / "talking/demo2_video.mp4"))[SAMPLE_RATE : 3 * SAMPLE_RATE]


@pytest.fixture(scope="module")
def real_score(rate, folder, speech):
    response = rate(clip_with(speech, folder / "real.mov"))
    assert "flags" not in response.details
    return response.score


@pytest.mark.parametrize("level", [0, 0.1])
def test_constant_track_is_skipped(rate, folder, level):
    clip = clip_with(np.full(SAMPLE_RATE, level), folder / "silent.mov")
    assert rate(clip).code == Code.OUTPUT_MISSING


@pytest.mark.parametrize(
    ("fault", "spoil", "cause"),
    [
        ("muffled", lambda voice: np.convolve(voice, np.hanning(15) / 7, "same"), " on the phone"),
        ("an echo", lambda voice: 0.6 * voice + 0.4 * np.roll(voice, 5000), " in a cave"),
        ("runs backwards", np.flip, " in reverse"),
    ],
)
def test_spoilt_lines_cost_unless_the_prompt_names_a_cause(rate, folder, fault, spoil, cause):
    voice = read_sound(str(VOICE), generated=False)[: 3 * SAMPLE_RATE]
    plain, spoilt, excused = (
        rate(clip_with(track, folder / "clip.mov"), prompt=f'She says{how}, "We must decide."')
        for track, how in ((voice, ""), (spoil(voice), ""), (spoil(voice), cause))
    )
    assert [fault in str(r.details) for r in (plain, spoilt, excused)] == [False, True, False]
    assert spoilt.score < min(plain.score, excused.score) - 0.5


def test_silence_that_was_asked_for_is_not_applicable(rate, folder, speech):
    for track in (speech, None):
        clip = clip_with(track, folder / "clip.mov")
        assert rate(clip, has_sound=False).code == Code.NOT_APPLICABLE


NEARLY_SILENT = {
    "faint": (lambda x: x / 100, "faint_sound"),
    "hum": (lambda x: tone(1, 440, level=0.03), "faint_sound"),
    "click": (lambda x: np.pad(np.full(40, 0.8), SAMPLE_RATE // 2), "mostly_silent"),
    "muted": (lambda x: x * (np.arange(len(x)) < len(x) / 4), "mostly_silent"),
}


@pytest.mark.parametrize("name", NEARLY_SILENT)
def test_near_silence_loses_to_the_real_sound(rate, folder, speech, real_score, name):
    change, flag = NEARLY_SILENT[name]
    response = rate(clip_with(change(speech), folder / "changed.mov"))
    assert response.score < real_score - 0.5
    assert flag in response.details["flags"]


def test_turning_most_of_it_down_does_not_pay(rate, folder, speech, real_score):
    ducked = speech * np.where(np.arange(len(speech)) < len(speech) / 4, 1, 0.03)
    assert rate(clip_with(ducked, folder / "changed.mov")).score < real_score


def test_track_that_ends_early_is_silent_from_there(rate, folder, speech):
    sound = {"sound": speech[:SAMPLE_RATE], "sound_codec": "pcm_s16le"}
    clip = Path(write_clip(folder / "short.mov", numbered(4), fps=1, **sound))
    assert rate(clip).details["silent_share"] == pytest.approx(0.75, abs=0.02)


def test_volume_and_polarity_do_not_move_the_score(rate, folder, speech, real_score):
    changed = clip_with(np.array([-speech, speech]) / 2, folder / "changed.mov")
    assert rate(changed).score == pytest.approx(real_score, abs=0.05)


def test_floating_point_sound_above_full_scale_scores_the_same(rate, data, folder):
    voice = read_sound(str(data / "speakers/1688/1688-142285-0003.flac"), generated=False)
    picture = Path(write_clip(folder / "picture.mp4", numbered(5), fps=1))
    sounds = [write_sound(folder / f"{n}.wav", voice * n, codec="pcm_f32le") for n in (1, 8)]
    plain, loud = (rate(picture, audio_path=Path(sound)).score for sound in sounds)
    assert loud == pytest.approx(plain, abs=0.05)


def test_quiet_around_a_short_line_is_no_fault(rate, folder, speech, real_score):
    response = rate(clip_with(np.pad(speech, (SAMPLE_RATE, SAMPLE_RATE)), folder / "a.mov"), **LINE)
    assert response.score == pytest.approx(real_score, abs=0.1)
    assert "flags" not in response.details


@pytest.fixture(scope="module")
def recording():
    return read_sound(str(VOICE), generated=False)[: 2 * SAMPLE_RATE]


@pytest.mark.parametrize("name", ["chord", "tune", "faster reference"])
def test_other_sound_in_place_of_the_line_loses(rate, folder, recording, real_score, name):
    tracks = {
        "chord": sum(tone(2, hertz, level=0.1) for hertz in (440, 550, 660)),
        "tune": np.concatenate([tone(0.5, hertz, level=0.2) for hertz in (440, 550, 660, 500)]),
        "faster reference": np.interp(np.arange(0, 32_000, 1.04), np.arange(32_000), recording),
    }
    response = rate(clip_with(tracks[name], folder / "other.mov"), **LINE)
    assert response.score < real_score - 1
    assert "missing_speech" in response.details["flags"]


def test_given_sound_that_is_kept_has_no_fault(rate, folder, recording):
    kept, noisy = (
        rate(clip_with(track, folder / "given.mov"), **LINE, sound_given=True)
        for track in (recording, with_noise(recording, snr_db=5))
    )
    assert (kept.score, kept.details.get("flags")) == (pytest.approx(5, abs=0.01), None)
    assert noisy.score < 4.5


PLANTED = {
    "drops out": lambda x: 0 * x,
    "burst of noise": lambda x: with_noise(x, snr_db=-10).clip(-1, 1),
    "is clipped": lambda x: (x * 10 / x.std()).clip(-0.5, 0.5),
}


@pytest.mark.parametrize("name", PLANTED)
def test_planted_fault_is_named_with_its_time(rate, folder, speech, real_score, name):
    before, part, after = np.split(speech, [12_000, 22_000])
    track = np.concatenate([before, PLANTED[name](part), after])
    response = rate(clip_with(track, folder / "planted.mov"), **LINE)
    [start] = [found["start"] for found in response.details["findings"] if name in found["what"]]
    assert start == pytest.approx(0.75, abs=0.2)
    assert response.score < real_score - 0.5


def test_clip_without_a_sound_track_is_skipped(rate, folder):
    assert rate(clip_with(None, folder / "mute.mov")).code == Code.OUTPUT_MISSING
