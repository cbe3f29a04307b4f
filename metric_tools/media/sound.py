"""A file's sound as mono float samples."""

import av
import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Unscored
from metric_tools.media.container import bad_media, opened, picture_stream

SAMPLE_RATE = 16_000
INT16_SCALE = 32_768


def has_sound(path: str) -> bool:
    with opened(path) as container:
        return bool(container.streams.audio)


def read_sound(path: str, *, generated: bool = True) -> NDArray[np.float32]:
    """Mono 16 kHz samples in [-1, 1), at 16-bit precision. Sample 0 plays with the first frame.

    A generated clip with no sound track is a skip; a reference with none is an error.
    """
    with opened(path) as container:
        picture = picture_stream(container)
        if generated and picture is None:
            raise bad_media(path, "it has no picture")
        if not container.streams.audio:
            if generated:
                raise Unscored(Code.OUTPUT_MISSING, "the clip has no sound track")
            raise bad_media(path, "it has no sound")
        resampler = av.AudioResampler(format="s16", layout="mono", rate=SAMPLE_RATE)
        chunks, start = [], None
        for frame in container.decode(audio=0):
            start = frame.time if start is None else start
            chunks += [out.to_ndarray()[0] for out in resampler.resample(frame)]
        chunks += [out.to_ndarray()[0] for out in resampler.resample(None)]
        lead = 0.0
        if picture is not None and start is not None:
            lead = start - float((picture.start_time or 0) * (picture.time_base or 0))
    if not chunks:
        raise bad_media(path, "its sound track is empty")
    shift = round(lead * SAMPLE_RATE)
    samples = np.pad(np.concatenate(chunks), (max(0, shift), 0))[max(0, -shift) :]
    return samples.astype(np.float32) / np.float32(INT16_SCALE)
