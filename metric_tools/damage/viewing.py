"""One pass through a clip: a few whole frames, and a thumbnail of every frame, all in grey."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.damage.motion import Thumbnails
from metric_tools.damage.screen import Box, Grey
from metric_tools.media import Video
from metric_tools.media.container import bad_media

MIN_SIDE = 16  # pixels; BRISQUE's 7x7 window must fit into the picture at half size
CELLS = 64  # along each side of a thumbnail
LEAST_RATE = 10  # thumbnails a second; a slower clip repeats them, as its holds would show
MOST_THUMBNAILS = 7200  # bounds memory; a longer clip is thinned out


@dataclass(frozen=True)
class GreyFrames:
    frames: list[Grey]
    places: list[int]  # of those frames among the thumbnails
    thumbnails: Thumbnails
    rate: float  # thumbnails a second

    def thumbnails_in(self, box: Box) -> Thumbnails:
        """The cells that lie wholly inside a box of the frames' pixels; at least one."""
        cells = []
        for part, side in zip(box, self.frames[0].shape, strict=True):
            first = min(ceil(part.start * CELLS / side), CELLS - 1)
            cells.append(slice(first, max(first + 1, part.stop * CELLS // side)))
        return self.thumbnails[:, cells[0], cells[1]]


def thumbnail(grey: Grey) -> NDArray[np.float32]:
    levels = grey.astype(np.float32)
    return np.asarray(cv2.resize(levels, (CELLS, CELLS), interpolation=cv2.INTER_AREA))


def view(video: Video, whole: list[int]) -> GreyFrames:
    """`whole` are the ascending indices of the frames to keep."""
    count = min(max(video.frame_count, round(video.duration * LEAST_RATE)), MOST_THUMBNAILS)
    shown = np.arange(count) * video.frame_count // count
    wanted = sorted({*shown.tolist(), *whole})
    frames, thumbnails = [], np.empty((count, CELLS, CELLS), np.float32)
    for index, frame in zip(wanted, video.frames(wanted), strict=True):
        if min(frame.shape[:2]) < MIN_SIDE:
            raise bad_media(video.path, f"its frames are under {MIN_SIDE} pixels on a side")
        grey = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)
        if index in whole:
            frames.append(grey)
        thumbnails[shown == index] = thumbnail(grey)
    return GreyFrames(
        frames, np.searchsorted(shown, whole).tolist(), thumbnails, count / video.duration
    )
