"""A clip's frames as upright 8-bit Y, U and V planes with square pixels.

They never pass through RGB, which is slow, and would shift the colours of what a change spares.
HDR and wide gamuts do, and become BT.709, so that a change acts on what the tools see.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray
from PIL import Image

from metric_tools.media import colour
from metric_tools.media.video import Screen, Video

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

    def frame(self, planes: Planes) -> av.VideoFrame:
        height, width = planes[0].shape
        frame = av.VideoFrame(width, height, pixel_format(planes))
        for target, plane in zip(frame.planes, planes, strict=True):
            _array(target)[:] = plane
        for name, value in vars(self).items():
            setattr(frame, name, value)
        return frame


@dataclass(frozen=True)
class Footage:
    """Frames to be encoded: one for each frame of the clip that they replace."""

    frames: Iterator[Planes]
    colour: Colour
    qp: int = NEAR_LOSSLESS_QP


class PlanarVideo(Video):
    """A clip whose frames can also be had as planes."""

    threads = 1  # several copies are made at once

    def __init__(self, path: str) -> None:
        super().__init__(path)
        first = self.first_stored()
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
        is_even = not (self.timeline.width % 2 or self.timeline.height % 2)
        is_halved = first.format.chroma_height(2) == 1 and not self._is_mapped
        self._format = "yuv420p" if is_even and is_halved else "yuv444p"

    def planes(self, indices: Iterable[int] | None = None) -> Iterator[Planes]:
        """By ascending index into `times`; or else all of them."""
        return self._stored(range(self.frame_count) if indices is None else indices, self._show)

    def _show(self, screen: Screen, frame: av.VideoFrame) -> Planes:
        if self._is_mapped:
            pixels = colour.mapped(frame.reformat(format="rgb48le", threads=1))
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        converted = screen.reformatter.reformat(
            frame, *screen.size, self._format, threads=1, **self._conversion
        )
        return tuple(screen.upright(_array(plane)) for plane in converted.planes)


def pixel_format(planes: Planes) -> str:
    return "yuv444p" if planes[0].shape == planes[1].shape else "yuv420p"


def _array(plane: VideoPlane) -> Plane:
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]
