"""Entity fidelity with the `lite` models, over every clip in the test data."""

import json
from pathlib import Path

from benchmarks.material import shared_folder
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.entity.rows import LAWN_REFERENCES, LITE
from tests.workers import fetch_weights, run_script

LAWN = "s2v/lawn_source.mp4"
# Model-labelled from three frames of each clip, before anything was measured: those that show a
# whole figure or a face, drawn or filmed. Hands or a headless torso do not count.
PERSON_CLIPS = [
    "s2v/faceobj_14.mp4",
    "s2v/lawn_source.mp4",
    "s2v/singleface_3.mp4",
    "t2av/1-ovi.mp4",
    "t2av/1-veo.mp4",
    "t2av/268-wan26.mp4",
    "talking/demo1_video.mp4",
    "talking/demo2_video.mp4",
    "vgif/clips/emotion/infinitystar.mp4",
    "vgif/clips/emotion/seedance-2-0.mp4",
    "vgif/clips/narrative/magi-1.mp4",
    "vgif/clips/narrative/viduq3-turbo.mp4",
    "vgif/clips/spatial/cogvideox-1-5.mp4",
    "vgif/clips/spatial/viduq3-turbo.mp4",
]
MOMENTS = [3 / 14, 7 / 14, 11 / 14]  # of a clip; each is midway between two of the 8 scored frames
MIN_PICKED = 0.9


def main():
    data = shared_folder() / "data"
    plan = {
        "options": LITE,
        "lawn": {f"s2v/lawn_refs/{name}": role for name, role in LAWN_REFERENCES.items()},
        "cuts": [(clip, moment) for clip in PERSON_CLIPS for moment in MOMENTS],
    }
    fetch_weights("entity", LITE["models"])
    script = Path(__file__).parent / "inside/entity_scores.py"
    found = run_script(VenvRuntime(), "entity", script, data, json.dumps(plan), folders=[data])

    others = {clip: score for clip, score in found["lawn"].items() if clip != LAWN}
    rival = max(others, key=others.get)
    print(
        f"lawn references: {found['lawn'][LAWN]:.2f} on their own clip, at most "
        f"{others[rival]:.2f} ({rival}) on the other {len(others)} (target: highest on their own)"
    )
    trials = list(zip(plan["cuts"], found["cuts"], strict=True))
    picked = 0
    for (clip, moment), scores in trials:
        best = max(scores, key=scores.get)
        picked += best == clip
        if best != clip:
            print(f"  {clip} at {moment:.2f}: {scores[clip]:.2f}, but {best} {scores[best]:.2f}")
    print(
        f"a person picks out their own clip among {len(found['lawn'])}: {picked} of {len(trials)} "
        f"trials, {picked / len(trials):.0%} (target {MIN_PICKED:.0%})"
    )
    print(f"{found['cpu_seconds']:.0f} s of CPU time")


if __name__ == "__main__":
    main()
