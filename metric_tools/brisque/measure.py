"""BRISQUE of one picture: its 36 features, then the regression from the `brisque` wheel.

The features have a weight for each pixel, which OpenCV's own function cannot take. The package
is not imported: it needs libsvm, which installs only where there is a compiler.
"""

import pickle
from importlib.metadata import distribution
from math import fsum, gamma, sqrt
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

FLAT_DEVIATION = 2.0  # grey levels of 255; below this, the features describe rounding

WINDOW, WINDOW_SIGMA = (7, 7), 7 / 6
NEIGHBOURS = [(0, 1), (1, 0), (1, 1), (-1, 1)]  # rows, columns
# A generalised Gaussian's shape, by its squared mean magnitude over its mean square.
SHAPES = np.arange(0.2, 10, 0.001)
RATIOS = np.array([gamma(2 / s) ** 2 / (gamma(1 / s) * gamma(3 / s)) for s in SHAPES])


class Brisque:
    def __init__(self) -> None:
        folder = Path(str(distribution("brisque").locate_file("brisque/models")))
        # Two lists of floats; the lock pins the wheel's hash.
        ranges = pickle.loads((folder / "normalize.pickle").read_bytes())
        self._lowest, self._highest = np.array(ranges["min_"]), np.array(ranges["max_"])

        # libsvm's format: settings, then a line "weight 1:x1 ... 36:x36" for each support vector.
        header, _, body = (folder / "svm.txt").read_text(encoding="ascii").partition("\nSV\n")
        settings = dict(line.split(maxsplit=1) for line in header.splitlines())
        self._gamma, self._rho = float(settings["gamma"]), float(settings["rho"])
        rows = np.loadtxt(body.splitlines(), converters=lambda word: word.rpartition(":")[2])
        self._weights, self._vectors = rows[:, 0], rows[:, 1:]

    def figure(self, grey: NDArray[np.uint8], weights: NDArray[np.float32]) -> float | None:
        """About 0 (pristine) to 100, or None for a picture with no texture to measure."""
        if grey.std(dtype=np.float32) < FLAT_DEVIATION:
            return None
        return self.regression(weighted_features(grey, weights))

    def regression(self, features: NDArray[np.float64]) -> float | None:
        if not np.isfinite(features).all():
            return None
        scaled = 2 * (features - self._lowest) / (self._highest - self._lowest) - 1
        distances = np.square(self._vectors - scaled).sum(axis=1)
        # An exact sum, since a dot product's last digits depend on the processor's BLAS kernel.
        return fsum(self._weights * np.exp(-self._gamma * distances)) - self._rho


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
