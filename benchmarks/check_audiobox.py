"""Audio quality of real tracks that are damaged or changed, and against the library's own result.

With `library`, it makes the second check alone; with `changes`, the first.
"""

import sys

import numpy as np

from benchmarks.material import shared_folder
from benchmarks.shares import share
from metric_tools.contract import LOWEST_SCORE
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import REAL_CLIPS
from tests.workers import ROOT, fetch_weights, run_script, serving


def changes(runtime, data):
    # The four generators of data/mocha were driven by the same recordings.
    clips = [*sorted(data.glob("mocha/MoCha/*.mp4")), *sorted(data.glob("t2av/*.mp4"))]
    script = ROOT / "benchmarks/inside/audiobox_changes.py"
    tracks = run_script(runtime, "audiobox", script, *clips, folders=[data])
    before = np.array([scores.pop("as it is") for scores in tracks])
    print(f"{len(tracks)} distinct tracks: {before.round(2)}")
    for name in tracks[0]:
        after = [scores[name] for scores in tracks]
        moved = np.array([score or LOWEST_SCORE for score in after]) - before
        print(
            f"{name}: lower on {share(moved < 0)}, of which {after.count(None)} inaudible; "
            f"median change {np.median(moved):+.2f}; each {moved.round(2)}"
        )


def library(runtime, data):
    clips = [data / name for name in REAL_CLIPS]
    script = ROOT / "tests/tools/audiobox/library.py"
    expected = run_script(runtime, "audiobox", script, *clips, folders=[data])
    with serving(runtime, "audiobox", [data]) as ask:
        for clip, ratings in zip(clips, expected, strict=True):
            details = ask("audio_quality", video_path=clip).details
            gap = max(abs(details[axis] - value) for axis, value in ratings.items())
            print(f"{clip.name}: {gap:.0e} from the library (target 1e-03)")


def main() -> None:
    checks = {"changes": changes, "library": library}
    fetch_weights("audiobox")
    for name in sys.argv[1:] or checks:
        checks[name](VenvRuntime(), shared_folder() / "data")


if __name__ == "__main__":
    main()
