"""Whether audio quality orders coded speech as listeners do.

Nothing was fitted on them, but they are why the score still rises a little above good sound.
"""

import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.material import shared_folder
from benchmarks.trust.row import Row, with_interval
from metric_tools.media import read_sound
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import clip_with
from tests.workers import fetch_weights, serving

CLEAR_LEAD = 10  # MUSHRA points, of 100


def rows():
    data = shared_folder() / "data/codecs"
    with (data / "labels.csv").open() as file:
        labels = sorted(csv.DictReader(file), key=lambda label: label["model_name"])
    fetch_weights("audiobox")
    utterances = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(VenvRuntime(), "audiobox", [folder]) as ask,
    ):
        for label in labels:
            track = read_sound(str(data / label["path"]), generated=False)
            clip = clip_with(track, Path(folder, "clip.mov"))
            response = ask("audio_quality", video_path=clip, has_speech=True)
            if response.status != "scored":
                raise RuntimeError(f"{label['path']}: {response.reason}")
            figures = float(label["rating"]), round(response.score, 2), response.raw_score
            utterances[label["sample_id"]].append(figures)
    rating, score, raw = np.array(list(utterances.values())).transpose(2, 0, 1)
    others = rating.sum(axis=0) - rating
    orders = np.concatenate(_orders(rating, score))
    yield Row(
        "audio_quality",
        "[Audiobox](backends/audiobox.md)",
        f"Listeners' MUSHRA ratings of {len(rating)} utterances under {rating.shape[1]} conditions "
        "of speech coding, from bernoulli-var-speech-codec; nothing was fitted on them",
        f"Orders {_accuracy(rating, score)} of the {len(orders)} pairs that are {CLEAR_LEAD} "
        f"points apart, where a tie counts half and {np.mean(orders == 0.5):.2f} tie; "
        f"`raw_score` orders {_accuracy(rating, raw)}",
        f"Only means are published. Other utterances' means order {_accuracy(rating, others)}",
    )


def _orders(rating, figure):
    """For each utterance, its clear pairs: 1 if right, 0.5 if tied, and 0 if reversed."""
    clear = rating[:, :, None] - rating[:, None] >= CLEAR_LEAD
    right = (np.sign(figure[:, :, None] - figure[:, None]) + 1) / 2
    return [own[chosen] for own, chosen in zip(right, clear, strict=True)]


def _accuracy(rating, figure):
    return with_interval(lambda groups: np.concatenate(groups).mean(), _orders(rating, figure))
