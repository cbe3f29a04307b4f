"""A picture whose frames can be had in any order, and are computed only when they are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, Self

import av
import av.filter
import numpy as np
from numpy.typing import NDArray

from metric_tools.media.planes import Colour, PlanarVideo, Planes, pixel_format

CLIPS_KEPT = 8  # decoded, in temporary files
_UNTAGGED = Colour(2, 0, 2, 2)  # so that FFmpeg converts nothing on the way into a filter


@dataclass(frozen=True)
class Reel:
    """Its frames are evenly spaced, and all of one size."""

    count: int
    fps: float
    colour: Colour
    frame: Callable[[int], Planes]

    @property
    def seconds(self) -> float:
        return self.count / self.fps

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.frame(0)[0].shape
        return width, height

    def showing(self, frame: Callable[[int], Planes], count: int | None = None) -> Self:
        """A frame that is held is computed once."""
        return replace(self, frame=lru_cache(1)(frame), count=count or self.count)

    def picked(self, indices: Sequence[int]) -> Self:
        return self.showing(lambda index: self.frame(indices[index]), len(indices))

    def with_stretch(self, start: int, end: int, stretch: Self) -> Self:
        """`stretch` takes the place of those frames, and may have another length."""

        def frame(index: int) -> Planes:
            if start <= index < start + stretch.count:
                return stretch.frame(index - start)
            return self.frame(index if index < start else index - start - stretch.count + end)

        count = self.count - (end - start) + stretch.count
        return replace(stretch, frame=frame, count=count)

    def filtered(self, *filters: tuple[str, str]) -> Self:
        """Through FFmpeg's filters, each with its arguments. They must keep the frame's size."""
        like, (width, height) = self.frame(0), self.size
        graph, form = av.filter.Graph(), pixel_format(like)
        graph.threads = 1
        source = graph.add_buffer(width=width, height=height, format=form, time_base=Fraction(1))
        nodes = [graph.add(*each) for each in (*filters, ("format", form))]
        graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()

        def frame(index: int) -> Planes:
            graph.vpush(_UNTAGGED.frame(self.frame(index)))
            return _split(graph.vpull().to_ndarray().ravel(), like)

        return self.showing(frame)


class Reels:
    """Decodes a clip once for all its copies, when a frame is first needed. It is thread-safe."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._lock = scratch, Lock()
        self._decoded = lru_cache(CLIPS_KEPT)(self._decode)

    def of(self, path: str) -> Reel:
        video = PlanarVideo(path)
        middles = (np.arange(video.frame_count) + 0.5) / video.fps
        shown = np.searchsorted(video.times, middles, side="right") - 1

        @cache
        def frames() -> list[Planes]:
            with self._lock:
                return self._decoded(path)

        return Reel(len(shown), video.fps, video.colour, lambda index: frames()[shown[index]])

    def _decode(self, path: str) -> list[Planes]:
        video = PlanarVideo(path)
        with TemporaryFile(dir=self._scratch) as file:  # the mapping outlives it
            for planes in video.planes():
                file.writelines(plane.tobytes() for plane in planes)
            file.flush()
            stored = np.asarray(np.memmap(file, np.uint8, "r")).reshape(video.frame_count, -1)
        return [_split(values, planes) for values in stored]


def _split(values: NDArray[Any], like: Planes) -> Planes:
    parts = np.split(values, np.cumsum([plane.size for plane in like[:-1]]))
    return tuple(part.reshape(plane.shape) for part, plane in zip(parts, like, strict=True))
