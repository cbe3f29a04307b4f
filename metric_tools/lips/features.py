"""What is compared with the sound: how a mouth's shape changes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE

Series = NDArray[np.float64]  # its first axis is time, at FPS

FPS = 25
SAMPLES_PER_FRAME = SAMPLE_RATE // FPS
SLOW = 6  # frames; what changes more slowly, such as a smile or a voice's pitch, is taken out
HELD_FRAMES, HELD_SPAN = 12, 0.01  # the second is over the distance between the eyes

# Landmarks of MediaPipe's mesh.
RIGHT_EYE, LEFT_EYE = 33, 263  # the outer corners
_OPENING = [(13, 14), (82, 87), (312, 317), (81, 178), (311, 402)]  # between the lips
_HEIGHT = [(0, 17), (37, 84), (267, 314)]
_WIDTH = [(61, 291), (78, 308), (40, 270), (91, 321)]
_NOSE_TO_CHIN = [(2, 0), (0, 13), (2, 14), (14, 17), (17, 152), (2, 152)]
_PAIRS = np.array([(RIGHT_EYE, LEFT_EYE), *_OPENING, *_HEIGHT, *_WIDTH, *_NOSE_TO_CHIN])


@dataclass(frozen=True, eq=False)
class Mouth:
    """One face, for as long as it is followed."""

    start: int  # frame
    shapes: Series  # as `mouth_shape` gives them
    boxes: Series  # of the face: left, top, right, bottom, from 0 to 1
    sideways: NDArray[np.bool_]  # for each frame, whether it is turned too far to be read well

    @property
    def frames(self) -> range:
        return range(self.start, self.start + len(self.shapes))

    def box(self, frames: range) -> tuple[float, float, float, float]:
        """Where the face is, midway through those frames."""
        middle = np.clip(frames[len(frames) // 2] - self.start, 0, len(self.boxes) - 1)
        left, top, right, bottom = self.boxes[middle].round(3).tolist()
        return left, top, right, bottom

    @cached_property
    def changes(self) -> Series:
        """In units of the distance between the eyes."""
        return quick_part(self.shapes[:, 1:] / smoothed(self.shapes[:, :1], SLOW / 2))

    @property
    def opening(self) -> Series:
        return self.changes[:, 0]

    @cached_property
    def held(self) -> NDArray[np.bool_]:
        """For each frame, whether it lies in a stretch through which the mouth keeps its shape."""
        shapes = smoothed(self.shapes[:, 1:] / self.shapes[:, :1], 1)  # the mesh jitters
        if len(shapes) < HELD_FRAMES:
            return np.zeros(len(shapes), bool)
        spans = np.ptp(sliding_window_view(shapes, HELD_FRAMES, axis=0), axis=2).max(axis=1)
        return np.convolve(spans < HELD_SPAN, np.ones(HELD_FRAMES)) > 0

    @property
    def features(self) -> Series:
        return with_context(self.changes)


def mouth_shape(landmarks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Distances in space, which a turn of the head leaves alone. The first is between the eyes."""
    return np.asarray(np.linalg.norm(landmarks[_PAIRS[:, 0]] - landmarks[_PAIRS[:, 1]], axis=1))


def smoothed(series: Series, sigma: float) -> Series:
    reach = int(3 * sigma)
    kernel = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / sigma))
    padded = np.pad(series, [(reach, reach)] + [(0, 0)] * (series.ndim - 1), mode="reflect")
    return np.asarray(sliding_window_view(padded, len(kernel), axis=0) @ (kernel / kernel.sum()))


def quick_part(series: Series) -> Series:
    return series - smoothed(series, SLOW)


def with_context(series: Series) -> Series:
    """Each frame between its two neighbours."""
    padded = np.pad(series, [(1, 1), (0, 0)])
    return np.hstack([padded[:-2], series, padded[2:]])
