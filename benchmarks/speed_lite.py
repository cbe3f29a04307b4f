"""The CPU time of `lite` on clips of a training's size: python -m benchmarks.speed_lite [PYTHON].

The clips are generated ones of data/references at 288x448, each with a face, a voice and a line.
The scorer is warm, and all its workers count. PYTHON is that of another installed release, which
scores the same clips in the same run.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.material import shared_folder
from metric_tools.media import Video, read_sound
from tests.clips import write_clip

SIZE, FPS = (448, 288), 24
CLIPS = ("ra2v-2/ours", "ra2v-1/ours", "ra2v-1/humo", "ra2v-2/humo")  # the first only warms it
VOICE = "speakers/1688/1688-142285-0003.flac"
TIMED = Path(__file__).parent / "inside/timed_scorer.py"


def rows(data, folder):
    prompts = json.loads((data / "references/prompts.json").read_text())
    for number, name in enumerate(CLIPS):
        video = Video(str(data / f"references/{name}.mp4"))
        shown = video.frames_at(n / FPS for n in range(int(FPS * video.duration)))
        frames = (np.asarray(ImageOps.fit(Image.fromarray(frame), SIZE)) for frame in shown)
        clip = write_clip(folder / f"{number}.mp4", frames, sound=read_sound(video.path), fps=FPS)
        yield {
            "sample_id": name,
            "video_path": str(clip),
            "prompt": f"{prompts[name.partition('/')[0]]} Soft music plays.",
            "reference_image_paths": str(next(Path(video.path).parent.glob("*.png"))),
            "reference_audio_path": str(data / VOICE),
        }


def seconds_by_tool(python, listed):
    with tempfile.TemporaryDirectory() as cache:
        said = subprocess.check_output([python, "-P", TIMED, cache], input=listed, cwd=cache)
    return json.loads(said)


def main(pythons):
    with tempfile.TemporaryDirectory() as folder:
        listed = json.dumps(list(rows(shared_folder() / "data", Path(folder)))).encode()
        totals = []
        for python in [sys.executable, *pythons]:
            metrics, seconds = seconds_by_tool(python, listed)
            totals.append(sum(seconds.values()))
            parts = ", ".join(f"{name} {took:.2f}" for name, took in sorted(seconds.items()))
            print(f"{metrics} metrics: {totals[-1]:.2f} CPU seconds a clip ({parts})", flush=True)
    for total in totals[1:]:
        print(f"This checkout is {total / totals[0]:.2f} times as fast.")


if __name__ == "__main__":
    main(sys.argv[1:])
