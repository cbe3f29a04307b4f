import csv
import json
from zipfile import ZipFile

import numpy as np
import pytest

import multiref_compass
from metric_tools.contract import Code
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.loudness import levelled
from metric_tools.protocols.multiref.asked_sounds.vocabulary import KINDS
from tests.tools.audiobox.tracks import clip_with
from tests.workers import ROOT, fetch_weights, serving

BARKS = "A hound yaps at the gate."
NOISE = np.random.default_rng(0).normal(0, 0.1, 3 * SAMPLE_RATE)


@pytest.fixture(scope="module")
def listen(venv, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    fetch_weights("sounds")
    with serving(venv, "sounds", [folder]) as ask:
        yield lambda track, prompt, **row: ask(
            "audio_task_following",
            video_path=clip_with(track, folder / "clip.mov"),
            prompt=prompt,
            **row,
        )


@pytest.fixture(scope="module")
def dog(data):
    barks = read_sound(str(data / "sounds/clips/1-30226-A.ogg"), generated=False)
    return levelled(barks[: 5 * SAMPLE_RATE]) / 2


@pytest.fixture(scope="module")
def speech(dog):
    voice = read_sound(str(ROOT / "examples/media/references/woman.wav"), generated=False)
    return np.resize(levelled(voice), len(dog)) / 2


def test_every_class_of_the_vocabulary_is_yamnets(data):
    with ZipFile(data / "yamnet/yamnet.tflite") as metadata:
        classes = metadata.read("yamnet_label_list.txt").decode().splitlines()
    assert {name for kind in KINDS.values() for name in kind.classes} <= set(classes)


def test_right_sound_scores_and_the_wrong_one_is_named(listen, dog):
    assert listen(dog, BARKS).score == 5
    both = listen(dog, "Audio: a dog, a helicopter, a shimmering portal.")
    assert both.score == pytest.approx(3, abs=0.1)
    assert 'the sound of a helicopter ("a helicopter") is not heard' in both.reason
    assert both.details["findings"][0]["cost"] == pytest.approx(5 - both.score)
    assert both.details["unknown_sounds"] == ["a shimmering portal"]


def test_sound_under_speech_counts_and_speech_alone_does_not(listen, dog, speech):
    assert listen(speech + dog, BARKS).score > 4
    alone = listen(speech, BARKS)
    assert (alone.score, alone.details["flags"]) == (1, ["masked_sound"])


def test_noise_and_a_faint_track_lose(listen, dog):
    assert listen(NOISE, "Audio: rain, a waterfall").score == 1
    assert listen(dog / 100, BARKS).score < 3


def test_a_moment_of_sound_earns_only_its_share_of_a_window(listen, dog):
    loudest = int(np.abs(dog).argmax())
    response = listen(dog[loudest - 1000 : loudest + 3000], BARKS)
    assert response.score < 2.1 and "too short to be sure of" in response.reason


@pytest.mark.parametrize("hertz", [202, 426, 880])
def test_a_held_chord_is_no_music_and_takes_none_away(listen, data, hertz):
    def with_chord(name):
        track = levelled(read_sound(str(data / name)))
        turns = 2 * np.pi * hertz * np.arange(len(track)) / SAMPLE_RATE
        return (track + np.sin(np.outer([1, 1.25, 1.5], turns)).sum(0) * track.std() / 15) / 2

    assert listen(with_chord("references/r2av-3/ours.mp4"), "Music plays. A bell rings.").score == 1
    assert listen(with_chord("t2av/1-ovi.mp4"), "Music plays.").score > 4.5


def test_silence_and_noise_are_no_way_to_leave_music_out(listen, speech):
    assert listen(speech, "No music.").score > 4.9
    assert listen(NOISE, "No music.").score < 1.2
    assert listen(speech * (np.arange(len(speech)) < SAMPLE_RATE), "No music.").score < 3
    assert listen(0 * speech, "No music.").code == Code.OUTPUT_MISSING


def test_row_decides_whether_the_metric_applies(listen, dog):
    for track in (dog, None):
        assert listen(track, "A hound sleeps.").code == Code.NOT_APPLICABLE
        assert "not in English" in listen(track, "远处传来狗叫声。").reason
    assert listen(None, BARKS).code == Code.OUTPUT_MISSING


def test_supplied_checklist_needs_no_judge_and_other_rows_use_their_prompts(venv, dog, tmp_path):
    clip, manifest = clip_with(dog, tmp_path / "dog.mov"), tmp_path / "rows.csv"
    with manifest.open("w", newline="") as file:
        rows = [[name, "model", BARKS, clip] for name in ("listed", "unlisted")]
        csv.writer(file).writerows([["sample_id", "model_name", "prompt", "video_path"], *rows])
    checklist = {"audio": ["Is a helicopter heard?"]}
    listed = tmp_path / "checklists.json"
    listed.write_text(
        json.dumps([{"sample_id": "listed", "prompt": BARKS, "checklist": checklist}])
    )
    options = {"profile": "lite", "runtime": "venv", "metrics": ["audio_task_following"]}
    multiref_compass.evaluate(input=manifest, output=tmp_path / "run", checklists=listed, **options)
    results = map(json.loads, (tmp_path / "run/results.jsonl").read_text().splitlines())
    scores = {r["sample_id"]: r["score"] for r in results if r["metric"] == "audio_task_following"}
    assert scores == {"listed": 1, "unlisted": 5}
