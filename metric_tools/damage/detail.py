"""Blur, oversharpening and noise, from the energy of a picture's detail in three octaves.

Levels are out of 255. Blur is measured on the sharpest part of what has any detail, so that a soft
background, a sky or a flat fill does not count.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.damage.screen import Grey

Cells = NDArray[np.float32]

CELLS, SMALLEST_CELL = 18, 4  # along the shorter side; pixels
# The bands lie between Gaussian blurs of 0.7, 1.4 and 2.8 pixels, each made from the one before.
BLURS = {0.7: 5, 1.21: 7, 2.42: 15}  # sigma, and the kernel's width
# Immerkaer's (1996) mask cancels shading and straight edges, and keeps the energy of white noise.
NOISE_MASK = np.outer([1, -2, 1], [1, -2, 1]) / 6
NOISE_IN_BANDS = np.array([0.516, 0.078, 0.019])  # the share of white noise's energy in each
SMOOTHEST = 0.25  # the quantile of the cells in which texture does not pass for noise
SMOOTHEST_BIAS = 1.15  # by which that quantile falls short of the mean
UNCLIPPED, LEAST_UNCLIPPED = (16, 240), 0.1  # clipping hides noise; a share of the cells
ROUNDING = 0.1  # the energy of rounding to whole levels
# The quantile of the cells past which stronger edges gain no weight; then that of the detail which
# stands for the picture. Blur must reach a faint, sharp face before a bold, soft background, and
# sharpening must pass over grass.
BLUR_QUANTILES, SHARPENING_QUANTILES = (0.5, 0.85), (0.85, 0.7)

# `slope` is log2 of the middle band's energy over the coarse one's. This is what the sharpest
# detail of a picture gives under a Gaussian blur of each sigma, in pixels.
SLOPES = {-3.45: 4.0, -3.15: 3.0, -2.85: 2.3, -2.4: 1.6, -2.0: 1.0, -1.65: 0.7, -1.43: 0.5, -1.2: 0}
# `bend` is the same of the fine band over the middle one, less BEND_SLOPE times `slope`. An unsharp
# mask raises both ratios and leaves `bend` much as it was, so it shows the blur beneath. This is
# the blur, as a share of the shorter side, that each bend means at least.
BENDS = {-0.9: 0.0068, -0.55: 0.0064, -0.35: 0.0058, -0.15: 0.003, 0.1: 0}
BEND_SLOPE = 0.6
# A blur with a peaked kernel, such as FFmpeg's, leaves traces of fine texture that keep `slope` up.
# So does faint noise. But no blur spares the boldest edges, and noise hardly reaches their middle
# band. This is the least blur, in pixels, that their own slope means.
EDGES = {-3.6: 3.0, -2.85: 1.8, -2.7: 1.2, -2.4: 0}
EDGE_QUANTILE = 0.95


@dataclass(frozen=True)
class Bands:
    """One picture, cell by cell."""

    energies: Cells  # (band, row, column), from fine to coarse, less the noise's
    noise: float  # its sigma
    lines: int  # the picture's shorter side


@dataclass(frozen=True)
class Focus:
    blur: float  # a Gaussian's sigma, as a share of the shorter side; 0 if there is no detail
    slope: float  # about -1.3 for clean edges, and over 0 only if they are sharpened


def bands(picture: Grey) -> Bands:
    levels = picture.astype(np.float32)
    lines = min(picture.shape)
    cell = max(SMALLEST_CELL, lines // CELLS)
    rows, columns = (side // cell for side in picture.shape)
    top, left = (side % cell // 2 for side in picture.shape)

    def by_cell(values: Cells) -> Cells:
        whole = values[top : top + rows * cell, left : left + columns * cell]
        return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA))

    blurs = [levels]
    for sigma, width in BLURS.items():
        blurs.append(cv2.GaussianBlur(blurs[-1], (width, width), sigma))
    energies = np.array([by_cell(np.square(a - b)) for a, b in pairwise(blurs)])
    residue, brightness = by_cell(np.square(cv2.filter2D(levels, -1, NOISE_MASK))), by_cell(levels)
    unclipped = (brightness > UNCLIPPED[0]) & (brightness < UNCLIPPED[1])
    if unclipped.mean() >= LEAST_UNCLIPPED:
        residue = residue[unclipped]
    power = SMOOTHEST_BIAS * float(np.quantile(residue, SMOOTHEST))
    energies = np.maximum(energies - power * NOISE_IN_BANDS[:, None, None], 1e-3)
    return Bands(energies.astype(np.float32), power**0.5, lines)


def focus(picture: Bands, weights: Cells | None = None) -> Focus:
    """`weights` is a map of any size that says how much each part of the picture counts."""
    fine, middle, coarse = picture.energies
    strength = np.sqrt(coarse) * coarse / (coarse + picture.noise**2 + ROUNDING)
    counts = np.ones_like(coarse)
    if weights is not None:
        counts = np.asarray(cv2.resize(weights, coarse.shape[::-1], interpolation=cv2.INTER_AREA))

    def typical(values: Cells, strong: float, sharper: float) -> float:
        weight = counts * np.minimum(strength, max(np.quantile(strength, strong), 1))
        return _quantile(values, weight, sharper)

    slopes = np.log2(middle / coarse)
    slope = typical(slopes, *BLUR_QUANTILES)
    bend = typical(np.log2(fine / middle) - BEND_SLOPE * slopes, *BLUR_QUANTILES)
    boldest = [_quantile(band, counts, EDGE_QUANTILE) for band in (middle, coarse)]
    pixels = max(_sigma(slope, SLOPES), _sigma(np.log2(boldest[0] / boldest[1]), EDGES))
    blur = max(pixels / picture.lines, _sigma(bend, BENDS))
    return Focus(blur, typical(slopes, *SHARPENING_QUANTILES))


def _quantile(values: Cells, weights: Cells, share: float) -> float:
    order = np.argsort(values, axis=None)
    shares = weights.ravel()[order].astype(np.float64)
    reached = np.cumsum(shares) - shares / 2
    return float(np.interp(share * shares.sum(), reached, values.ravel()[order]))


def _sigma(figure: float, table: dict[float, float]) -> float:
    return float(np.interp(figure, list(table), list(table.values())))
