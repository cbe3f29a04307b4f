"""Scores dialogues that are cut from read speech against two reference voices."""

import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.material import shared_folder
from metric_tools.speaker import rule
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import clip_with
from tests.tools.speaker.dialogues import dialogues, reference_of
from tests.workers import serving


def main() -> None:
    data = shared_folder() / "data"
    speakers = sorted(path for path in (data / "speakers").iterdir() if path.is_dir())
    scores, flagged = defaultdict(list), defaultdict(int)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(VenvRuntime(), "speaker", [data, scratch]) as ask,
    ):
        for number, pair in enumerate(combinations(speakers, 2)):
            others = [speaker for speaker in speakers if speaker not in pair]
            for name, sound in dialogues(*pair, others[number % len(others)]).items():
                response = ask(
                    "voice_timbre_similarity",
                    {"models": {"encoder": rule.GE2E}},
                    video_path=clip_with(sound, Path(scratch, "clip.mov")),
                    reference_audio_path=list(map(reference_of, pair)),
                )
                scores[name].append(response.score or 1)  # as a ranking counts too little speech
                flagged[name] += "missing_voice" in response.details.get("flags", [])
    for name, found in scores.items():
        below = np.sum(np.less(found, scores["in turn"]))
        print(
            f"{name}: mean {np.mean(found):.2f}, {min(found):.2f}-{max(found):.2f}; "
            f"of {len(found)} pairs, {below} are below 'in turn'; {flagged[name]} lack a voice"
        )


if __name__ == "__main__":
    main()
