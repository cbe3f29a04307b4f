"""The real networks, on real speakers that the map was not fitted on."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from metric_tools.media import SAMPLE_RATE, Video, read_sound
from tests.clips import write_clip
from tests.golden.samples import MEDIA
from tests.workers import ROOT, fetch_weights, run_script, serving

TASK = "speech_lip_synchronization"
FRAMES, START = 100, 100


@pytest.fixture(scope="module")
def people(data):
    def excerpt(name):
        path = str(data / f"lips/rated/real/{name}.mp4")
        frames = list(Video(path).frames(range(START, START + FRAMES)))
        return frames, read_sound(path)[START * 640 :][: FRAMES * 640]

    return excerpt("HDTF2"), excerpt("GER1")


@pytest.fixture(scope="module")
def score(venv, tmp_path_factory):
    clip = tmp_path_factory.mktemp("lips") / "clip.mp4"
    fetch_weights("lips")
    with serving(venv, "lips", [clip.parent]) as ask:

        def score(frames, sound):
            write_clip(clip, frames, sound=sound, options={"preset": "ultrafast"})
            return ask(TASK, video_path=clip)

        yield score


def test_a_speaker_beats_her_own_sound_delayed_and_anothers(score, people):
    (frames, sound), (_, other) = people
    own, late = score(frames, sound), score(frames, np.roll(sound, round(0.28 * SAMPLE_RATE)))
    assert own.score > 4.5
    assert max(late.score, score(frames, other).score) < 2.5
    assert late.details["offset_ms"] - own.details["offset_ms"] == pytest.approx(280, abs=40)


def test_a_loud_hum_leaves_the_agreement_as_it_is(score, people):
    frames, sound = people[0]
    hum = sound.std() * np.sin(2 * np.pi * 187 * np.arange(len(sound)) / SAMPLE_RATE)
    plain, hummed = (score(frames, track / 2).raw_score for track in (sound, sound + hum))
    assert hummed == pytest.approx(plain, abs=0.015)


def test_our_layers_of_whisper_give_the_librarys_states(venv):
    fetch_weights("whisper")
    script, voice = Path(__file__).with_name("whisper_parity.py"), MEDIA / "references/woman.wav"
    assert run_script(venv, "whisper", script, voice, folders=[MEDIA]) < 0.005


def test_a_speaker_in_profile_is_not_said_to_be_out_of_step(venv, data):
    with serving(venv, "lips", [data]) as ask:
        response = ask(TASK, video_path=data / "references/r2av-2/ovi.mp4")
    assert response.score is None
    assert "seen from the side" in response.reason


def test_a_freeze_is_found_where_it_starts(score, people):
    frames, sound = people[0]
    finding, *_ = score(frames[:40] + [frames[40]] * 35 + frames[75:], sound).details["findings"]
    assert finding["what"] == "speech is heard and the mouth is still"
    assert finding["start"] == pytest.approx(1.6, abs=0.2)


def test_after_a_cut_the_speaker_is_found_beside_another_moving_mouth(score, people):
    (speaker, sound), (other, _) = people
    frames = [np.hstack(both) for both in zip(speaker, other, strict=True)]
    response = score(frames[:50] + [np.roll(frame, 256, axis=1) for frame in frames[50:]], sound)
    first, *_, last = response.details["windows"]
    assert response.score > 4
    assert first["box"][2] < 0.5 < last["box"][0]


@pytest.mark.sweep
def test_the_script_refits_the_shipped_map(venv, data):
    clips = sorted(data.glob("lips/fit/*.mp4"))
    script = ROOT / "scripts/fit_lips.py"
    fetch_weights("lips")
    refitted = tomllib.loads(run_script(venv, "lips", script, "--inside", *clips, folders=[data]))
    shipped = tomllib.loads((ROOT / "metric_tools/lips/map.toml").read_text())
    assert refitted["clips"] == shipped["clips"]
    for side in ("lips", "sound"):
        assert np.corrcoef(np.ravel(refitted[side]), np.ravel(shipped[side]))[0, 1] > 0.99
