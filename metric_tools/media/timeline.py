"""When each frame of a clip is shown, read from its packets without decoding them."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from metric_tools.contract import Unscored
from metric_tools.media.container import (
    MAX_CLIP_SECONDS,
    UNKNOWN_PIXELS,
    bad_media,
    opened,
    picture_stream,
    require_size,
    too_long,
    undecodable,
)

MAX_FPS = 240  # over a clip of the greatest length; a shorter one may be faster
FALLBACK_FRAME_SECONDS = 1 / 25  # for a lone frame of no stated length
DAMAGED = "its picture is damaged or cut short"


@dataclass(frozen=True)
class Timeline:
    width: int  # in square pixels, before rotation
    height: int
    tick: float  # seconds
    stamps: NDArray[np.int64]  # ticks, ascending; one for each frame
    keyframes: NDArray[np.intp]  # indices into stamps
    duration: float  # seconds
    # AVI stamps frames in stored order, so with B-frames only counting tells which is which.
    stamps_identify_frames: bool

    @property
    def start(self) -> float:
        return float(self.stamps[0] * self.tick)

    def damage(self, path: str) -> Unscored:
        """The error for a frame that does not decode."""
        return undecodable(path, DAMAGED, self.width * self.height)


def packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    stored_order = container.format.name == "avi"
    for packet in container.demux(stream):
        if stored_order or packet.pts is None:
            packet.pts = packet.dts
        yield packet


def read_timeline(path: str, max_seconds: float = MAX_CLIP_SECONDS) -> Timeline:
    with opened(path, max_seconds) as container:
        stream = picture_stream(container)
        if stream is None:
            raise bad_media(path, "it has no picture")
        if stream.codec_context is None:
            raise bad_media(path, "its picture is in a format that cannot be decoded")
        width = max(1, round(stream.width * (stream.sample_aspect_ratio or 1)))
        require_size(path, max(width, stream.width), stream.height)
        if not stream.height:  # the decoder forgets a size that it has refused
            cause = "its picture is damaged, or its frames are past the size limit"
            raise undecodable(path, cause, UNKNOWN_PIXELS)

        stamps, keystamps, end = _scan(path, container, stream, max_seconds)
        if container.format.name == "gif" and len(stamps) == 1:
            raise bad_media(path, "it is a still picture")
        tick = float(stream.time_base or 0)
        span = float(stamps[-1] - stamps[0]) * tick
        last_frame = float(end - stamps[-1]) * tick or span / max(1, len(stamps) - 1)
        reordered = bool(stream.codec_context.has_b_frames)
        return Timeline(
            width=width,
            height=stream.height,
            tick=tick,
            stamps=stamps,
            keyframes=np.searchsorted(stamps, keystamps),
            duration=span + last_frame or FALLBACK_FRAME_SECONDS,
            stamps_identify_frames=not (reordered and container.format.name == "avi"),
        )


def picture_start(path: str, container: InputContainer) -> float | None:
    """When the first frame is shown, on the file's clock. None if it has no picture."""
    return None if picture_stream(container) is None else read_timeline(path).start


def _scan(
    path: str, container: InputContainer, stream: VideoStream, max_seconds: float
) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """The stamps of the frames shown, those of the keyframes, and where the last frame ends."""
    stamps, keystamps, first_key, last = array("q"), array("q"), None, (-(2**63), 0)
    max_ticks = max_seconds / float(stream.time_base or 1)
    for packet in packets(container, stream):
        if not packet.size:
            continue
        if packet.pts is None or packet.is_corrupt:
            raise undecodable(path, DAMAGED)
        if first_key is None and packet.is_keyframe:
            first_key = packet.pts
        # A player shows neither what an edit list hides nor what precedes the first keyframe.
        if packet.is_discard or first_key is None or packet.pts < first_key:
            continue
        stamps.append(packet.pts)
        if packet.is_keyframe:
            keystamps.append(packet.pts)
        last = max(last, (packet.pts, packet.duration or 0))
        # The header may understate the length, or state none.
        if sum(last) - stamps[0] > max_ticks:
            raise too_long(path, max_seconds)
        if len(stamps) > MAX_FPS * max_seconds:
            raise bad_media(path, f"it has more than the limit of {len(stamps) - 1} frames")
    if not stamps:
        raise undecodable(path, DAMAGED)
    return np.unique(stamps), np.unique(keystamps), sum(last)
