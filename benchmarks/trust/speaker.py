"""The voice against LibriSpeech's readers, and against replays of the reference."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.material import shared_folder
from benchmarks.shares import share
from benchmarks.trust.row import Row, auc, with_interval
from metric_tools.media import SAMPLE_RATE, read_sound
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.speaker.replays import disguised
from tests.tools.speaker.with_words import scoring

METRIC, BACKEND = "voice_timbre_similarity", "[GE2E](backends/speaker.md)"
LABELS = "LibriSpeech's identities"
CLIP_SEC, REPLAYED_READERS = 5, 6


def rows():
    data = shared_folder() / "data"
    with tempfile.TemporaryDirectory() as folder, scoring(VenvRuntime(), data, Path(folder)) as ask:

        def score(*given, **named):
            response = ask(*given, **named)
            if response.status == "error":
                raise RuntimeError(response.reason)
            return response.score or 1, "replayed_reference" in response.details.get("flags", [])

        yield _readers(score, data)
        yield _replays(score, data)


def _readers(score, data):
    """Each reader's later recordings, with no line, against their first and a stranger's."""
    readers = [sorted(path.glob("*.flac")) for path in sorted(data.glob("speakers/*/"))]
    strangers = iter(sorted(data.glob("strangers/*.flac")))
    groups = np.array(
        [
            [[score(_clip(path), voice) for voice in (first, next(strangers))] for path in later]
            for first, *later in readers
        ]
    )
    own, other = groups[..., 0].reshape(-1, 2).T
    area = with_interval(lambda drawn: auc(*np.concatenate(drawn).T), list(groups[..., 0]))
    return Row(
        METRIC,
        BACKEND,
        f"{LABELS}, of {len(own)} clips by {len(readers)} readers; not held out",
        f"AUC {area}; the reader's own voice scores 4 or more in {share(own >= 4)} and a "
        f"stranger's in {share(other >= 4)}; {groups[..., 1].sum():.0f} are taken for a replay",
    )


def _replays(score, data):
    """Without its steps, the tool stands as it does where the reference says the asked line."""
    paths = sorted(data.glob("strangers/*.flac"))[-REPLAYED_READERS:]
    replays = [(sound, path) for path in paths for sound in disguised(_clip(path)).values()]
    checked, unchecked = (
        np.array([score(sound, path, **steps)[0] for sound, path in replays])
        for steps in ({}, {"steps": ()})
    )
    return Row(
        METRIC,
        BACKEND,
        f"{len(replays)} replays of {len(paths)} references at another speed or pitch, or "
        "reversed; readers held out of the search for copies",
        f"They score 1 in {share(checked == 1)}, and in {share(unchecked == 1)} where words cannot "
        f"tell; the best scores {max(*checked, *unchecked):.2f}",
    )


def _clip(path):
    return read_sound(str(path), generated=False)[: CLIP_SEC * SAMPLE_RATE]
