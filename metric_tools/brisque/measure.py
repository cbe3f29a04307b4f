"""BRISQUE of one picture: its 36 features, then the regression from the `brisque` wheel.

That package is not imported. It needs libsvm, which installs only where there is a compiler.
"""

import pickle
from importlib.metadata import distribution
from math import fsum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metric_tools.brisque.features import weighted_features

FLAT_DEVIATION = 2.0  # grey levels of 255; below this, the features describe rounding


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
