"""Chooses the pictures that stand for the person in a reference video."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from metric_tools.entity.appearance import Box, Picture

SAMPLES = 16
KEPT = 3
GAPS = (3, 1)  # in samples; the second applies if the first leaves too few
AREA_BONUS, OFF_CENTRE_COST = 0.35, 0.15
AREA_SHARES = (0.03, 0.28, 0.85)  # too small, ideal, too large
LAPLACIAN_VARIANCES = (20, 250)  # blurred, sharp
USABLE_GREYS = (25, 235)
FULL_MARGIN = 0.04  # of the frame
WEIGHTS = {"area": 0.25, "centre": 0.20, "sharpness": 0.20, "exposure": 0.15, "margin": 0.10}


def subject_box(people: Sequence[Box], frame: Picture) -> Box:
    """The confident, large and central person; the whole frame if there is nobody."""

    def prominence(box: Box) -> float:
        bonus = AREA_BONUS * box.share_of(frame) - OFF_CENTRE_COST * _off_centre(box, frame)
        return box.confidence + bonus

    return max(people, key=prominence, default=Box.whole(frame))


def crop_quality(box: Box, frame: Picture) -> float:
    height, width = frame.shape[:2]
    grey = np.asarray(Image.fromarray(box.crop(frame)).convert("L"), dtype=np.float32)
    edged = np.pad(grey, 1, mode="reflect")
    laplacian = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:] - 4 * grey
    blurred, sharp = np.log1p(LAPLACIAN_VARIANCES)
    level = grey.mean()
    is_exposed = USABLE_GREYS[0] <= level <= USABLE_GREYS[1]
    gaps = (box.left / width, box.top / height, 1 - box.right / width, 1 - box.bottom / height)
    terms = {
        "area": np.interp(box.share_of(frame), AREA_SHARES, (0, 1, 0)),
        "centre": 1 - _off_centre(box, frame) / math.sqrt(0.5),
        "sharpness": (np.log1p(laplacian.var()) - blurred) / (sharp - blurred),
        "exposure": 1 - abs(level - 128) / 128 if is_exposed else 0,
        "margin": min(gaps) / FULL_MARGIN,
    }
    return sum(WEIGHTS[name] * min(1.0, max(0.0, float(term))) for name, term in terms.items())


def best_apart(qualities: dict[int, float]) -> list[int]:
    """The best samples, by their place in time, preferring those that lie apart."""
    kept: list[int] = []
    for gap in GAPS:
        for sample in sorted(qualities, key=qualities.__getitem__, reverse=True):
            if len(kept) < KEPT and all(abs(sample - other) >= gap for other in kept):
                kept.append(sample)
    return kept


def _off_centre(box: Box, frame: Picture) -> float:
    x, y = box.centre
    return math.hypot(x / frame.shape[1] - 0.5, y / frame.shape[0] - 0.5)
