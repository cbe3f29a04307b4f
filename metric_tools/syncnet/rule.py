"""From SyncNet's embeddings to a score of 1-5."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_SHIFT = 15  # frames, each way
DISTANCE_EPSILON = 1e-6  # added to each difference, as torch's pairwise_distance does

WORST_C, BEST_C, WEIGHT_C = 1.5, 7.0, 0.6
WORST_D, BEST_D, WEIGHT_D = 13.0, 7.0, 0.4
# C and D are taken at the best shift, so neither sees a constant delay. Ours, not the protocol's:
# credit falls linearly between these offsets, in frames. The protocol drops a window at the second.
FREE_OFFSET, WORST_OFFSET = 3, 10

# The check that a crop shows a steady frontal face. Lengths are shares of the crop's side.
MIN_HIT_SHARE = 0.75
MIN_FACE_WIDTH = 0.28
MAX_CENTRE_DEVIATION = 0.12
MAX_AREA_VARIATION = 0.35


@dataclass(frozen=True)
class Sync:
    """SyncNet's view of one face in one window."""

    lse_c: float
    lse_d: float
    offset_frames: int  # positive when the sound comes early


def distances_by_shift(lips: NDArray[np.float32], sound: NDArray[np.float32]) -> list[float]:
    """The mean distance from lips[i] to sound[i + k], for each k; sound out of range is zero."""
    padded = np.pad(sound.astype(np.float64), ((MAX_SHIFT, MAX_SHIFT), (0, 0)))
    return [
        float(np.linalg.norm(lips - padded[n : n + len(lips)] + DISTANCE_EPSILON, axis=1).mean())
        for n in range(2 * MAX_SHIFT + 1)
    ]


def sync_of(distances: Sequence[float]) -> Sync:
    best = int(np.argmin(distances))
    return Sync(float(np.median(distances)) - distances[best], distances[best], MAX_SHIFT - best)


def speaker(faces: Sequence[Sync]) -> int:
    """Which face speaks. One that is far out of sync is taken only if all are."""

    def rank(n: int) -> tuple[bool, float, int, float]:
        face, offset = faces[n], abs(faces[n].offset_frames)
        return offset >= WORST_OFFSET, face.lse_d, offset, -face.lse_c

    return min(range(len(faces)), key=rank)


def window_score(sync: Sync, weight_c: float = WEIGHT_C, weight_d: float = WEIGHT_D) -> float:
    confidence = _ramp(sync.lse_c, WORST_C, BEST_C)
    closeness = _ramp(sync.lse_d, WORST_D, BEST_D)
    timing = _ramp(abs(sync.offset_frames), WORST_OFFSET, FREE_OFFSET)
    return 1 + 4 * timing * (weight_c * confidence + weight_d * closeness)


def typical_offset(offsets: Sequence[int]) -> int:
    """The offset of median size, with its sign: in a mean, early and late would cancel."""
    return sorted(offsets, key=abs)[len(offsets) // 2]


def is_steady_frontal(faces: Sequence[Sequence[float] | None]) -> bool:
    """From the (left, top, width, height) of the frontal face in each checked crop, or None."""
    hits = np.array([face for face in faces if face is not None])
    if len(hits) < MIN_HIT_SHARE * len(faces):
        return False
    corners, sizes = hits[:, :2], hits[:, 2:]
    areas = sizes.prod(axis=1)
    return bool(
        sizes[:, 0].mean() >= MIN_FACE_WIDTH
        and np.linalg.norm((corners + sizes / 2).std(axis=0)) <= MAX_CENTRE_DEVIATION
        and areas.std() / areas.mean() <= MAX_AREA_VARIATION
    )


def _ramp(value: float, worst: float, best: float) -> float:
    return float(np.clip((value - worst) / (best - worst), 0, 1))
