"""Too much contrast or colour, and too little, in one RGB picture. Levels are out of 255."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LINES = 72  # of pixels that are looked at; they are picked, since averaging would undo clipping
FLOOR, CEILING = 2, 253
TAIL = 0.002  # of the pixels, at either end of the range
SLACK = 16.0  # added to the room for contrast, so that what is all but black or white has none
VIVID = 60  # between a pixel's greatest and least channel
SHADED = (1, 24)  # the steps between neighbours that are neither a flat fill nor an outline


@dataclass(frozen=True)
class Tones:
    span: float  # from the darkest grey to the brightest grey or blue; a sky is bright in blue
    contrast: float  # that span over its reach from black or white, so a night or a sky keeps it
    harshness: float  # the clipped share times the deviation; 1 for half black and half white
    garishness: float  # the share that is vivid, shaded and clipped in a channel


def tones(picture: NDArray[np.uint8]) -> Tones:
    rows, columns = (_picked(side, min(picture.shape[:2])) for side in picture.shape[:2])
    red, green, blue = np.moveaxis(picture[rows].take(columns, 1), 2, 0).astype(np.float32, "C")
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    grey = 0.299 * red + 0.587 * green + 0.114 * blue
    darkest = float(np.quantile(grey, TAIL))
    brightest = float(np.quantile(np.maximum(grey, blue), 1 - TAIL))
    clipped = (most >= CEILING) | (least <= FLOOR)
    steps = np.abs(np.diff(grey, axis=0, append=grey[-1:]))
    garish = clipped & (most - least > VIVID) & (steps >= SHADED[0]) & (steps <= SHADED[1])
    return Tones(
        span=brightest - darkest,
        contrast=(brightest - darkest) / (min(brightest, 255 - darkest) + SLACK),
        harshness=float(clipped.mean() * grey.std() / 127.5),
        garishness=float(garish.mean()),
    )


def _picked(side: int, shorter: int) -> NDArray[np.intp]:
    count = min(side, round(LINES * side / shorter))
    return (2 * np.arange(count) + 1) * side // (2 * count)
