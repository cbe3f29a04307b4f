"""What is compared: how a mouth's shape changes, and how the spectrum of the sound does."""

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
LIP_CONTEXT, SOUND_CONTEXT = 1, 2  # frames on each side
HELD_FRAMES, HELD_SPAN = 12, 0.01  # the second is over the distance between the eyes

# Landmarks of MediaPipe's mesh.
RIGHT_EYE, LEFT_EYE = 33, 263  # the outer corners
_OPENING = [(13, 14), (82, 87), (312, 317), (81, 178), (311, 402)]  # between the lips
_HEIGHT = [(0, 17), (37, 84), (267, 314)]
_WIDTH = [(61, 291), (78, 308), (40, 270), (91, 321)]
_NOSE_TO_CHIN = [(2, 0), (0, 13), (2, 14), (14, 17), (17, 152), (2, 152)]
_PAIRS = np.array([(RIGHT_EYE, LEFT_EYE), *_OPENING, *_HEIGHT, *_WIDTH, *_NOSE_TO_CHIN])

BANDS, LOWEST_HZ, HIGHEST_HZ = 10, 60, 7600
WINDOW, HOP, FFT = 400, 160, 512  # samples
FLOOR = 1e-3  # of the loud parts' power, so that the volume and faint noise change nothing
BENT, BENT_WEIGHT = 60, 0.7  # how many features are not linear in the bands, and their size
LOUDNESS_CUT = 0.6  # or they would all follow the loudness


@dataclass(frozen=True, eq=False)
class Mouth:
    """One face, for as long as it is followed."""

    start: int  # frame
    shapes: Series  # as `mouth_shape` gives them
    boxes: Series  # of the face: left, top, right, bottom, from 0 to 1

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
        return with_context(self.changes, LIP_CONTEXT)


def mouth_shape(landmarks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Distances in space, which a turn of the head leaves alone. The first is between the eyes."""
    return np.asarray(np.linalg.norm(landmarks[_PAIRS[:, 0]] - landmarks[_PAIRS[:, 1]], axis=1))


def sound_features(sound: NDArray[np.float32]) -> Series:
    """From log-mel bands, twice a frame. The sound lasts a whole number of frames."""
    frames, padded = len(sound) // SAMPLES_PER_FRAME, np.pad(sound, (WINDOW - HOP) // 2)
    pieces = sliding_window_view(padded, WINDOW)[::HOP] * np.hanning(WINDOW)
    power = np.square(np.abs(np.fft.rfft(pieces, FFT))) @ _mel_filters().T
    floor = FLOOR * np.percentile(power.mean(axis=1), 95) + 1e-12
    bands = np.log(power + floor).reshape(frames, 2, -1, BANDS).mean(axis=2).reshape(frames, -1)
    plain, bent = (_unit(quick_part(series)) for series in (bands, _bent(bands)))
    return with_context(np.hstack([plain, BENT_WEIGHT * bent]), SOUND_CONTEXT)


def smoothed(series: Series, sigma: float) -> Series:
    reach = int(3 * sigma)
    kernel = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / sigma))
    padded = np.pad(series, [(reach, reach)] + [(0, 0)] * (series.ndim - 1), mode="reflect")
    return np.asarray(sliding_window_view(padded, len(kernel), axis=0) @ (kernel / kernel.sum()))


def quick_part(series: Series) -> Series:
    return series - smoothed(series, SLOW)


def with_context(series: Series, reach: int) -> Series:
    padded = np.pad(series, [(reach, reach), (0, 0)])
    return np.hstack([padded[step : step + len(series)] for step in range(2 * reach + 1)])


def _bent(bands: Series) -> Series:
    """Rectified random projections, which let a linear map tell an "m" from an "s"."""
    near = _unit(with_context(bands - smoothed(bands, FPS), 1))
    near -= LOUDNESS_CUT * near.mean(axis=1, keepdims=True)
    random = np.random.RandomState(0)  # numpy keeps this generator's numbers for good
    directions = random.randn(near.shape[1], BENT) / np.sqrt(near.shape[1])
    return np.asarray(np.maximum(near @ directions + 0.3 * random.randn(BENT), 0))


def _unit(series: Series) -> Series:
    return np.asarray(series / max(series.std(), 1e-9))


def _mel_filters() -> NDArray[np.float64]:
    edges = np.geomspace(700 + LOWEST_HZ, 700 + HIGHEST_HZ, BANDS + 2) - 700
    hertz = np.fft.rfftfreq(FFT, 1 / SAMPLE_RATE)
    return np.array([np.interp(hertz, edges[n : n + 3], [0, 1, 0]) for n in range(BANDS)])
