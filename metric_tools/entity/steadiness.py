"""Subject consistency: how alike a clip's frames are, and how much moves in them. No I/O."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metric_tools.entity.appearance import Picture, Vector
from metric_tools.entity.rule import one_to_five

FRAMES = 16
GAP_SECONDS = 0.25  # from each of those frames to the one that shows what has moved
UNRELATED = 0.5  # a frame that is like the one before it, but nothing like the first
CELLS = 48  # along each side; few enough that grain averages out
BUSIEST_SHARE = 0.02  # of the cells; a talking face in a still scene fills more
STILL, MOVING = 1.0, 3.0  # the change of the busiest cells, in levels of 255
FLAGGED = 0.5  # a still share
FLAGGED_DAMAGE = 0.2

# Damage makes frames more alike, or passes for motion. Each fault's figures, and what they leave.
SOFTNESS = (0.5, 1.0), (1, 2 / 3)
NOISE = (0.75, 20.0), (1, 0)  # sigma; fine texture reads as up to 0.6
FLICKER = (0.02, 0.06), (1, 0)
DISORDER = (0.2, 0.4), (1, 0)  # a mouth that closes again and again has up to 0.18


def moments(frame_count: int, fps: float) -> list[tuple[int, int]]:
    """Evenly spaced pairs of frames' indices, from the first frame to the last."""
    gap = min(max(1, round(GAP_SECONDS * fps)), frame_count - 1)
    starts = {n * (frame_count - 1 - gap) // (FRAMES - 1) for n in range(FRAMES)}
    return [(start, start + gap) for start in sorted(starts)]


def likenesses(vectors: Sequence[Vector]) -> list[float]:
    """Each later frame's likeness to the first and to the one before it, as VBench has it."""
    return [
        (max(0.0, float(now @ vectors[0])) + max(0.0, float(now @ before))) / 2
        for before, now in pairwise(vectors)
    ]


def cells(frame: Picture) -> NDArray[np.float32]:
    grey = Image.fromarray(frame).convert("L").convert("F")
    return np.asarray(grey.resize((CELLS, CELLS), Image.Resampling.BOX))


def change(before: NDArray[np.float32], after: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each cell's, in ascending order, less what a change of the lighting explains."""
    curve = np.vander(before.ravel().astype(np.float64) / 255, 4)
    relit = curve @ np.linalg.lstsq(curve, after.ravel(), rcond=None)[0]
    return np.sort(np.abs(after.ravel() - relit))


def liveliness(changes: NDArray[np.float64], noise: float) -> float:
    """0 for a still picture, and 1 where something moves.

    Grain changes all cells alike. So does a pan, hence the bound on what is put down to grain.
    """
    busiest = changes[-round(BUSIEST_SHARE * len(changes)) :].mean()
    grain = min(4 * np.median(changes), MOVING + noise)
    return float(np.interp(busiest - grain, [STILL, MOVING], [0, 1]))


def intactness(*, softness: float, noise: float, flicker: float, disorder: float) -> float:
    """The share of a moment's credit that its faults leave."""
    figures = (softness, SOFTNESS), (noise, NOISE), (flicker, FLICKER), (disorder, DISORDER)
    return prod(float(np.interp(figure, *scale)) for figure, scale in figures)


def score(alike: Sequence[float], worth: Sequence[float]) -> float:
    """Frame by frame, so that a still moment earns nothing, though nothing is more consistent."""
    return one_to_five(float(np.mean(np.interp(alike, [UNRELATED, 1], [0, 1]) * worth)))
