"""Made-up mouths, and the features of a sound that they speak."""

import numpy as np

from metric_tools.lips.features import Mouth, mouth_shape, smoothed
from metric_tools.lips.matching import Comparison, fitted_map

FRAMES = 150
WHOLE = range(FRAMES)
LEFT, RIGHT = (0.1, 0.2, 0.4, 0.8), (0.6, 0.2, 0.9, 0.8)
DISTANCES = len(mouth_shape(np.zeros((478, 3))))


def talker(
    seed, box=LEFT, size=0.04, frames=WHOLE, frozen=range(0), only_jaw=False, sideways=range(0)
):
    """`size` is the swing of each distance, over that between the eyes."""
    swings = smoothed(np.random.default_rng(seed).normal(size=(FRAMES, DISTANCES)), 1)
    shapes = (
        0.3 + size * (swings[:, :1].repeat(DISTANCES, 1) if only_jaw else swings) / swings.std()
    )
    shapes[:, 0] = 1
    shapes[frozen] = shapes[frozen.start]
    boxes = np.tile(box, (len(frames), 1))
    return Mouth(frames.start, 100 * shapes[frames], boxes, np.isin(frames, sideways))


def voice(seed, late=0, noise=1.5, **manner):
    """The noise leaves about the agreement of real footage."""
    to_lips, to_sound = fitted_map()
    clean = talker(seed, **manner).features @ to_lips
    heard = clean + noise * clean.std() * np.random.default_rng(99).normal(size=clean.shape)
    return np.roll(heard @ np.linalg.pinv(to_sound), late, axis=0)


def in_turn(first, second):
    return np.vstack([first[: FRAMES // 2], second[FRAMES // 2 :]])


def clip(sound, *mouths):
    return Comparison(mouths, sound)
