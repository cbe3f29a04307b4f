"""Frames of a clip, as upright 8-bit RGB arrays of shape (height, width, 3)."""

from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    MAX_PIXELS,
    bad_media,
    opened,
    picture_stream,
)

SEEK_GAP = 64  # frames; decoding through a shorter gap costs about as much as a seek
STEADY_DRIFT = 2  # frames; a clip that strays no further has a constant rate, give or take a drop
TIME_SLACK = 1e-3  # seconds; Matroska rounds times to milliseconds


class Video:
    """A clip's time line, read without decoding. Time 0 is the first frame.

    Frames are decoded one at a time as they are asked for, so memory does not grow with length.
    """

    def __init__(self, path: str, max_seconds: float = MAX_CLIP_SECONDS) -> None:
        self.path = path
        self._max_seconds = max_seconds
        with opened(path, max_seconds) as container:
            stream = self._stream(container)
            packets = [
                (p.dts if p.pts is None else p.pts, p.duration or 0, p.is_keyframe, p.is_corrupt)
                for p in container.demux(stream)
                if p.size and not p.is_discard
            ]
            if not packets or any(stamp is None or corrupt for stamp, *_, corrupt in packets):
                raise bad_media(path, "its picture is damaged or cut short")
            tick = float(stream.time_base or 0)
        packets.sort(key=lambda packet: packet[0] or 0)
        self._stamps = np.array([packet[0] for packet in packets])
        self._keyframes = np.flatnonzero([packet[2] for packet in packets])
        self._times = (self._stamps - self._stamps[0]) * tick
        last_frame = packets[-1][1] * tick or self._times[-1] / max(1, len(packets) - 1)
        self.frame_count = len(packets)
        self.duration = float(self._times[-1] + last_frame) or 1 / 25
        self.fps = self.frame_count / self.duration

    def even_indices(self, count: int) -> list[int]:
        """`count` indices from the first frame to the last; a short clip repeats frames."""
        return [i * (self.frame_count - 1) // max(1, count - 1) for i in range(count)]

    def frames(self, indices: Iterable[int]) -> Iterator[NDArray[np.uint8]]:
        """Frames by ascending index. Indices are even in time, also at a variable frame rate."""
        drift = self._times * self.fps - np.arange(self.frame_count)
        if np.abs(drift).max() <= STEADY_DRIFT:
            return self.frames_at(self._times[index] + TIME_SLACK for index in indices)
        return self.frames_at((index + 0.5) / self.fps for index in indices)

    def frames_at(self, times: Iterable[float]) -> Iterator[NDArray[np.uint8]]:
        """The frames on screen at ascending times, in seconds. A repeat is the same array."""
        with opened(self.path, self._max_seconds) as container:
            stream = self._stream(container)
            stream.thread_type = "AUTO"
            decoded, position, picture = container.decode(stream), -1, None
            for time in times:
                wanted = max(0, int(np.searchsorted(self._times, time + TIME_SLACK)) - 1)
                if wanted < position:
                    raise ValueError("frames must be asked for in ascending order")
                if picture is None or wanted > position:
                    keyframe = int(self._keyframes[self._keyframes <= wanted].max(initial=0))
                    if keyframe - position > SEEK_GAP:
                        container.seek(int(self._stamps[keyframe]), stream=stream)
                        decoded = container.decode(stream)
                        frame = self._next(decoded)
                        position = int(np.searchsorted(self._stamps, frame.pts or 0))
                    while position < wanted:
                        frame, position = self._next(decoded), position + 1
                    picture = _as_shown(frame, float(stream.sample_aspect_ratio or 1))
                yield picture

    def _next(self, decoded: Iterator[av.VideoFrame]) -> av.VideoFrame:
        frame = next(decoded, None)
        if frame is None or frame.is_corrupt:
            raise bad_media(self.path, "its picture is damaged or cut short")
        return frame

    def _stream(self, container: InputContainer) -> VideoStream:
        stream = picture_stream(container)
        if stream is None:
            raise bad_media(self.path, "it has no picture")
        if stream.width * stream.height > MAX_PIXELS:
            size = f"{stream.width}x{stream.height}"
            raise bad_media(self.path, f"its frames are {size}; the limit is {MAX_PIXELS} pixels")
        return stream


def _as_shown(frame: av.VideoFrame, pixel_aspect: float) -> NDArray[np.uint8]:
    width = round(frame.width * pixel_aspect)
    picture = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)), dtype=np.uint8)
