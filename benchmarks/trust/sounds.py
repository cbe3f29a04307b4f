"""Whether the right prompt beats a wrong one on labelled sounds, alone and under speech.

The rule was developed on fold 1 of ESC-10, and is measured on fold 2, with held-out wordings.
"""

import csv
import tempfile
import tomllib
from pathlib import Path

import numpy as np

from benchmarks.material import shared_folder
from benchmarks.trust.row import Row, with_interval
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.loudness import levelled
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import clip_with
from tests.workers import fetch_weights, serving

WORDINGS = tomllib.loads(Path(__file__).with_name("sound_wordings.toml").read_text())
WRONG_PROMPTS = 3  # for each clip; they take the other kinds in turn
CONDITIONS = {"": 0, ", 10 dB under speech": 10 ** (10 / 20)}  # the speech's size


def rows():
    data = shared_folder() / "data"
    with (data / "sounds/labels.csv").open() as file:
        clips = [clip for clip in csv.DictReader(file) if clip["fold"] == "2"]
    voices = sorted(data.glob("speakers/*/*.flac"))
    fetch_weights("sounds")
    with tempfile.TemporaryDirectory() as folder, serving(VenvRuntime(), "sounds", [folder]) as ask:
        for condition, size in CONDITIONS.items():
            scores = []
            for place, clip in enumerate(clips):
                mix = _sound(data / "sounds" / clip["path"]) + size * _sound(
                    voices[place % len(voices)]
                )
                path = clip_with(mix / np.abs(mix).max() / 2, Path(folder, "clip.mov"))
                prompts = _prompts(clip["label"], place)
                scores.append(
                    [ask("audio_task_following", video_path=path, prompt=p) for p in prompts]
                )
            yield _row(condition, scores)


def _sound(path):
    return levelled(np.resize(read_sound(str(path), generated=False), 5 * SAMPLE_RATE))


def _prompts(label, place):
    """The right one, and then the wrong ones."""
    others = [kind for kind in WORDINGS if kind != label]
    wrong = [others[(place * WRONG_PROMPTS + n) % len(others)] for n in range(WRONG_PROMPTS)]
    return [WORDINGS[kind][place % len(WORDINGS[kind])] for kind in (label, *wrong)]


def _row(condition, responses):
    """A tie is no win, and a prompt that is not understood counts as 1."""
    if errors := [r.reason for clip in responses for r in clip if r.status == "error"]:
        raise RuntimeError(errors[0])
    scores = np.array([[response.score or 1 for response in clip] for clip in responses])
    wins, losses = scores[:, :1] > scores[:, 1:], scores[:, :1] < scores[:, 1:]
    unread = sum(clip[0].score is None for clip in responses)
    return Row(
        "audio_task_following",
        "[YAMNet](backends/sounds.md)",
        f"Karol Piczak's, of {len(scores)} held-out sounds of ESC-10{condition}; "
        "held-out, model-written prompts that avoid the labels",
        f"The right prompt beats a wrong one in {with_interval(np.mean, list(wins))} of "
        f"{wins.size} pairs, and loses in {losses.mean():.2f}; "
        f"{unread} right prompts were not understood",
    )
