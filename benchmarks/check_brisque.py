"""How often blur, heavy compression and noise lower the BRISQUE tool's score on real clips."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.material import shared_folder
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.brisque import clips
from tests.workers import serving

EXCERPT_FRAMES = 4
# Name, damage, and the share of pairs in which the score must fall.
DAMAGES = [
    (f"blur, sigma {clips.BLUR_SIGMA}", clips.blurred, "at least 90%"),
    (f"H.264 at QP {clips.HEAVY_QP}", clips.compressed, "at least 90%"),
    ("noise, sigma 10", partial(clips.noisy, sigma=10), "none"),
    ("noise, sigma 25", partial(clips.noisy, sigma=25), "none"),
]


def score(ask, path):
    response = ask("visual_quality", video_path=path)
    assert response.status == "scored", response.reason
    return response.score


def main():
    data = shared_folder() / "data"
    changes = {name: [] for name, *_ in DAMAGES}
    with tempfile.TemporaryDirectory() as folder, serving(VenvRuntime(), "brisque") as ask:
        copy = Path(folder, "excerpt.mp4")
        for path in sorted(data.rglob("*.mp4")):
            frames = clips.excerpt(path, EXCERPT_FRAMES)
            clean = score(ask, clips.write_clip(copy, frames))
            for name, damage, _ in DAMAGES:
                changes[name].append(score(ask, damage(copy, frames)) - clean)
            latest = "".join(f"{moves[-1]:+7.2f}" for moves in changes.values())
            print(f"{path.relative_to(data)!s:45}{clean:5.2f}{latest}", flush=True)
    for name, _, target in DAMAGES:
        lower, pairs = sum(change < 0 for change in changes[name]), len(changes[name])
        print(
            f"{name}: lower in {lower} of {pairs} pairs ({lower / pairs:.0%}; target: {target}), "
            f"median change {median(changes[name]):+.2f}"
        )


if __name__ == "__main__":
    main()
