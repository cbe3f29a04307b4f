"""BRISQUE's 36 features with a weight for each pixel, which OpenCV's own function cannot take."""

from math import gamma, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

WINDOW, WINDOW_SIGMA = (7, 7), 7 / 6
NEIGHBOURS = [(0, 1), (1, 0), (1, 1), (-1, 1)]  # rows, columns
# A generalised Gaussian's shape, by its squared mean magnitude over its mean square.
SHAPES = np.arange(0.2, 10, 0.001)
RATIOS = np.array([gamma(2 / s) ** 2 / (gamma(1 / s) * gamma(3 / s)) for s in SHAPES])


def weighted_features(grey: NDArray[np.uint8], weights: NDArray[np.float32]) -> NDArray[np.float64]:
    """`weights` is a positive map of any size. The picture must be dithered."""
    features, whole = [], np.asarray(grey.astype(np.float32) / 255, np.float32)
    half_size = [side // 2 for side in grey.shape[::-1]]
    for levels in (whole, cv2.resize(whole, half_size, interpolation=cv2.INTER_CUBIC)):
        mean = _local_mean(levels)
        deviation = np.sqrt(np.abs(_local_mean(levels**2) - mean**2))
        contrast = (levels - mean) / (deviation + 1 / 255)
        weight = cv2.resize(weights, levels.shape[::-1])
        shape, _, left, right = _fit(contrast, weight)
        features += [shape, (left + right) / 2]
        for shift in NEIGHBOURS:
            features += _fit(contrast * np.roll(contrast, shift, (0, 1)), weight)
    return np.array(features)


def _local_mean(levels: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(
        cv2.GaussianBlur(levels, WINDOW, WINDOW_SIGMA, borderType=cv2.BORDER_REPLICATE)
    )


def _fit(values: NDArray[np.float32], weight: NDArray[np.float32]) -> list[float]:
    """An asymmetric generalised Gaussian: its shape, its mean, and its variance on either side."""

    def mean(of: NDArray[np.float32], weight: NDArray[np.float32]) -> float:
        return float((of * weight).sum() / weight.sum())

    squares = values**2
    left, right = mean(squares, weight * (values < 0)), mean(squares, weight * (values > 0))
    skew = sqrt(left / right)
    ratio = mean(np.abs(values), weight) ** 2 / mean(squares, weight)
    ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape = float(np.interp(ratio, RATIOS, SHAPES))
    centre = (sqrt(right) - sqrt(left)) * sqrt(np.interp(shape, SHAPES, RATIOS))
    return [shape, centre, left, right]
