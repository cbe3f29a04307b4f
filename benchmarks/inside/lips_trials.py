"""Runs in the lips tool's environment, on clips whose sound is their own.

Each clip is followed once. Its pieces are then scored with their own sound, with that sound
shifted, and with the sound of other speakers.
"""

import json
import sys
from pathlib import Path

import numpy as np

from metric_tools.contract import Options
from metric_tools.lips import rule, sync, tool
from metric_tools.lips.features import FPS, SAMPLES_PER_FRAME, Mouth
from metric_tools.lips.matching import Comparison, overlap, utterances
from metric_tools.media import Video
from metric_tools.serving.spec import tool_spec

PIECE = 5 * FPS
SHIFTS = (-10, -7, -5, 5, 7, 10)  # frames
OTHERS = 4  # sounds for each piece


def outcome(models, mouths, sound):
    """A skip counts as 1, as it does in ranks."""
    if speech := utterances(models.speech.voiced(sound)):
        clip = Comparison(mouths, models.encoder.features(sound))
        if (response := sync.lip_sync(clip, speech, rule.OFF_SCREEN_IF_ALONE)).score:
            return {"score": response.score, "offset_ms": response.details["offset_ms"]}
    return {"score": 1, "offset_ms": None}


def pieces(mouths, sound):
    length = len(sound) // SAMPLES_PER_FRAME
    for start in range(0, max(1, length - PIECE + 1), PIECE):
        frames, parts = range(start, min(length, start + PIECE)), []
        for mouth in mouths:
            if len(seen := overlap(mouth.frames, frames)) >= FPS:
                own = slice(seen.start - mouth.start, seen.stop - mouth.start)
                series = mouth.shapes[own], mouth.boxes[own], mouth.sideways[own]
                parts.append(Mouth(seen.start - start, *series))
        yield parts, sound[frames.start * SAMPLES_PER_FRAME : frames.stop * SAMPLES_PER_FRAME]


def shifted(sound, frames):
    by = frames * SAMPLES_PER_FRAME
    return np.pad(sound, abs(by))[abs(by) - by :][: len(sound)]


def main(trials, rated):
    models = tool.load(Options(models=tool_spec(tool.NAME).models))
    videos = {path: Video(path) for path in {*trials, *rated}}
    read = {path: (tool.mouths(models, v), tool.sound_during(v)) for path, v in videos.items()}
    cut = [(Path(path).stem, *piece) for path in trials for piece in pieces(*read[path])]
    random, tried = np.random.default_rng(0), []
    for person, mouths, sound in cut:
        others = [other for name, _, other in cut if name != person]
        others = [np.resize(others[n], len(sound)) for n in random.choice(len(others), OTHERS)]
        shifts = {n * 1000 // FPS: outcome(models, mouths, shifted(sound, n)) for n in SHIFTS}
        tried.append(
            {
                "person": person,
                "own": outcome(models, mouths, sound),
                "other": [outcome(models, mouths, other) for other in others],
                "shifted": shifts,
            }
        )
    scores = {"/".join(Path(path).parts[-2:]): outcome(models, *read[path]) for path in rated}
    print(json.dumps({"pieces": tried, "rated": scores}))


if __name__ == "__main__":
    split = sys.argv.index("--rated")
    main(sys.argv[1:split], sys.argv[split + 1 :])
