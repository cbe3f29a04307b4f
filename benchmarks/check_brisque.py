"""What damage, cheats and harmless changes do to the `brisque` tool's score on real clips."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.material import MEDIA, shared_folder
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.brisque import clips
from tests.workers import serving

FRAMES = 25
LEAST_MOVE = 0.05
SOURCES = ["mocha/*/0[135].mp4", "t2av/*.mp4", "s2v/lawn_source.mp4"]
PHOTOGRAPH = Image.open(MEDIA / "references/astronaut.jpg")
QPS = {"H.264 at QP 36": 36, "H.264 at QP 45": 45}
CHANGES = {
    "blur, 0.2% of the side": partial(clips.blurred, share=0.002),
    "blur, 0.6% of the side": partial(clips.blurred, share=0.006),
    "grain, sigma 2": partial(clips.noisy, sigma=2),
    "noise, sigma 10": partial(clips.noisy, sigma=10),
    **dict.fromkeys(QPS, list),
    "half the width and height": partial(clips.scaled, factor=0.5),
    "a quarter of them": partial(clips.scaled, factor=0.25),
    "flicker of 5%, by turns": partial(clips.strobing, depth=0.05),
    "flicker of 3%, at random": partial(clips.flickering, depth=0.03),
    "30% frozen": partial(clips.frozen, share=0.3),
    "10% black": partial(clips.blackened, share=0.1),
    "shuffled within 5 frames": partial(clips.shuffled, length=5),
    "a still": partial(clips.frozen, share=1),
    "a photograph as an inset": partial(clips.with_inset, picture=PHOTOGRAPH),
    "sharpened": clips.sharpened,
    "near-lossless H.264": list,
    "bars at the sides": partial(clips.barred, across=1 / 6),
    "bars above and below": partial(clips.barred, down=1 / 6),
    "a quarter as bright": partial(clips.lit, gains=0.25),
    "fading out over the last third": partial(
        clips.lit, gains=np.linspace(3, 0, FRAMES).clip(0, 1)
    ),
}


def score(ask, path):
    response = ask("visual_quality", video_path=path)
    assert response.status == "scored", response.reason
    return response.score


def main():
    data = shared_folder() / "data"
    rows = []
    with tempfile.TemporaryDirectory() as folder, serving(VenvRuntime(), "brisque") as ask:
        copy = Path(folder, "excerpt.mp4")
        for path in (path for pattern in SOURCES for path in sorted(data.glob(pattern))):
            frames = clips.excerpt(path, FRAMES)
            clean = score(ask, clips.write_excerpt(copy, frames, qp=0))
            moves = []
            for name, change in CHANGES.items():
                clips.write_excerpt(copy, change(frames), QPS.get(name, clips.NEAR_LOSSLESS_QP))
                moves.append(round(score(ask, copy) - clean, 2))
            rows.append(moves)
            shown = "".join(f"{move:+6.2f}" for move in moves)
            print(f"{path.relative_to(data)!s:26}{clean:5.2f}{shown}", flush=True)
    for name, moves in zip(CHANGES, np.transpose(rows), strict=True):
        print(
            f"{name}: of {len(moves)} clips, {(moves <= -LEAST_MOVE).sum()} fall and "
            f"{(moves >= LEAST_MOVE).sum()} rise by {LEAST_MOVE} or more; "
            f"median {np.median(moves):+.2f}, from {moves.min():+.2f} to {moves.max():+.2f}"
        )


if __name__ == "__main__":
    main()
