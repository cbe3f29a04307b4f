"""Frames of a clip, as upright 8-bit RGB arrays of shape (height, width, 3)."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import dropwhile
from typing import Any, TypeVar

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from metric_tools.media import colour
from metric_tools.media.container import (
    DECODER_OPTIONS,
    MAX_CLIP_SECONDS,
    bad_media,
    opened,
    picture_stream,
)
from metric_tools.media.timeline import Timeline, packets, read_timeline

SEEK_GAP = 64  # frames; decoding through a shorter gap costs about as much as a seek
STEADY_DRIFT = 2  # frames; a clip that strays no further has a constant rate, give or take a drop
TIME_SLACK = 1e-3  # seconds; Matroska rounds times to milliseconds

Picture = TypeVar("Picture")


class Video:
    """A clip's time line, read without decoding. Time 0 is the first frame.

    Frames are decoded one at a time as they are asked for, so memory does not grow with length.
    """

    threads = 0  # of the decoder; 0 leaves it to FFmpeg

    def __init__(self, path: str, max_seconds: float = MAX_CLIP_SECONDS) -> None:
        self.path = path
        self.max_seconds = max_seconds
        self.timeline = timeline = read_timeline(path, max_seconds)
        self.times = (timeline.stamps - timeline.stamps[0]) * timeline.tick
        self.frame_count = len(self.times)
        self.duration = timeline.duration
        self.fps = self.frame_count / self.duration

    def even_indices(self, count: int) -> list[int]:
        """`count` indices from the first frame to the last; a short clip repeats frames."""
        return [i * (self.frame_count - 1) // max(1, count - 1) for i in range(count)]

    def frames(self, indices: Iterable[int]) -> Iterator[NDArray[np.uint8]]:
        """Frames by ascending index. Indices are even in time, also at a variable frame rate."""
        drift = self.times * self.fps - np.arange(self.frame_count)
        if np.abs(drift).max() <= STEADY_DRIFT:
            return self._stored(indices, Screen.show)
        return self.frames_at((index + 0.5) / self.fps for index in indices)

    def frames_at(self, times: Iterable[float]) -> Iterator[NDArray[np.uint8]]:
        """The frames on screen at ascending times, in seconds. A repeat is the same array."""
        indices = (max(0, int(np.searchsorted(self.times, t + TIME_SLACK)) - 1) for t in times)
        return self._stored(indices, Screen.show)

    def is_mapped(self) -> bool:
        """Whether its frames are mapped to BT.709 from HDR or from a wide gamut."""
        return colour.needs_mapping(self.first_stored())

    def first_stored(self) -> av.VideoFrame:
        with ExitStack() as files:
            return _Playhead(self, files).advance(0)

    def _stored(
        self, indices: Iterable[int], show: Callable[["Screen", av.VideoFrame], Picture]
    ) -> Iterator[Picture]:
        with ExitStack() as files:
            playhead = _Playhead(self, files)
            screen, previous, picture = None, 0, None
            for index in indices:
                if not previous <= index < self.frame_count:
                    raise ValueError("frames must be asked for in ascending order, within the clip")
                if picture is None or index > previous:
                    frame = playhead.advance(index)
                    screen = screen or Screen(self.timeline, frame)
                    previous, picture = index, show(screen, frame)
                yield picture


class _Playhead:
    """Moves forward through the stored frames, seeking where that saves work."""

    _position: int  # the index of _frame
    _frame: av.VideoFrame | None
    _ahead: tuple[int, av.VideoFrame | None] | None  # decoded, but not yet due

    def __init__(self, video: Video, files: ExitStack) -> None:
        self._video, self._files = video, files
        self._path, self._timeline = video.path, video.timeline
        self._may_seek = video.timeline.stamps_identify_frames
        self._rewind()

    def advance(self, wanted: int) -> av.VideoFrame:
        keyframes = self._timeline.keyframes
        nearest = int(np.searchsorted(keyframes, wanted, side="right")) - 1
        far = nearest > 0 and keyframes[nearest] - self._position > SEEK_GAP
        if far and self._may_seek and not self._seek(nearest):
            self._may_seek = False
            self._rewind()
        while self._position < wanted:
            index, frame = self._ahead or next(self._decoded, (len(self._timeline.stamps), None))
            # One packet without a picture is normal (VP8's hidden frames, a second field).
            if index > self._position + 2 or (frame and frame.is_corrupt):
                raise self._timeline.damage(self._path)
            if index > wanted:
                self._ahead = index, frame
                break
            self._position, self._frame, self._ahead = index, frame, None
        if self._frame is None:
            raise self._timeline.damage(self._path)
        return self._frame

    def _rewind(self) -> None:
        self._container = self._files.enter_context(opened(self._path, self._video.max_seconds))
        stream = picture_stream(self._container)
        if stream is None:
            raise bad_media(self._path, "it changed while it was being read")
        stream.thread_type, stream.codec_context.thread_count = "AUTO", self._video.threads
        stream.codec_context.options = dict(DECODER_OPTIONS)
        self._stream = stream
        self._decoded = _decode(packets(self._container, stream), self._timeline, 0)
        self._position, self._frame, self._ahead = -1, None, None

    def _seek(self, nearest: int) -> bool:
        """Goes to that keyframe, or says that decoding cannot start there."""
        before, keyframe = map(int, self._timeline.keyframes[nearest - 1 : nearest + 1])
        stamp = self._timeline.stamps[keyframe]
        try:
            # Containers differ in where a seek lands, so aim early and drop packets up to the mark.
            self._container.seek(int(self._timeline.stamps[before]), stream=self._stream)
            rest = dropwhile(
                lambda packet: not packet.is_keyframe or (packet.pts or 0) < stamp,
                packets(self._container, self._stream),
            )
            self._decoded = _decode(rest, self._timeline, keyframe)
            self._position, self._frame = next(self._decoded)
        except (av.FFmpegError, StopIteration):
            return False
        self._ahead = None
        return self._position == keyframe and not self._frame.is_corrupt


def _decode(
    source: Iterable["av.Packet[av.VideoStream]"], timeline: Timeline, first: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Frames with their indices, from `first` on: an open GOP also yields earlier ones."""
    for index, frame in enumerate(frame for packet in source for frame in packet.decode()):
        if timeline.stamps_identify_frames:
            index = int(np.searchsorted(timeline.stamps, frame.pts or 0, side="right")) - 1
        if index >= first:
            yield index, frame


class Screen:
    """Shows all of a clip's frames at one size, turned and mirrored as its display matrix says."""

    def __init__(self, timeline: Timeline, frame: av.VideoFrame) -> None:
        self.size = timeline.width, timeline.height
        self.reformatter = VideoReformatter()
        # Read once: side data ties a frame into a cycle, which outlives its last use.
        matrix = frame.side_data.get("DISPLAYMATRIX")
        values = np.eye(3).ravel() if matrix is None else np.frombuffer(bytes(matrix), np.int32)
        a, b, _, c, d = map(float, values[:5])  # x' = ax + cy, y' = bx + dy
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._across, self._down = -1 if across < 0 else 1, -1 if down < 0 else 1

    def show(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        picture: NDArray[Any]
        if colour.needs_mapping(frame):
            picture = colour.mapped(self.reformatter.reformat(frame, *self.size, "rgb48le"))
        else:
            picture = self.reformatter.reformat(frame, *self.size, "rgb24").to_ndarray()
        return self.upright(picture)

    def upright(self, picture: NDArray[Any]) -> NDArray[np.uint8]:
        if self._transposed:
            picture = picture.swapaxes(0, 1)
        return np.ascontiguousarray(picture[:: self._down, :: self._across], dtype=np.uint8)


def display_details(video: Video) -> dict[str, Any]:
    """For a response's `details`: the size as shown, and a flag if the clip is HDR."""
    height, width, _ = next(video.frames([0])).shape
    flags = {"flags": ["hdr"]} if colour.is_hdr(video.first_stored()) else {}
    return {"resolution": f"{width}x{height}", **flags}
