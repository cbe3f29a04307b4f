"""From the faults measured in a clip to its score. Each fault takes a share of what is left."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from statistics import fmean

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from metric_tools.damage.motion import Series

FRAMES = 8
WORST = 100.0  # the end of BRISQUE's scale; the regression itself can overshoot either end
CRISP = 0.5  # about the softness of a perfect edge; sharpening past it earns nothing
# Up to the first value a fault is free. Each further step of the second leaves 1/e of the quality.
FREE_NOISE, NOISE_STEP = 0.25, 4.0
FREE_FLICKER, FLICKER_STEP = 0.003, 0.08
FREE_BLOCKINESS, BLOCKINESS_STEP = 0.08, 1.2


@dataclass(frozen=True)
class Picture:
    figure: float | None  # BRISQUE; None if the picture is flat
    softness: float
    noise: float
    blockiness: float


@dataclass(frozen=True)
class Motion:
    blank: Series
    frozen: Series
    flicker: Series
    disorder: Series


def frame_indices(frame_count: int) -> list[int]:
    """The middle frames of equal spans, so that a fade at either end weighs little."""
    return sorted({(2 * span + 1) * frame_count // (2 * FRAMES) for span in range(FRAMES)})


def mean_figure(figures: Sequence[float | None]) -> float:
    """A flat frame (None) counts as the worst, and no other frame counts as worse."""
    return fmean(WORST if figure is None else min(figure, WORST) for figure in figures)


def picture_quality(picture: Picture) -> float:
    """From 0 to 1. Softness is squared, so that a gentle lens costs little and a blur much."""
    natural = 0.0 if picture.figure is None else 1 - _share(picture.figure / WORST)
    sharp = 1 - _share((picture.softness - CRISP) / (1 - CRISP)) ** 2
    clean = exp(-max(0, picture.noise - FREE_NOISE) / NOISE_STEP)
    seamless = exp(-max(0, picture.blockiness - FREE_BLOCKINESS) / BLOCKINESS_STEP)
    return natural * sharp * clean * seamless


def clip_figure(pictures: Sequence[Picture], places: Sequence[int], motion: Motion) -> float:
    """From 0 to 100; lower is better. Each picture stands for an equal span of the frames.

    A blank or frozen frame is worth nothing. If the picture is taken from one (`places` says where
    it is), so is its span: otherwise it would pay to freeze a good frame over a bad one.
    """
    alive = (1 - motion.blank) * (1 - motion.frozen)
    steady = np.exp(-np.maximum(0, motion.flicker - FREE_FLICKER) / FLICKER_STEP)
    worth = alive * steady * (1 - motion.disorder)
    spans = np.split(worth, np.arange(1, len(pictures)) * len(worth) // len(pictures))
    quality = fmean(
        picture_quality(picture) * min(span.mean(), alive[place])
        for picture, place, span in zip(pictures, places, spans, strict=True)
    )
    return WORST * (1 - quality)


def score(figure: float) -> float:
    """0 gives 5 and 100 gives 1."""
    linear = HIGHEST_SCORE - (HIGHEST_SCORE - LOWEST_SCORE) * figure / WORST
    return min(HIGHEST_SCORE, max(LOWEST_SCORE, linear))


def _share(value: float) -> float:
    return min(1.0, max(0.0, value))
