"""Turns down sound that is stored above full scale, as floats can be, so that it is not clipped."""

from collections.abc import Iterable, Iterator

import av
import numpy as np
from numpy.typing import NDArray

FITTED_PEAK = 0.9  # resampling adds a little
USUAL_PERCENTILE = 99.9  # of the samples' sizes
CODEC_OVERSHOOT = 1.4  # of the usual size; a lossy codec passes full scale by itself
CLICK = 4  # a peak of more times the usual size is a click, which sets no level


def fitting_gain(frames: Iterable[av.AudioFrame], codec: str) -> float:
    """1 for an ordinary track."""
    sizes = np.concatenate([np.abs(_samples(_packed(frame))) for frame in frames])
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return 1.0
    usual = float(np.percentile(sizes, USUAL_PERCENTILE))
    peak = min(float(sizes.max()), CLICK * usual)
    is_over = peak > 1 if codec.startswith("pcm") else usual > CODEC_OVERSHOOT
    return FITTED_PEAK / peak if is_over else 1.0


def amplified(frames: Iterable[av.AudioFrame], gain: float) -> Iterator[av.AudioFrame]:
    for frame in frames:
        packed = _packed(frame)
        _samples(packed)[:] *= gain
        yield packed


def _packed(frame: av.AudioFrame) -> av.AudioFrame:
    """As floats in one plane, since PyAV cannot address eight."""
    [packed] = av.AudioResampler("flt", frame.layout, frame.sample_rate).resample(frame)
    return packed


def _samples(packed: av.AudioFrame) -> NDArray[np.float32]:
    count = packed.samples * packed.layout.nb_channels
    return np.frombuffer(memoryview(packed.planes[0]), np.float32, count)
