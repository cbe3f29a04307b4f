"""Reads a clip's sound for its health."""

from collections.abc import Iterator
from itertools import chain, groupby

import av
import numpy as np
from numpy.typing import NDArray

from metric_tools.brisque import health
from metric_tools.media import Video, has_track, read_sound
from metric_tools.media.container import opened, sound_stream

WINDOWS_A_SECOND = 32


def hear(video: Video) -> health.SoundFaults:
    if not has_track(video.path):
        return health.NO_TRACK
    track = read_sound(video.path, generated=False)  # silence is a finding here, and no skip
    clipped = health.clipped_windows(_stored_windows(video.path)) / WINDOWS_A_SECOND
    return health.sound_faults(track, clipped, video.duration)


def _stored_windows(path: str) -> Iterator[NDArray[np.float32]]:
    """(samples, channels) as they are stored: mixing and resampling round a clipped wave off."""
    with opened(path) as container:
        stream = sound_stream(container)
        assert stream is not None
        frames = container.decode(stream)
        for (_, layout, rate), run in groupby(frames, _format):
            cutter = av.AudioResampler("flt", layout, rate, max(1, rate // WINDOWS_A_SECOND))
            for frame in chain(run, [None]):
                if frame is not None:
                    frame.pts = None
                for window in cutter.resample(frame):
                    samples = np.nan_to_num(window.to_ndarray().astype(np.float32))
                    yield samples.reshape(window.samples, -1)


def _format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
