"""Follows each face from frame to frame, until it is lost or the picture cuts."""

from collections.abc import Iterable, Sequence
from itertools import count, islice
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from metric_tools.lips.features import LEFT_EYE, RIGHT_EYE, Mouth, mouth_shape

Picture = NDArray[np.uint8]
Landmarks = NDArray[np.float64]  # (478, 3), in pixels

SEARCH_EVERY = 15  # frames. A face that is found is followed back to the search before
CLOSELY_EVERY = 10  # searches; also when a face is lost, or none is in view
MAX_FACES = 6  # at once; the largest are taken
MIN_FACE = 32  # pixels from brow to chin
MIN_FRAMES = 10
MARGIN = 1.5  # a face's square, over the face
CUT_LIKENESS = 0.7  # a face's crops in two frames of one shot correlate by more
SIDEWAYS = 50  # degrees, as the mesh reads them; it then slips off the lips


class Square(NamedTuple):
    x: float  # its centre, in pixels
    y: float
    side: float
    tilt: float = 0  # radians

    @classmethod
    def around(cls, landmarks: Landmarks) -> Self:
        low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
        across, down, _ = landmarks[LEFT_EYE] - landmarks[RIGHT_EYE]
        x, y = (low + high) / 2
        return cls(x, y, (high - low).max() * MARGIN, np.arctan2(down, across))

    def rounded(self) -> "Square":
        """Each crop follows from the one before, so a processor's last digits would add up."""
        return Square(round(self.x), round(self.y), round(self.side), round(self.tilt, 2))

    def to_picture(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        """From points that run from 0 to 1 within it."""
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        turned = (points - 0.5) * self.side @ np.array([[cos, sin], [-sin, cos]])
        return np.asarray(turned + np.array([self.x, self.y]))

    def is_on(self, other: "Square") -> bool:
        """Whether both are about one face."""
        apart = np.hypot(self.x - other.x, self.y - other.y)
        return bool(apart < max(self.side, other.side) / MARGIN / 2.5)


class Reader(Protocol):
    def find(self, picture: Picture, *, closely: bool) -> Iterable[Square]: ...

    def read(self, picture: Picture, square: Square) -> tuple[Landmarks, Picture] | None: ...


class Sight(NamedTuple):
    """A face in one frame."""

    shape: NDArray[np.float64]  # of the mouth
    square: Square
    look: NDArray[np.float32]  # a thumbnail, of mean 0 and length 1
    is_sideways: bool


Track = dict[int, Sight]  # by frame, with no gap


def follow(reader: Reader, pictures: Iterable[Picture]) -> list[Mouth]:
    """`pictures` come at FPS. Only those since the last search are held in memory."""
    tracks: list[Track] = []
    remaining = iter(pictures)
    for search in count():
        block = dict(enumerate(islice(remaining, SEARCH_EVERY), search * SEARCH_EVERY))
        if not block:
            break
        frames = list(block)
        height, width, _ = block[frames[0]].shape
        for track in tracks:
            if frames[0] - 1 in track:
                _extend(reader, track, frames[0] - 1, frames, block, tracks)
        last = frames[-1]
        lost = any(frames[0] - 1 in track and last not in track for track in tracks)
        empty = not any(last in track for track in tracks)
        found = reader.find(block[last], closely=lost or empty or search % CLOSELY_EVERY == 0)
        for square in sorted(found, key=lambda square: -square.side):
            present = [track[last].square for track in tracks if last in track]
            if len(present) >= MAX_FACES or any(map(square.is_on, present)):
                continue
            # The detector's square is rough, and the mesh would take some frames to settle.
            rough = _sight(reader, block[last], square)
            sight = rough and _sight(reader, block[last], rough.square)
            if sight and not any(map(sight.square.is_on, present)):
                tracks.append({last: sight})
                _extend(reader, tracks[-1], last, frames[-2::-1], block, tracks)
    return [_mouth(track, width, height) for track in tracks if len(track) >= MIN_FRAMES]


def _mouth(track: Track, width: int, height: int) -> Mouth:
    sights = [track[frame] for frame in sorted(track)]
    x, y, side, _ = np.transpose([sight.square for sight in sights])
    reach = side / MARGIN / 2
    boxes = np.column_stack([x - reach, y - reach, x + reach, y + reach]) / ([width, height] * 2)
    shapes = np.array([sight.shape for sight in sights])
    sideways = np.array([sight.is_sideways for sight in sights])
    return Mouth(min(track), shapes, boxes.clip(0, 1), sideways)


def _extend(
    reader: Reader,
    track: Track,
    start: int,
    frames: Sequence[int],
    block: dict[int, Picture],
    tracks: Sequence[Track],
) -> None:
    before = track[start]
    for frame in frames:
        sight = _sight(reader, block[frame], before.square)
        if sight is None or sight.look @ before.look < CUT_LIKENESS:
            return
        if any(sight.square.is_on(other[frame].square) for other in tracks if frame in other):
            return
        track[frame] = before = sight


def _sight(reader: Reader, picture: Picture, square: Square) -> Sight | None:
    if not (seen := reader.read(picture, square.rounded())):
        return None
    landmarks, crop = seen
    square = Square.around(landmarks)
    if square.side < MIN_FACE * MARGIN:
        return None
    look = crop.reshape(16, len(crop) // 16, 16, -1).sum(axis=(1, 3), dtype=np.float32).ravel()
    look -= look.mean()
    *flat, deep = landmarks[LEFT_EYE] - landmarks[RIGHT_EYE]
    is_sideways = bool(np.degrees(np.arctan2(abs(deep), np.hypot(*flat))) > SIDEWAYS)
    return Sight(mouth_shape(landmarks), square, look / (np.linalg.norm(look) or 1), is_sideways)
