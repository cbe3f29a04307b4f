"""A clip without its black bars, so that they do not coarsen its thumbnails."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metric_tools.brisque.rule import frame_indices
from metric_tools.damage.screen import picture_box
from metric_tools.damage.viewing import MIN_SIDE
from metric_tools.media import Video

LEAST_PICTURE = 0.25  # of the frame; what is smaller, such as a logo on black, has no bars


class Barless(Video):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        frames = super().frames(frame_indices(self.frame_count))
        greys = [np.asarray(Image.fromarray(frame).convert("L")) for frame in frames]
        self._box = picture_box(greys)
        inside = greys[0][self._box]
        if inside.size < LEAST_PICTURE * greys[0].size or min(inside.shape) < MIN_SIDE:
            self._box = slice(None), slice(None)

    def frames(self, indices: Iterable[int]) -> Iterator[NDArray[np.uint8]]:
        return (frame[self._box] for frame in super().frames(indices))
