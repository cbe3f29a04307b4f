"""Faults of one picture. Levels are out of 255."""

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.damage.screen import Grey

Levels = NDArray[np.float32]

DITHER = 1.25
EXTRA_BLUR = 1.5  # sigma, in pixels
# Immerkaer's (1996) mask cancels shading and straight edges. With this factor, its mean absolute
# response to white noise is that noise's sigma.
NOISE_MASK = np.outer([1, -2, 1], [1, -2, 1]) * np.sqrt(np.pi / 2) / 6
NOISE_BLOCK = 16  # pixels
SMOOTHEST_SHARE = 0.1
GRID = 8  # pixels; the blocks of video codecs are multiples of this
BLOCK_STEPS = (2, 8)  # a smaller step is rounding, and a greater one is likely a true edge
CALM_STEP = 0.2  # keeps the ratio finite in a smooth picture


def halved(picture: Grey) -> Levels:
    height, width = picture.shape
    size = width // 2, height // 2
    return np.asarray(cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA))


def dithered(picture: Levels) -> Grey:
    """With a faint, fixed grain.

    BRISQUE learnt from photographs, and takes the perfectly smooth areas of coded video for damage.
    Giving every picture this grain leaves it little reason to prefer one that brings its own.
    """
    grain = np.random.RandomState(0).normal(0, DITHER, picture.shape)  # numpy has frozen its stream
    return np.asarray((picture + grain).round().clip(0, 255), np.uint8)


def softness(picture: Grey, weights: Levels) -> float:
    """The share of its edges' slope that survives a further blur: near 1 if they are blurred.

    Strong edges count most, so grain does not pass for detail. `weights` is a map of any size.
    """
    levels = picture.astype(np.float32)
    before, after = _energy(levels), _energy(cv2.GaussianBlur(levels, (0, 0), EXTRA_BLUR))
    weight = after * cv2.resize(weights, picture.shape[::-1])
    total = (weight * before).sum(dtype=np.float64)
    return float(np.sqrt((weight * after).sum(dtype=np.float64) / total)) if total else 1.0


def noise(picture: Levels) -> float:
    """Its sigma in the smoothest blocks, where texture does not pass for noise."""
    residue = np.abs(cv2.filter2D(picture, -1, NOISE_MASK))
    blocks = [side // NOISE_BLOCK for side in picture.shape[::-1]]
    sigmas = cv2.resize(residue, blocks, interpolation=cv2.INTER_AREA)
    return float(np.quantile(sigmas, SMOOTHEST_SHARE))


def blockiness(stored: Grey, shown: Grey) -> float:
    """By what share steps of brightness are greater on a codec's grid, wherever that starts.

    Blocks count for less as the screen shrinks them.
    """
    if min(stored.shape) <= GRID:
        return 0.0
    shares = []
    for lines in (stored.astype(np.int16), stored.T.astype(np.int16)):
        steps = np.abs(np.diff(lines, axis=0)).clip(*BLOCK_STEPS).mean(axis=1) - BLOCK_STEPS[0]
        phases = [steps[phase::GRID].mean() for phase in range(GRID)]
        shares.append((max(phases) - np.median(phases)) / (np.median(phases) + CALM_STEP))
    return float(np.mean(shares)) * min(1, shown.size / stored.size)


def _energy(levels: Levels) -> Levels:
    return np.asarray(cv2.Sobel(levels, -1, 1, 0) ** 2 + cv2.Sobel(levels, -1, 0, 1) ** 2)
