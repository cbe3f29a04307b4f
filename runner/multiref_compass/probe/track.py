"""A file's sound at its own rate and with its own channels, which the tools' decoder gives up."""

from dataclasses import dataclass, replace

import av
import numpy as np
from numpy.typing import NDArray

from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    bad_media,
    opened,
    picture_stream,
    sound_stream,
    too_long,
)
from metric_tools.media.sound import MAX_JITTER
from metric_tools.media.timeline import read_timeline

Samples = NDArray[np.float32]  # (channels, samples)


@dataclass(frozen=True)
class Soundtrack:
    """Sample 0 plays with the first frame."""

    samples: Samples
    rate: int
    layout: str

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.square(self.samples).mean(dtype=np.float64)))

    def having(self, samples: NDArray[np.floating]) -> "Soundtrack":
        return replace(self, samples=samples.astype(np.float32, copy=False))


def read_track(path: str) -> Soundtrack | None:
    """None if the file has no sound. Gaps between its packets are filled with silence."""
    with opened(path) as container:
        stream = sound_stream(container)
        if stream is None:
            return None
        if stream.codec_context is None:
            raise bad_media(path, "its sound is in a format that cannot be decoded")
        is_timed = picture_stream(container) is not None
        start = read_timeline(path, MAX_CLIP_SECONDS).start if is_timed else 0
        rate, layout = stream.rate, stream.layout
        # Packed, since PyAV cannot address the planes of eight channels.
        resampler = av.AudioResampler("flt", layout, rate)
        pieces: list[Samples] = []
        first = end = 0  # in samples from the first frame
        for frame in container.decode(stream):
            due = round((frame.time - start) * rate) if is_timed and frame.time is not None else end
            if max(due, end) > (MAX_CLIP_SECONDS + 1) * rate:
                raise too_long(path, MAX_CLIP_SECONDS)
            if not pieces and due < 0:
                first = end = due
            if due - end > (MAX_JITTER * rate if pieces else 0):
                pieces.append(np.zeros((due - end, layout.nb_channels), np.float32))
                end = due
            if (frame.sample_rate, frame.layout.name) != (rate, layout.name):
                raise bad_media(path, "its sound changes its format midway")
            frame.pts = None
            for converted in resampler.resample(frame):
                pieces.append(converted.to_ndarray().astype(np.float32).reshape(frame.samples, -1))
                end += converted.samples
    if end <= 0:
        return None
    return Soundtrack(
        np.nan_to_num(np.concatenate(pieces)[-first:].T, copy=False), rate, layout.name
    )
