"""Rewrites a clip as an MP4 that Gemini accepts, with no tag that could name its generator."""

import contextlib
import io
import math
from fractions import Fraction

import av
import numpy as np
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer, OutputContainer
from av.stream import Stream
from numpy.typing import NDArray

from metric_tools.judging.material import reading, samples_of
from metric_tools.judging.provider import Clip
from metric_tools.media import SAMPLE_RATE, Video
from metric_tools.media.container import opened, picture_stream, sound_stream

# Encoders and labelling schemes sign in H.264's SEI units, which are of type 6.
_DROP_SEI = "filter_units=remove_types=6"
MAX_FPS = 24  # the most that Gemini samples
LONGEST_SIDE = 1920


def anonymous_mp4(clip: Clip, *, sound: bool) -> bytes:
    """H.264 with AAC in an MP4 or MOV is copied without loss; anything else is encoded anew."""
    with reading(clip):
        samples = samples_of(clip) if sound else None  # damaged sound must not be copied
        with opened(clip.path) as source, contextlib.suppress(av.FFmpegError):
            picture, track = picture_stream(source), sound_stream(source) if sound else None
            assert picture is not None
            copiable = all(s.codec_context.name in ("h264", "aac") for s in (picture, track) if s)
            altered = clip.mapped or (sound and clip.remixed)
            if copiable and "mp4" in source.format.name and not altered:
                return _copied(source, picture, track)
        return _encoded(Video(clip.path), samples)


def _writing(buffer: io.BytesIO) -> OutputContainer:
    return av.open(buffer, "w", format="mp4", container_options={"fflags": "+bitexact"})


def _copied(source: InputContainer, picture: Stream, track: Stream | None) -> bytes:
    streams, buffer = [picture, track] if track else [picture], io.BytesIO()
    with _writing(buffer) as target:
        copies = {stream.index: target.add_stream_from_template(stream) for stream in streams}
        unsigned = BitStreamFilterContext(_DROP_SEI, picture)
        for packet in source.demux(streams):
            if packet.size:
                copy = copies[packet.stream.index]
                for kept in unsigned.filter(packet) if packet.stream is picture else [packet]:
                    kept.stream = copy
                    target.mux(kept)
    return buffer.getvalue()


def _encoded(video: Video, sound: NDArray[np.float32] | None) -> bytes:
    buffer = io.BytesIO()
    rate = max(1, min(MAX_FPS, round(video.fps)))
    height, width, _ = next(video.frames_at([0])).shape
    scale = min(1, LONGEST_SIDE / max(height, width))
    with _writing(buffer) as target:
        picture = target.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast"})
        picture.width, picture.height = (max(2, int(n * scale) // 2 * 2) for n in (width, height))
        picture.pix_fmt = "yuv420p"
        if sound is not None:
            track = target.add_stream("aac", SAMPLE_RATE, layout="mono")
            samples = av.AudioFrame.from_ndarray(sound[np.newaxis], "fltp", "mono")
            samples.sample_rate, samples.pts = SAMPLE_RATE, 0
            target.mux([*track.encode(samples), *track.encode(None)])
        count = max(1, math.ceil(video.duration * rate - 0.5))
        for n, pixels in enumerate(video.frames_at(n / rate for n in range(count))):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = n, Fraction(1, rate)
            target.mux(picture.encode(frame))
        target.mux(picture.encode(None))
    return buffer.getvalue()
