"""The whole lip-sync tool against bare S3FD on the same frames, and the gain of detect_every.

The weights are synthetic and find one face, placed on the real one, so the work is that of a
clip with one speaker.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.material import shared_folder
from multiref_compass.runtimes.venv import VenvRuntime
from tests.clips import write_clip
from tests.tools.syncnet import synthetic
from tests.tools.syncnet.excerpts import pictures, silence, speech
from tests.workers import run_script

MAX_RATIO = 1.3
DETECT_EVERY = 5
SIZE, REGION, FACE = (1280, 720), (0, 150, 1080, 758), (510, 200, 790, 560)
SILENT_SECONDS, SPOKEN_SECONDS = 1, 1.6


def main():
    shared, venv = shared_folder(), VenvRuntime()
    data, script = shared / "data", Path(__file__).parent / "inside/syncnet_timing.py"
    with tempfile.TemporaryDirectory() as models:
        synthetic.install(venv, shared, models, FACE)
        frames = pictures(data, SPOKEN_SECONDS + SILENT_SECONDS, size=SIZE, region=REGION)
        sound = np.concatenate([speech(data, SPOKEN_SECONDS), silence(SILENT_SECONDS)])
        clip = write_clip(Path(models, "clip.mp4"), frames, sound=sound)
        times = run_script(venv, "syncnet", script, clip, DETECT_EVERY, model_cache=models)
    print(f"syncnet: {times['frames']} frames with speech of {len(frames)}, {SIZE[0]}x{SIZE[1]}")
    for clock in ("wall", "cpu"):
        bare, whole, sparse = (times[name][clock] for name in ("bare", "whole", "sparse"))
        print(
            f"syncnet, {clock} time: whole tool {whole:.1f} s, bare S3FD {bare:.1f} s: "
            f"{whole / bare:.2f} times (target: at most {MAX_RATIO}); "
            f"detect_every={DETECT_EVERY} {sparse:.1f} s: {whole / sparse:.1f} times faster"
        )
    print(f"syncnet, peak memory: {times['peak_gb']:.2f} GB")


if __name__ == "__main__":
    main()
