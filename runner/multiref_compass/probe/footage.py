"""A clip's frames as upright 8-bit Y, U and V planes with square pixels.

They never pass through RGB, which is slow, and would shift the colours of what a change spares.
HDR and wide gamuts do, and become BT.709, so that a change acts on what the tools see.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from metric_tools.media import colour
from metric_tools.media.container import (
    DECODER_OPTIONS,
    MAX_CLIP_SECONDS,
    bad_media,
    opened,
    picture_stream,
)
from metric_tools.media.timeline import packets, read_timeline

Plane = NDArray[np.uint8]
Planes = tuple[Plane, ...]  # Y, U and V; the last two have half or all of Y's width and height

NEAR_LOSSLESS_QP = 12
NEUTRAL = 128  # of U and V
_BT709 = 1
# By the tag's number. FFmpeg shows any other, and none, as BT.601.
_MATRICES = {
    _BT709: Colorspace.ITU709,
    4: Colorspace.FCC,
    7: Colorspace.SMPTE240M,
    9: Colorspace.BT2020,
}


@dataclass(frozen=True)
class Colour:
    """The tags that say what a clip's values mean, by FFmpeg's names."""

    colorspace: int
    color_range: int
    color_primaries: int
    color_trc: int

    @property
    def black(self) -> tuple[int, int, int]:
        return 0 if self.color_range == ColorRange.JPEG else 16, NEUTRAL, NEUTRAL

    def planes(self, picture: Image.Image, like: Planes) -> Planes:
        """An RGB picture in these colours, subsampled as `like` is."""
        frame = av.VideoFrame.from_image(picture).reformat(
            format=pixel_format(like),
            dst_colorspace=_MATRICES.get(self.colorspace, Colorspace.ITU601),
            dst_color_range=self.color_range or ColorRange.MPEG,
            threads=1,
        )
        return tuple(map(_array, frame.planes))


@dataclass(frozen=True)
class Footage:
    """Frames to be encoded: one for each frame of the clip that they replace."""

    frames: Iterator[Planes]
    colour: Colour
    qp: int = NEAR_LOSSLESS_QP


class Picture:
    """One clip's picture. Frames are decoded as they are asked for."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.timeline = timeline = read_timeline(path, MAX_CLIP_SECONDS)
        self.times = (timeline.stamps - timeline.stamps[0]) * timeline.tick
        first = next(self._decoded())[1]
        self._is_mapped = colour.needs_mapping(first)
        is_rgb = first.format.is_rgb or first.format.has_palette or self._is_mapped
        self.colour = Colour(
            _BT709 if is_rgb else first.colorspace,
            ColorRange.MPEG if is_rgb else first.color_range,
            _BT709 if self._is_mapped else first.color_primaries,
            _BT709 if self._is_mapped else first.color_trc,
        )
        self._conversion = ({"dst_colorspace": Colorspace.ITU709} if is_rgb else {}) | {
            "dst_color_range": self.colour.color_range
        }
        # H.264 cannot halve the colour of an odd size.
        is_even = not (timeline.width % 2 or timeline.height % 2)
        is_halved = first.format.chroma_height(2) == 1 and not self._is_mapped
        self._format = "yuv420p" if is_even and is_halved else "yuv444p"
        matrix = first.side_data.get("DISPLAYMATRIX")
        values = np.eye(3).ravel() if matrix is None else np.frombuffer(bytes(matrix), np.int32)
        a, b, _, c, d = map(float, values[:5])  # x' = ax + cy, y' = bx + dy
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._across, self._down = -1 if across < 0 else 1, -1 if down < 0 else 1

    def frames(self) -> Iterator[Planes]:
        """One for each of `times`."""
        reformatter, total = VideoReformatter(), len(self.times)
        size = self.timeline.width, self.timeline.height
        shown, planes = 0, None
        for index, frame in self._decoded():
            if not shown <= index < total:
                continue
            if index > shown + 1:  # one packet without a picture is normal, as in VP8
                break
            if self._is_mapped:
                pixels = colour.mapped(frame.reformat(format="rgb48le", threads=1))
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            converted = reformatter.reformat(
                frame, *size, self._format, threads=1, **self._conversion
            )
            before, planes = planes, tuple(self._upright(_array(p)) for p in converted.planes)
            if index > shown:
                yield before or planes
            yield planes
            shown = index + 1
        if planes is None or shown < total - 1:
            raise self.timeline.damage(self.path)
        if shown < total:
            yield planes

    def _decoded(self) -> Iterator[tuple[int, av.VideoFrame]]:
        stamps, counter, index = self.timeline.stamps, count(), -1
        with opened(self.path) as container:
            stream = picture_stream(container)
            if stream is None:
                raise bad_media(self.path, "it changed while it was being read")
            stream.codec_context.thread_count = 1  # several copies are made at once
            stream.codec_context.options = dict(DECODER_OPTIONS)
            for frame in (f for packet in packets(container, stream) for f in packet.decode()):
                index = next(counter)
                if self.timeline.stamps_identify_frames:
                    index = int(np.searchsorted(stamps, frame.pts or 0, side="right")) - 1
                if index >= 0:
                    if frame.is_corrupt:
                        raise self.timeline.damage(self.path)
                    yield index, frame
        if index < 0:
            raise self.timeline.damage(self.path)

    def _upright(self, plane: Plane) -> Plane:
        return (plane.T if self._transposed else plane)[:: self._down, :: self._across]


def pixel_format(planes: Planes) -> str:
    return "yuv444p" if planes[0].shape == planes[1].shape else "yuv420p"


def video_frame(planes: Planes) -> av.VideoFrame:
    height, width = planes[0].shape
    frame = av.VideoFrame(width, height, pixel_format(planes))
    for target, plane in zip(frame.planes, planes, strict=True):
        _array(target)[:] = plane
    return frame


def _array(plane: VideoPlane) -> Plane:
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]
