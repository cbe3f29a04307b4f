"""Finds the stretches of a sound that are a copy of a reference recording.

It compares the fine pattern of the two spectrograms: where each harmonic lies at each moment. A
speaker does not repeat that, while a codec, a filter or a change of level leaves it in place.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE

FRAME, STEP = 768, 160  # samples
BINS = slice(5, 165)  # 100-3400 Hz, which even a telephone keeps
FLOOR = 0.01  # of the loudest bin nearby; what is softer is lost to noise and codecs
SMOOTH_BINS, SMOOTH_FRAMES = 7, 7
MAX_PATTERN = 0.05  # so that no single loud onset decides a window
BLOCK, BLOCKS = 10, 8  # a window is 8 blocks of 10 frames, and moves on by a block
WINDOW = BLOCK * BLOCKS
MIN_CORRELATION = 0.25  # benchmarks/check_speaker.py shows how near other recordings come
MIN_COPY_SEC = 0.95  # three windows in a row; a chance match is briefer

Times = tuple[float, float]  # start and end, in seconds


def copies(samples: NDArray[np.float32], reference: NDArray[np.float32]) -> list[Times]:
    """Where `samples` play any part of `reference`, in any order and any number of times."""
    found: list[Times] = []
    for n, correlation in enumerate(correlations(fingerprint(samples), fingerprint(reference))):
        if correlation >= MIN_CORRELATION:
            start, end = (frame * STEP / SAMPLE_RATE for frame in (n * BLOCK, n * BLOCK + WINDOW))
            if found and start <= found[-1][1]:
                start = found.pop()[0]
            found.append((start, end))
    return [(start, end) for start, end in found if end - start >= MIN_COPY_SEC]


def without(spans: Sequence[Times], removed: Sequence[Times]) -> list[Times]:
    """What is left of the spans outside the removed ones."""
    left = list(spans)
    for gap_start, gap_end in removed:
        parts = [part for s, e in left for part in ((s, min(e, gap_start)), (max(s, gap_end), e))]
        left = [(start, end) for start, end in parts if start < end]
    return left


def fingerprint(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """(frames, bins): the log spectrogram, less its timbre and less all that is steady."""
    frames = sliding_window_view(np.pad(samples, FRAME // 2), FRAME)[::STEP]
    sizes = np.abs(np.fft.rfft(frames * np.hanning(FRAME).astype(np.float32))[:, BINS])
    floor = FLOOR * _nearby(sizes.max(axis=1), WINDOW + 1, axis=0).max(axis=-1, keepdims=True)
    pattern = np.log(sizes + floor + np.finfo(np.float32).tiny)
    pattern -= _nearby(pattern, SMOOTH_BINS, axis=1).mean(axis=-1)
    pattern -= _nearby(pattern, SMOOTH_FRAMES, axis=0).mean(axis=-1)
    return pattern.clip(-MAX_PATTERN, MAX_PATTERN)


def correlations(sound: NDArray[np.float32], reference: NDArray[np.float32]) -> Iterator[float]:
    """For each window of one fingerprint, its best correlation with any part of the other."""
    reference = np.pad(reference, ((WINDOW // 2, WINDOW // 2), (0, 0)))
    # The 1 keeps a pattern as faint as rounding errors from matching another.
    norms = np.sqrt(sliding_window_view(np.square(reference).sum(axis=1), WINDOW).sum(axis=1) + 1)
    blocks: deque[NDArray[np.float32]] = deque(maxlen=BLOCKS)  # each one's product at each place
    for end in range(BLOCK, len(sound) + 1, BLOCK):
        products = sliding_window_view(sound[end - BLOCK : end] @ reference.T, BLOCK, axis=1)
        blocks.append(np.trace(products, axis1=0, axis2=2))
        if len(blocks) == BLOCKS:
            sums = np.sum([block[n * BLOCK :][: len(norms)] for n, block in enumerate(blocks)], 0)
            norm = np.sqrt(np.square(sound[end - WINDOW : end]).sum() + 1)
            yield float((sums / norms).max() / norm)


def _nearby(values: NDArray[np.float32], size: int, axis: int) -> NDArray[np.float32]:
    """Adds a last axis, which holds the `size` values around each along `axis`."""
    margins = [(size // 2, size // 2) if n == axis else (0, 0) for n in range(values.ndim)]
    return sliding_window_view(np.pad(values, margins, "edge"), size, axis=axis)
